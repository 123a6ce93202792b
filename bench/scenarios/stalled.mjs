import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { interleave, medians, timed } from '../harness/measure.mjs';
import { startEventail } from '../harness/processes.mjs';
import { atLeast, atMost, duration, figure, heading, megabytes, table, whole } from '../harness/report.mjs';
import { size } from '../harness/settings.mjs';
import { Audience } from '../load/audience.mjs';
import { EventSource } from '../load/events.mjs';

// Large events, since each event adds to the index whoever reads it, and that would hide what a stall costs.
const EVENT_BYTES = 10_000;
const BATCH = 20;
const READERS = 4;

/** Runs `work`, and returns its time and the most memory that the server had resident meanwhile. */
async function watch(server, work) {
  let [peak, done] = [0, false];
  const poll = async () => {
    for (; !done; await sleep(20)) peak = Math.max(peak, await server.call('rss'));
  };
  const timing = timed(work).finally(() => {
    done = true;
  });
  const [ms] = await Promise.all([timing, poll()]);
  return { ms, peak };
}

async function pass(events, stalls) {
  const server = await startEventail(stalls ? 'stalled' : 'control');
  const source = new EventSource({ bytes: EVENT_BYTES });
  const readers = await Audience.gather(server, Array(READERS).fill(source));
  const laggard = await Audience.gather(server, stalls ? [source] : []);
  const resume = laggard.subscribers[0]?.socket.stall();
  const passUntil = (count) => () => readers.pump(() => source.count < count && source.take(BATCH), READERS);

  const before = await server.call('rss');
  const first = await watch(server, passUntil(events / 2));
  const second = await watch(server, passUntil(events));
  assert.equal(laggard.count, 0, 'The stalled reader went on reading.');
  const catchUp = await watch(server, async () => {
    resume?.();
    await laggard.reach(stalls ? events : 0);
  });
  // Sealing begins when the burst ends, and so during the catch-up. The control must pay for it too.
  const sealing = await watch(server, () => server.call('seal'));
  await readers.dismiss();
  await laggard.dismiss();
  await server.stop();
  return {
    growth: Math.max(first.peak, second.peak, catchUp.peak, sealing.peak) - before,
    lateGrowth: Math.max(0, second.peak - first.peak),
    rate: (events / (first.ms + second.ms)) * 1000,
    catchUpMs: catchUp.ms,
  };
}

export default async function stalled() {
  const bytes = size(500e6, 20e6);
  const events = bytes / EVENT_BYTES;
  const samples = await interleave([false, true], (stalls) => pass(events, stalls), { warmUp: false });
  const [control, stall] = samples.map(medians);

  heading(
    'A stalled reader',
    `${megabytes(bytes)} pass to ${READERS} readers, as events of 10 kB, while one more reads nothing. It then got all ${whole(events)} events, in order, in ${duration(stall.catchUpMs)}.`,
  );
  table(
    ['measure', 'without it', 'with it'],
    [
      [
        'growth of resident memory, at its peak',
        megabytes(control.growth),
        ...atMost(stall.growth, 400e6, megabytes),
      ],
      [
        'of that, during the second half',
        megabytes(control.lateGrowth),
        ...atMost(stall.lateGrowth, 25e6, megabytes),
      ],
      ["the others' events/s", figure(control.rate), ...atLeast(stall.rate, control.rate * 0.8, figure)],
    ],
  );
}
