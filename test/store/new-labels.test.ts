import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openLog } from '../../src/log/open-log.js';
import { decodeEntry } from '../../src/store/entry-codec.js';
import { query } from '../support/clients.js';
import { startServer, tempDir } from '../support/servers.js';

test("headers hold only the labels that can change their run's, or are a key's second value", async () => {
  const store = join(tempDir(), 'e.db');
  const at = (second, metadata, runId = 'r') => ({
    type: 'note',
    runId,
    timestamp: 1.7e9 + second,
    metadata,
  });
  const server = await startServer({ store });
  await server.publish([
    at(5, { a: 1 }),
    at(5, { a: 2, b: 2 }),
    at(6, { a: 3, b: 3 }),
    at(7, { a: 4 }, 'other'),
  ]);
  await server.publish([at(5, { a: 5, b: 5 }), at(4, { b: 6 })]);
  await server.close();

  const log = await openLog(store);
  const headers = (await log.read(0, 10)).map(({ position, header }) => decodeEntry(position, header));
  await log.close();
  expect(headers.map(({ extra }) => extra?.labels.join())).toEqual([
    'a,1',
    'a,2,b,2',
    'b,3',
    'a,4',
    undefined,
    'b,6',
  ]);
  const { url } = await startServer({ store });
  expect(await query(url, '{ run(id: "r") { labels } }')).toEqual({ run: { labels: { a: '1', b: '6' } } });
});
