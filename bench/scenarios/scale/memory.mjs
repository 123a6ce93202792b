import { figure, heading, table, whole } from '../../harness/report.mjs';
import { measureStart } from '../../stores/stores.mjs';

/** Stores that are too small for anything to be evicted, so that this is the cost of a hot event. */
export async function memory(stores) {
  const rows = [];
  for (const [name, store] of Object.entries(stores)) {
    const { estimate, bytes } = await measureStart(store);
    rows.push([name, whole(store.events), figure(estimate), figure(bytes), '', '']);
  }
  heading('Memory', 'Heap and array buffers for each event in memory, with all spans worked out.');
  table(['runs', 'events', "the read model's estimate", 'bytes per event'], rows);
}
