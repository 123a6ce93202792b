import { throughput } from '../../harness/measure.mjs';
import { startServer } from '../../harness/processes.mjs';
import { size } from '../../harness/settings.mjs';
import { EventSource } from '../../load/events.mjs';
import { publishBatch, publishFor } from '../../load/publish.mjs';

/** Events a second, from eight publishers in batches of 100. */
async function rateOver(ms, server) {
  const sources = Array.from({ length: 8 }, () => new EventSource());
  const { rate } = await throughput(server, () =>
    publishFor(ms, { server, send: publishBatch, sources }, 100),
  );
  return rate;
}

/** The rates of a server alone and while it seals what it was sent before, and that of stock Yoga. */
export async function publishBesideSealing(server) {
  const ms = size(6000, 500);
  const yoga = await startServer('yoga-array');
  for (const each of [yoga, server]) await rateOver(ms / 4, each);
  const alone = await rateOver(ms, server);
  const [sealing] = await Promise.all([rateOver(ms, server), server.call('seal')]);
  const peer = await rateOver(ms, yoga);
  await yoga.stop();
  return { alone, sealing, peer };
}
