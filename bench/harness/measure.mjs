import { setTimeout as sleep } from 'node:timers/promises';
import { size } from './settings.mjs';

/** Long enough for most work that a server puts off, so that it does not fall into another's turn. */
const REST_MS = 300;

/** For `interleave`. Eventail works out spans some seconds after their events, which for many runs takes a while. */
export const restForSpans = ({ server }) => (server.worksOutSpans ? 5000 : REST_MS);

export function quantile(values, share) {
  const sorted = values.toSorted((a, b) => a - b);
  return sorted[Math.max(0, Math.ceil(share * sorted.length) - 1)];
}

export const median = (values) => quantile(values, 0.5);

/** The median of each field of some samples. */
export function medians(samples) {
  return Object.fromEntries(Object.keys(samples[0]).map((key) => [key, median(samples.map((s) => s[key]))]));
}

/** Milliseconds that `work` takes. */
export async function timed(work) {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

/**
 * Measures the contenders in turn, round after round, so that a slow spell of the machine falls on all.
 * Every other round goes in reverse order, so that none always follows the same one.
 * Returns each one's samples. `measure` is told if the round is the warm-up, whose samples are left out.
 * `rest` gives the milliseconds to wait after a contender's turn. Eventail then seals, so that it does not in another's.
 */
export async function interleave(
  contenders,
  measure,
  { rounds = Number(process.env.BENCH_ROUNDS ?? 3), warmUp = true, rest = () => REST_MS } = {},
) {
  const samples = contenders.map(() => []);
  for (let round = warmUp ? -1 : 0; round < size(rounds, 1); round++) {
    const inOrder = [...contenders.entries()];
    for (const [index, contender] of round % 2 === 1 ? inOrder.reverse() : inOrder) {
      const sample = await measure(contender, round < 0);
      if (round >= 0) samples[index].push(sample);
      await sleep(size(rest(contender), 0));
      if (contender?.server?.worksOutSpans) await contender.server.call('seal');
    }
  }
  return samples;
}

/** Runs `work`, which returns a count. Gives the count per second, and the share of a core that each side used. */
export async function throughput(server, work) {
  const usage = async () => [await server.call('cpuUsage'), process.cpuUsage()];
  const before = await usage();
  const started = performance.now();
  const count = await work();
  const ms = performance.now() - started;
  const [serverCpu, loadCpu] = (await usage()).map(
    ({ user, system }, side) => (user + system - before[side].user - before[side].system) / 1000 / ms,
  );
  return { rate: (count / ms) * 1000, serverCpu, loadCpu };
}
