import { setTimeout as sleep } from 'node:timers/promises';
import { fanOutContenders } from '../harness/contenders.mjs';
import { interleave, median, quantile } from '../harness/measure.mjs';
import { atMost, duration, heading, reported, table, whole } from '../harness/report.mjs';
import { size } from '../harness/settings.mjs';

const INTERVAL_MS = 50;

/** An event waits for the one before it, so a server that cannot keep the rate is not charged for a queue. */
async function timeEvents({ source, audience }, warmUp) {
  const latencies = [];
  for (let left = size(warmUp ? 100 : 50, 10); left > 0; left--) {
    const interval = warmUp ? null : sleep(INTERVAL_MS);
    latencies.push(await audience.timeOne(source));
    await interval;
  }
  return latencies;
}

export default async function latency() {
  const subscribers = size(1000, 50);
  const contenders = await fanOutContenders(subscribers);
  const samples = (await interleave(contenders, timeEvents)).map((rounds) => rounds.flat());
  for (const { audience } of contenders) await audience.dismiss();

  const p50 = samples.map(median);
  const [yoga, mercurius, broadcast, released] = p50.slice(1).map((other) => p50[0] / other);
  const ratios = [
    ['', '', ''],
    atMost(yoga, 0.5),
    reported(mercurius),
    atMost(broadcast, 2),
    reported(released),
  ];
  heading(
    'Latency',
    `${whole(subscribers)} subscribers, single events at 20/s: from sending the request until the last subscriber has the event.`,
  );
  table(
    ['server', 'p50', 'p95', "Eventail's p50 against it"],
    contenders.map(({ server }, index) => {
      return [server.name, duration(p50[index]), duration(quantile(samples[index], 0.95)), ...ratios[index]];
    }),
  );
}
