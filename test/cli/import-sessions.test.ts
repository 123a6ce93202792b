import { appendFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Progress } from '../../src/cli/import/progress.js';
import { langfuseTrace, langSmithRuns, phoenixSpans } from '../ingest/exports/support.js';
import {
  claudeSession,
  codexSession,
  geminiSession,
  runsOf,
  writeFolder,
} from '../ingest/sessions/support.js';
import { stored, toLines } from '../ingest/support.js';
import { query } from '../support/clients.js';
import { runCli, spawnCli, startServer, tempDir } from '../support/servers.js';

const importTo = (url, ...args) => runCli(['import', '--url', url, ...args]);
const PATIENT = { timeout: 20_000 };

test('every format reads the same with a byte order mark, other line ends or blank lines', async () => {
  const { url } = await startServer();
  const otherTrace = JSON.parse(JSON.stringify(phoenixSpans()).replaceAll('0af7', '1af7'));
  const samples = [
    claudeSession().lines,
    codexSession().lines,
    geminiSession(),
    [langfuseTrace()],
    langSmithRuns(),
    otherTrace,
  ];
  const folders = [
    toLines,
    toLines,
    (records) => `\uFEFF${toLines(records)}`,
    (records) => toLines(records).replaceAll('\n', '\r\n'),
    (records) => toLines(records).replaceAll('\n', '\r'),
    (records) => `\n${toLines(records).replaceAll('\n', '\n \n\n')}`,
    (records) => JSON.stringify(records, null, 2),
  ].map((write) =>
    writeFolder(Object.fromEntries(samples.map((records, at) => [`${at}.jsonl`, write(records)]))),
  );
  const { code, stdout } = await importTo(url, ...folders);
  const count = (await stored(url)).length;
  expect([code, (await runsOf(url)).length]).toEqual([0, 8]);
  expect(stdout.trim().split('\n')).toEqual(
    folders.map(
      (folder, at) =>
        `${folder}: ${at ? 0 : count} stored, ${at ? count : 0} duplicates, 0 dropped, 0 rejected`,
    ),
  );
});

test('counts unknown lines, names a broken one, and leaves one that is being written for the next import', async () => {
  const { url } = await startServer();
  const { lines } = claudeSession();
  const text = `${toLines([...lines.slice(0, 9), { type: 'sparkle' }, { type: 'sparkle' }, {}])}{"type":"us\n${toLines(lines.slice(9))}`;
  const path = join(writeFolder({ 's1.jsonl': text.slice(0, -30) }), 's1.jsonl');
  expect((await importTo(url, path)).stderr.trim().split('\n')).toEqual([
    expect.stringContaining(`${path}:13: This is not valid JSON`),
    `${path}: Passed over 3 lines of unknown kinds: "sparkle" (2), no type (1).`,
    `${path}: Left 1 unfinished line for the next import.`,
  ]);
  appendFileSync(path, text.slice(-30));
  expect((await importTo(url, path)).stdout).toContain(': 3 stored');
  expect((await runsOf(url)).at(-1)).toMatchObject({ answer: 'You are welcome.', status: 'SUCCEEDED' });
});

test("reads Claude Code's folder of projects, where a resumed session's copy stays in the first thread", async () => {
  const { url } = await startServer();
  const { lines } = claudeSession('z');
  const folder = writeFolder({
    '-home-ann-shop/z.jsonl': lines,
    '-home-ann-shop/sessions-index.json': '{"entries":[]}',
  });
  // Files that are made within one tick of the system's clock are equally old.
  await expect
    .poll(() => Date.now() - statSync(join(folder, '-home-ann-shop/z.jsonl')).mtimeMs)
    .toBeGreaterThan(20);
  const copy = lines.map((line) => ({ ...line, sessionId: 'a' }));
  writeFolder({ '-home-ann-shop/a.jsonl': [...copy, ...claudeSession('a', { from: 100 }).lines] }, folder);
  expect((await importTo(url, folder)).code).toBe(0);
  expect((await runsOf(url)).map(({ threadId }) => threadId)).toEqual(['z', 'z', 'a', 'a']);
});

test('a long import says how far it is, also where standard error is no terminal', () => {
  const written = vi.spyOn(console, 'error').mockImplementation(() => {});
  vi.useFakeTimers();
  onTestFinished(() => void [vi.useRealTimers(), written.mockRestore()]);
  const progress = new Progress('sessions', 100e6, { stored: 7, duplicates: 0 });
  for (let second = 0; second < 20; second++) {
    progress.add(5e6);
    vi.advanceTimersByTime(1000);
  }
  expect(written.mock.calls.flat()).toEqual([
    'sessions: 15% of 100.0 MB read, 7 stored, 0 duplicates',
    'sessions: 65% of 100.0 MB read, 7 stored, 0 duplicates',
  ]);
});

describe('--follow', () => {
  async function follow(url, folder, home) {
    const cli = spawnCli(['import', '--follow', folder, '--url', url], { env: { XDG_STATE_HOME: home } });
    await expect.poll(() => cli.stderr, PATIENT).toContain('Following.');
    return cli;
  }
  const seen = (url) =>
    expect.poll(async () => (await runsOf(url)).map((run) => `${run.status} ${run.spans.length}`), PATIENT);

  test('shows a session as it grows, waits for a line, and picks up where it stopped', async () => {
    const { url } = await startServer();
    const [folder, home] = [writeFolder({ 'old.jsonl': codexSession().lines }), tempDir()];
    const old = ['SUCCEEDED 4', 'SUCCEEDED 2'];
    const first = await follow(url, folder, home);
    const { lines } = claudeSession('s', { zero: Date.now() });
    const bytes = Buffer.from(toLines(lines));
    const [inTool, inLetter] = [Buffer.byteLength(toLines(lines.slice(0, 4))), bytes.indexOf('✓') + 1];
    writeFolder({ 'shop/s.jsonl': bytes.subarray(0, inTool) }, folder);
    await seen(url).toEqual([...old, 'RUNNING 3']);
    const path = join(folder, 'shop/s.jsonl');
    appendFileSync(path, bytes.subarray(inTool, inLetter));
    await seen(url).toEqual([...old, 'RUNNING 5']);
    expect(await first.kill('SIGINT')).toBe(0);

    appendFileSync(path, bytes.subarray(inLetter));
    const second = await follow(url, folder, home);
    expect(second.stdout).toBe(`${folder}: 6 stored, 0 duplicates, 0 dropped, 0 rejected\n`);
    expect((await runsOf(url))[2]).toMatchObject({
      answer: 'A target is missing: naïve ✓.',
      tokens: [200, 45],
    });
    expect((await importTo(url, folder)).stdout).toContain(': 0 stored');
  });

  test('does not bring back a run that was erased, when its session goes on', async () => {
    const { url } = await startServer();
    const { lines } = claudeSession();
    const [folder, home] = [writeFolder({ 's.jsonl': lines.slice(0, 9) }), tempDir()];
    await (await follow(url, folder, home)).kill('SIGKILL');
    const [{ run_id: id }] = await stored(url);
    await query(url, 'mutation ($id: ID!) { deleteRun(id: $id) }', { id });
    appendFileSync(join(folder, 's.jsonl'), toLines(lines.slice(9)));
    await follow(url, folder, home);
    expect(await runsOf(url)).toMatchObject([{ title: 'Thanks.' }]);
  });

  test('reads a file that is written anew, and sends all again to another store', async () => {
    const [one, other] = [await startServer(), await startServer()];
    const event = (id) => ({ type: 'step', id });
    const [folder, home] = [writeFolder({ 'events.json': JSON.stringify([event('a')]) }), tempDir()];
    const first = await follow(one.url, folder, home);
    writeFileSync(join(folder, 'events.json'), JSON.stringify([event('b'), event('c')]));
    await expect.poll(() => stored(one.url), PATIENT).toHaveLength(3);
    await first.kill('SIGTERM');
    await follow(other.url, folder, home);
    expect(await stored(other.url)).toHaveLength(2);
  });

  test('refuses what cannot be followed', async () => {
    const { url } = await startServer();
    expect(await importTo(url, '--follow', join(tempDir(), 'missing'))).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('There is no such file or folder to follow.'),
    });
  });
});
