import { Audience } from '../load/audience.mjs';
import { EventSource } from '../load/events.mjs';
import { startEventail, startServer } from './processes.mjs';
import { RELEASE } from './released.mjs';

export const startReleased = async (release = RELEASE) => ({
  name: release,
  ...(await startEventail('', undefined, { released: release })),
});

/** Gives each server its own subscribers, who all follow one source. */
export async function gatherAround(servers, subscribers, Subscriber) {
  const contenders = [];
  for (const server of servers) {
    const source = new EventSource();
    const audience = await Audience.gather(server, Array(subscribers).fill(source), Subscriber);
    contenders.push({ server, source, audience });
  }
  return contenders;
}

/** The servers that fan-out is compared across, in the order of the tables, each with its own subscribers. */
export async function fanOutContenders(subscribers) {
  const servers = [
    { name: 'Eventail', ...(await startEventail('server')) },
    { name: 'stock Yoga', ...(await startServer('yoga')) },
    { name: 'Mercurius', ...(await startServer('mercurius')) },
    { name: 'raw broadcast', sharesIds: true, ...(await startServer('broadcast')) },
    await startReleased(),
  ];
  return gatherAround(servers, subscribers);
}

/** The servers that are compared when each subscriber has a thread of its own. */
export async function routingServers() {
  return [
    { name: 'Eventail', ...(await startEventail('server')) },
    { name: 'stock Yoga', ...(await startServer('yoga')) },
    { name: 'raw router', ...(await startServer('router')) },
    await startReleased(),
  ];
}
