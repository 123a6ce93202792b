import { throughput } from '../../harness/measure.mjs';
import { startServer } from '../../harness/processes.mjs';
import { size } from '../../harness/settings.mjs';
import { EventSource } from '../../load/events.mjs';
import { publishBatch } from '../../load/publish.mjs';

/** Events a second, from eight publishers in batches of 100. */
async function publishFor(ms, server) {
  const end = performance.now() + ms;
  const sources = Array.from({ length: 8 }, () => new EventSource());
  const publish = async (source) => {
    while (performance.now() < end) await publishBatch(server, source.take(100));
  };
  const { rate } = await throughput(server, async () => {
    await Promise.all(sources.map(publish));
    return sources.reduce((sum, { count }) => sum + count, 0);
  });
  return rate;
}

/** The rates of a server alone and while it seals what it was sent before, and that of stock Yoga. */
export async function publishBesideSealing(server) {
  const ms = size(6000, 500);
  const yoga = await startServer('yoga-array');
  for (const each of [yoga, server]) await publishFor(ms / 4, each);
  const alone = await publishFor(ms, server);
  const [sealing] = await Promise.all([publishFor(ms, server), server.call('seal')]);
  const peer = await publishFor(ms, yoga);
  await yoga.stop();
  return { alone, sealing, peer };
}
