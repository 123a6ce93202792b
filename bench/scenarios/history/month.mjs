import { RELEASE } from '../../harness/released.mjs';
import { keptStore } from '../../stores/kept.mjs';
import { serve, streamed } from './measures.mjs';

const DAY_MS = 86_400_000;

/** A store of streamed conversations over the past 31 days, evicted and sealed. `since` is where its last 30 days begin. */
export function monthOf(events, released) {
  return keptStore(`month-${events}-${released ? RELEASE : 'eventail'}`, async (path) => {
    console.error(`(filling ${path})`);
    const end = Date.now() - DAY_MS;
    const server = await serve(path, { released });
    const shape = { ...streamed(events), sealing: true, during: [end - 31 * DAY_MS, end] };
    const sent = await server.call('fill', shape);
    await server.call('seal');
    const since = new Date(end - 30 * DAY_MS).toISOString();
    return { events: sent.events, bytes: sent.bytes, disk: await server.stop(), since };
  });
}
