import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { EventBus } from '../../src/bus/event-bus.js';
import { READING_VERSION } from '../../src/conventions/index.js';
import { DEFAULT_LIMITS as limits } from '../../src/core/limits.js';
import { MemoryLog } from '../../src/log/memory-log.js';
import { openLog } from '../../src/log/open-log.js';
import { Store } from '../../src/store/store.js';
import { query } from '../support/clients.js';
import { OLD_STORES } from '../support/old-stores.js';
import { fixture, runCli, startServer } from '../support/servers.js';

const DUMP = gunzipSync(readFileSync(fixture('format-1/recordings.sql.gz'))).toString();
/** The recordings that the dump was made from. */
const FILES = [
  'ai7-abort',
  'ai7',
  'langgraph-hitl',
  'langgraph',
  'mastra',
  'openai-agents-long',
  'openai-agents',
  'otel-openai',
  'traceloop',
].map((name) => fixture(`recordings/${name}.traces.jsonl`));

const MESSAGE = 'role text parts { __typename }';
const USAGE = 'usage { inputTokens outputTokens cachedInputTokens reasoningTokens cost }';
const READING = `{
  runs { nodes { id title answer status error errorCount threadId agentNames labels ${USAGE}
    spans { nodes { id depth kind name agentName status error arguments result omissions ${USAGE}
      input { ${MESSAGE} } output { ${MESSAGE} } } } } }
  errorPatterns { pattern count toolNames }
}`;

for (const [name, skip, create] of OLD_STORES) {
  test.skipIf(skip)(
    `traces that 0.1.0 stored in ${name} read as if they were sent today, and are not stored twice`,
    async () => {
      const store = await create(DUMP);
      const [old, fresh] = [await startServer({ store }), await startServer()];
      const exported = () => fetch(`${old.url}/events`).then((response) => response.text());
      const before = await exported();
      expect((await runCli(['import', '--url', fresh.url, ...FILES])).code).toBe(0);
      const expected = await query(fresh.url, READING);
      expect(new Set(expected.runs.nodes.map(({ status }) => status))).toEqual(
        new Set(['SUCCEEDED', 'PAUSED', 'CANCELLED']),
      );
      expect(await query(old.url, READING)).toEqual(expected);

      const again = await runCli(['import', '--url', old.url, ...FILES]);
      expect([again.code, again.stdout.match(/: 0 stored/g).length]).toEqual([0, FILES.length]);
      expect(await exported()).toBe(before);
      await old.close();

      const log = await openLog(store);
      const headers = await log.read(0, 10_000);
      await log.close();
      expect(headers.filter(({ header }) => !header.startsWith(`${READING_VERSION}[`))).toEqual([]);
      expect(await query((await startServer({ store })).url, READING)).toEqual(expected);
    },
  );
}

const open = (log, onRebuild) =>
  Store.open({ log, bus: new EventBus(), limits, onMiddlewareError() {}, onRebuild });

/** A log of failed tools whose headers, of the given version, know nothing of that. */
async function misreadLog(count, version) {
  const log = new MemoryLog();
  const entries = Array.from({ length: count }, (_, n) => ({
    header: version + JSON.stringify([`e${n}`, 'tool_error', n + 1, n + 1, 30, null, 'r']),
    body: JSON.stringify([{ error: `failure ${n}` }, {}, 0]),
  }));
  await log.append(async () => ({ entries }));
  return log;
}

test('a rebuild reports its progress, and one that is cut off goes on where it stopped', async () => {
  const log = await misreadLog(5000, '');
  const progress = [];
  const cutOff = (position, head) => {
    progress.push(position / head);
    throw new Error('Stopped.');
  };
  await expect(open(log, cutOff)).rejects.toThrow('Stopped.');
  expect(progress).toEqual([0.4]);

  const { readBodies } = log;
  let read = 0;
  log.readBodies = (positions) => {
    read += positions.length;
    return readBodies.call(log, positions);
  };
  const store = await open(log, (position, head) => progress.push(position / head));
  expect([read, progress.at(-1)]).toEqual([3000, 1]);
  expect(await store.run(store.model.runs.get('r'))).toMatchObject({ errorCount: 5000 });
  await store.close();
});

test('headers of a later release are read anew in memory, and left as they are', async () => {
  const log = await misreadLog(3, READING_VERSION + 1);
  const before = await log.read(0, 10);
  const store = await open(log);
  expect(await store.run(store.model.runs.get('r'))).toMatchObject({ errorCount: 3 });
  expect(await log.read(0, 10)).toEqual(before);
  await store.close();
});
