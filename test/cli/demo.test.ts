import { expect, it, onTestFinished } from 'vitest';
import { playDemo } from '../../src/cli/demo/play.js';
import { query } from '../support/clients.js';
import { startServer } from '../support/servers.js';

it('plays threads of several users and two releases, with scores, prices, a delegate and a loop', async () => {
  const server = await startServer();
  onTestFinished(playDemo(server));
  const ask = (document) => query(server.url, document);
  // The live runs begin when the whole past is stored.
  const live = `{ runs(filter: { since: "${new Date().toJSON()}" }) { totalCount } }`;
  await expect.poll(async () => (await ask(live)).runs.totalCount).toBeGreaterThan(0);
  const found = await ask(`{
    users: labelValues(key: "user") { value }
    releases: labelValues(key: "release") { value }
    threads { nodes { runCount } }
    loops: runs(filter: { minRepeatedCalls: 3 }) { totalCount }
    delegates: runs(filter: { isRoot: false }) { totalCount }
    runStats { unpriced scores { name } usage { estimatedCost } }
  }`);
  expect([found.users.length, found.releases.length]).toEqual([4, 2]);
  expect(found.threads.nodes).toContainEqual({ runCount: 3 });
  expect(
    Math.min(found.loops.totalCount, found.delegates.totalCount, found.runStats.usage.estimatedCost),
  ).toBeGreaterThan(0);
  expect(found.runStats).toMatchObject({ unpriced: 0, scores: [{ name: 'thumbs' }] });
});
