import { describe, expect, test } from 'vitest';
import { startServer } from '../../support/servers.js';
import { claudeSession, codexSession, geminiSession, postSession, runsOf } from './support.js';

describe.each([
  ['Claude Code', claudeSession().lines],
  ['Codex', codexSession().lines],
  ['the Gemini CLI', geminiSession()],
])('a session of %s that is imported after every line', (_, lines) => {
  async function grow(nowAfter) {
    const [grown, whole] = [await startServer(), await startServer()];
    for (let count = 1; count <= lines.length; count++) {
      const part = lines.slice(0, count);
      expect((await postSession(grown.url, part, { now: nowAfter(part) })).rejected).toBe(0);
    }
    await postSession(grown.url, lines);
    await postSession(whole.url, lines);
    expect((await postSession(grown.url, lines)).stored).toBe(0);
    return [await runsOf(grown.url), await runsOf(whole.url)];
  }

  test('as it is written, ends as it does in one import', async () => {
    const [grown, whole] = await grow((part) =>
      Date.parse(part.findLast((line) => line.timestamp)?.timestamp ?? 0),
    );
    expect(grown).toEqual(whole);
  });

  test('each time as if it were over, ends with the same tokens, answers and spans', async () => {
    const [grown, whole] = await grow(() => Date.now());
    expect(grown).toMatchObject(whole.map(({ durationMs: _, ...run }) => run));
  });
});
