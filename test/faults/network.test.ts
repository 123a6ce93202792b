import { describe, expect, it } from 'vitest';
import { publish, subscribeWs } from '../support/clients.js';
import { createDatabase, NO_POSTGRES, sql, startNetwork } from '../support/postgres.js';
import { spawnServer } from '../support/servers.js';
import { health, metric, note, TAIL, tryPublish, wholeLog } from './load.js';

/** `near` reaches the database directly and `far` through a network. `seen` is what a subscriber on `far` has. */
async function twoServers(timeout) {
  const database = await createDatabase();
  const network = await startNetwork(database);
  const serve = (url) => spawnServer(['--store', `${url}?timeout=${timeout}`]);
  const [near, far] = await Promise.all([serve(database), serve(network.url)]);
  const { items } = subscribeWs(far.url, TAIL);
  const seen = () => items.map(({ id }) => id);
  await publish(near.url, [note('first')]);
  await expect.poll(seen).toEqual(['first']);
  await expect.poll(() => [...network.links].some((link) => link.listens)).toBe(true);
  return { database, network, near, far, seen };
}

describe.skipIf(NO_POSTGRES)('between a server and its database', () => {
  it('after a cut LISTEN connection, subscribers catch up with no further write', async () => {
    // The timeout is so long that no heartbeat can help.
    const { network, near, far, seen } = await twoServers(3600);
    const [listener] = [...network.links].filter((link) => link.listens);
    listener.silent = true;
    await publish(near.url, [note('missed')]);
    expect(await metric(far.url, 'eventail_head_position')).toBe(1);
    listener.cut();
    await expect.poll(seen).toEqual(['first', 'missed']);
    await publish(near.url, [note('live')]);
    await expect.poll(seen).toEqual(['first', 'missed', 'live']);
  });

  it('connections that the database ends while they are idle cost nothing', async () => {
    const { database, near, far, seen } = await twoServers(3600);
    await publish(far.url, [note('second')]);
    const ended = await sql(
      database,
      `SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity
       WHERE datname = current_database() AND application_name = 'eventail'`,
    );
    expect(ended.length).toBeGreaterThanOrEqual(4);
    for (const { url } of [near, far]) await expect.poll(() => health(url)).toBe(200);
    expect(await tryPublish(near.url, [note('third')])).toBe('STORED');
    expect(await tryPublish(far.url, [note('fourth')])).toBe('STORED');
    await expect.poll(seen).toEqual(['first', 'second', 'third', 'fourth']);
  });

  it('a silent network fails writes instead of hanging, and all recovers with no further write', async () => {
    const { network, near, far, seen } = await twoServers(2);
    network.silence();
    await publish(near.url, [note('missed')]);
    const [outcome, status] = await Promise.all([tryPublish(far.url, [note('refused')]), health(far.url)]);
    expect([outcome, status, seen()]).toEqual(['STORE_UNAVAILABLE', 503, ['first']]);
    // The old connections stay silent for good, as after a firewall has forgotten them.
    network.silent = false;
    await expect.poll(seen).toEqual(['first', 'missed']);
    await expect.poll(() => health(far.url)).toBe(200);
    expect(await tryPublish(far.url, [note('refused')])).toBe('STORED');
  });

  it('a silent network does not keep a server from stopping', async () => {
    const { network, far } = await twoServers(3600);
    network.silence();
    expect(await health(far.url)).toBe(503);
    expect(await far.kill('SIGTERM')).toBe(0);
  });

  it('a commit whose answer was lost is delivered once, and its retry is a duplicate', async () => {
    const { network, near, far, seen } = await twoServers(3600);
    network.onSend = (link, bytes) => {
      link.deaf = bytes.includes('COMMIT;');
    };
    expect(await tryPublish(far.url, [note('a'), note('b')])).toBe('STORE_UNAVAILABLE');
    network.onSend = () => {};
    await expect.poll(seen).toEqual(['first', 'a', 'b']);
    for (const { url } of [far, near])
      expect(await tryPublish(url, [note('a'), note('b')])).toBe('DUPLICATE,DUPLICATE');
    expect((await wholeLog(near.url)).map(({ id }) => id)).toEqual(['first', 'a', 'b']);
  });

  it.each([
    ['before its COMMIT', (bytes) => bytes.includes('COMMIT;')],
    ['halfway through a statement', (bytes) => bytes.includes('the middle')],
  ])('a server that freezes %s loses the write lock', async (_, isTheMoment) => {
    const { network, near, far, seen } = await twoServers(2);
    const frozen = new Promise((resolve) => {
      network.onSend = (link, bytes) => {
        // Other connections commit too, to save the subscriber's bookmark.
        link.appends ||= bytes.includes('FOR UPDATE');
        if (!link.appends || !isTheMoment(bytes)) return;
        link.silent = true;
        resolve(far.child.kill('SIGSTOP'));
      };
    });
    const padding = 'x'.repeat(300_000);
    const details = { text: `${padding}${'the middle '.repeat(3)}${padding}` };
    const stuck = tryPublish(far.url, [note('stuck', { details })]);
    await frozen;
    network.onSend = () => {};
    const outcomes = new Set();
    await expect
      .poll(async () => outcomes.add(await tryPublish(near.url, [note('next')])))
      .toContain('STORED');
    outcomes.delete('STORE_UNAVAILABLE');
    expect([...outcomes]).toEqual(['STORED']);

    far.child.kill('SIGCONT');
    expect(await stuck).toBe('STORE_UNAVAILABLE');
    await expect.poll(seen).toEqual(['first', 'next']);
    await expect.poll(() => health(far.url)).toBe(200);
  });
});
