import { randomInt, randomUUID } from 'node:crypto';
import { routingServers } from '../harness/contenders.mjs';
import { interleave, medians, throughput } from '../harness/measure.mjs';
import { heading, rateTable, whole } from '../harness/report.mjs';
import { size } from '../harness/settings.mjs';
import { Audience, during } from '../load/audience.mjs';
import { EventSource } from '../load/events.mjs';

function measure({ server, sources, audience }, warmUp) {
  const nextBatch = () => {
    const timestamp = new Date().toISOString();
    return Array.from({ length: 100 }, () => sources[randomInt(sources.length)].next(timestamp));
  };
  // The warm-up goes by count, so that nearly every subscriber has had its first event on any machine.
  const firstEvents = () => (audience.due < 4 * sources.length ? nextBatch() : null);
  return throughput(server, () =>
    audience.pump(warmUp ? firstEvents : during(size(2000, 300), nextBatch), 1),
  );
}

async function heat(servers, subscribers) {
  const contenders = [];
  for (const server of servers) {
    const sources = Array.from({ length: subscribers }, () => new EventSource({ threadId: randomUUID() }));
    contenders.push({ server, sources, audience: await Audience.gather(server, sources) });
  }
  const samples = await interleave(contenders, measure);
  for (const { audience } of contenders) await audience.dismiss();
  return samples.map(medians);
}

export default async function threads() {
  const subscribers = size(5000, 200);
  const [eventail, yoga, router, released] = await routingServers();
  // The router runs by itself, or the load would need more than 20,000 open files.
  const results = [
    ...(await heat([eventail, yoga, released], subscribers)),
    ...(await heat([router], subscribers)),
  ];

  heading(
    'One thread per subscriber',
    `${whole(subscribers)} subscribers. Batches of 100, each event for a randomly chosen subscriber's thread.`,
  );
  const contenders = [eventail, yoga, released, router].map((server) => ({ server }));
  rateTable(contenders, results, { 'stock Yoga': 1.5 });
}
