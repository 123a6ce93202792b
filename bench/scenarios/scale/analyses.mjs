import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { interleave, median } from '../../harness/measure.mjs';
import { startEventail } from '../../harness/processes.mjs';
import { atMost, duration, heading, reported, table, whole } from '../../harness/report.mjs';
import { size } from '../../harness/settings.mjs';
import { Audience } from '../../load/audience.mjs';
import { EventSource } from '../../load/events.mjs';
import { ANALYSES, timeQuery } from '../../load/queries.mjs';

export async function analyses(store) {
  const server = await startEventail('analyses', store.path);
  const source = new EventSource({ runId: randomUUID() });
  const audience = await Audience.gather(server, [source]);

  /** Keeps one event on its way to a subscriber while the query runs, so no hold-up goes unseen. */
  async function probe(analysis) {
    const latencies = [];
    let done = false;
    const work = analysis ? timeQuery(server, store, analysis) : sleep(size(1000, 200));
    const stop = () => {
      done = true;
    };
    const publish = async () => {
      for (; !done; await sleep(1)) latencies.push(await audience.timeOne(source));
    };
    const [ms] = await Promise.all([work.finally(stop), publish()]);
    return { ms, latencies };
  }

  await timeQuery(server, store, ANALYSES[0]);
  await probe(null);
  const [idle, ...samples] = await interleave([null, ...ANALYSES], probe, { warmUp: false });
  await audience.dismiss();
  await server.stop();

  const all = (rounds) => rounds.flatMap(({ latencies }) => latencies);
  const [usual, longest] = [(rounds) => duration(median(all(rounds))), (rounds) => Math.max(...all(rounds))];
  heading(
    'Analysis beside live delivery',
    `${whole(store.events)} events. Meanwhile single events are timed from their request to a subscriber.`,
  );
  table(
    ['query', 'time', 'delivery, p50', 'delivery, longest'],
    [
      ['none', '', usual(idle), ...reported(longest(idle), duration)],
      ...samples.map((rounds, index) => {
        const time = duration(median(rounds.map(({ ms }) => ms)));
        return [ANALYSES[index].name, time, usual(rounds), ...atMost(longest(rounds), 50, duration)];
      }),
    ],
  );
}
