import { interleave, median } from '../../harness/measure.mjs';
import { startEventail } from '../../harness/processes.mjs';
import { atMost, duration, heading, table, whole } from '../../harness/report.mjs';
import { size } from '../../harness/settings.mjs';
import { ANALYSES, LOOKUPS, timeQuery } from '../../load/queries.mjs';

export async function lookups(...stores) {
  const contenders = [];
  for (const store of stores) {
    const server = await startEventail(`lookups-${store.events}`, store.path);
    // Statistics wait for all spans, so no work of start-up is left afterwards.
    await timeQuery(server, store, ANALYSES[0]);
    contenders.push({ server, store });
  }
  const rows = [];
  for (const lookup of LOOKUPS) {
    const samples = await interleave(contenders, async ({ server, store }) => {
      const times = [];
      while (times.length < size(200, 30)) times.push(await timeQuery(server, store, lookup));
      return times;
    });
    const [small, large] = samples.map((rounds) => median(rounds.flat()));
    rows.push([lookup.name, duration(small), duration(large), ...atMost(large / small, 1.5)]);
  }
  for (const { server } of contenders) await server.stop();

  heading('Queries', 'One at a time over HTTP, each about a random place in the store.');
  table(['query', ...stores.map(({ events }) => `${whole(events)} events`), 'ratio'], rows);
}
