import { Audience } from '../load/audience.mjs';
import { EventSource } from '../load/events.mjs';
import { startEventail, startServer } from './processes.mjs';

/** The servers that fan-out is compared across, in the order of the tables, each with its own subscribers. */
export async function fanOutContenders(subscribers) {
  const servers = [
    { name: 'Eventail', ...(await startEventail('server')) },
    { name: 'stock Yoga', ...(await startServer('yoga')) },
    { name: 'Mercurius', ...(await startServer('mercurius')) },
    { name: 'raw broadcast', sharesIds: true, ...(await startServer('broadcast')) },
  ];
  const contenders = [];
  for (const server of servers) {
    const source = new EventSource();
    const audience = await Audience.gather(server, Array(subscribers).fill(source));
    contenders.push({ server, source, audience });
  }
  return contenders;
}
