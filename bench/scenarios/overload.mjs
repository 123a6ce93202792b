import { setTimeout as sleep } from 'node:timers/promises';
import { newStorePath } from '../harness/folder.mjs';
import { startProcess } from '../harness/processes.mjs';
import { atMost, duration, heading, megabytes, reported, table, whole } from '../harness/report.mjs';
import { size } from '../harness/settings.mjs';
import { fillShelf, largestRequests, Refused } from '../load/largest.mjs';

const CLIENTS = 8;
const SEED = 1;

/** Lehmer's generator: a number from 0 to 1 at each call. */
function seeded(seed) {
  let state = seed * 7919;
  return () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
}

export default async function overload() {
  const seconds = size(120, 15);
  const child = await startProcess('servers/eventail-turns.mjs', {
    profileAs: 'overload',
    flags: ['--max-old-space-size=512'],
  });
  const server = { port: await child.call('listen', newStorePath()) };
  await fillShelf(server);
  const kinds = Object.entries(largestRequests()).map(([name, send]) => ({
    name,
    send,
    right: 0,
    refused: 0,
  }));
  const canary = await startProcess('load/canary.mjs');
  await canary.call('start', server);
  await child.call('watch');

  const end = performance.now() + seconds * 1000;
  async function client(random) {
    while (performance.now() < end) {
      const kind = kinds[Math.floor(random() * kinds.length)];
      try {
        await kind.send(server);
        kind.right++;
      } catch (error) {
        if (!(error instanceof Refused)) throw new Error(`${kind.name}: ${error.message}`, { cause: error });
        kind.refused++;
        await sleep(1000);
      }
    }
  }
  await Promise.all(Array.from({ length: CLIENTS }, (_, n) => client(seeded(SEED + n))));
  const times = await canary.call('stop');
  const commits = await child.call('commits');
  // The first event waits for its subscriber to connect.
  const sorted = (measure) =>
    times
      .map(measure)
      .slice(1)
      .sort((a, b) => a - b);
  const delays = sorted(({ sent, delivered }) => delivered - sent);
  const holds = sorted(({ delivered }, index) => delivered - commits[index]);
  const peaks = await child.call('peaks');

  heading(
    'Overload',
    `${CLIENTS} clients send a seeded mix of the largest legal requests to a server with a 512 MB heap for ${seconds} s. ` +
      `It stayed alive, and every answer was right or a retryable refusal. Meanwhile ${whole(delays.length)} small events were published and delivered live.`,
  );
  const delayAt = (share) => delays[Math.floor((delays.length - 1) * share)];
  table(
    ['measure', 'value'],
    [
      ["from a small event's commit to its delivery, longest", ...atMost(holds.at(-1), 100, duration)],
      ['from a small publish to its delivery, median', ...reported(delayAt(0.5), duration)],
      ['the same, 99th percentile', ...reported(delayAt(0.99), duration)],
      ['the same, longest, which includes waiting for a large commit', ...atMost(delayAt(1), 200, duration)],
      ["the server's longest turn, in processor time", ...atMost(peaks.turnCpuMs, 100, duration)],
      ['heap in use at its peak, garbage included', ...reported(peaks.heap, megabytes)],
      ['resident memory at its peak', ...reported(peaks.rss, megabytes)],
      ...kinds.map(({ name, right, refused }) => [name, `${right} right, ${refused} refused`, '', '']),
    ],
  );
}
