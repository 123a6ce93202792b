import { randomUUID } from 'node:crypto';
import { ConsumerLoop, type Failure, HANDLER_ATTEMPTS, type Handling } from '../client/consumer-loop.js';
import { compileSearch } from '../conventions/index.js';
import { pause } from '../core/scheduler.js';
import type { EventRecord } from '../event-system/index.js';
import type { Body } from '../events/event.js';
import { HeaderRouter } from '../live/header-router.js';
import type { Store } from '../store/store.js';
import { isUnavailable } from '../store/unavailable.js';
import type { Delivery } from './consumer-state.js';
import { Consumers, type Definition } from './consumers.js';

/** How long a shutdown waits for a delivery that is under way. */
const GRACE_MS = 2000;

/** Where the deliveries of one of the server's own consumers go. Each method resolves to its failure, if it had one. */
export interface Receiver {
  receive(event: EventRecord, body: Body, signal: AbortSignal): Promise<Failure | undefined>;
  /** Retention has erased events that it had not had. `id` stays the same if it has to be told again. */
  tellMissed(id: string, signal: AbortSignal): Promise<Failure | undefined>;
}

async function deliver(
  store: Store,
  receiver: Receiver,
  { id, event }: Delivery,
  signal: AbortSignal,
): Promise<Handling> {
  await pause();
  if (!event) return (await receiver.tellMissed(id, signal)) ?? 'handled';
  // The body is read only now, so that nothing is sent that was erased while it waited.
  const [body] = await store.bodies.read([event]);
  if (!body || (await store.run(store.model.events.at([event.position]))).length === 0) return 'erased';
  return (await receiver.receive(event, body, signal)) ?? 'handled';
}

/**
 * Runs a consumer in this server, whenever no other holds it, and resolves to the function that stops it.
 * Await it before events are accepted: a consumer whose start was not saved would be new again after a crash.
 */
export async function runConsumer(
  store: Store,
  definition: Definition,
  receiver: Receiver,
  onError: (error: unknown) => void,
): Promise<() => Promise<void>> {
  const consumers = new Consumers(store);
  const start = { ...definition, from: definition.from === 'NOW' ? store.model.head : definition.from };
  let isRegistered = false;
  const register = async () => {
    if (!isRegistered) await consumers.register(start);
    isRegistered = true;
  };
  // If the store cannot be written now, the loop tries again.
  await register().catch(() => {});

  const holder = randomUUID();
  const loop = new ConsumerLoop<Delivery>({
    take: () => register().then(() => consumers.take(definition, holder)),
    report: (report) => consumers.report(definition.name, report),
    handle: (delivery, signal) =>
      deliver(store, receiver, delivery, signal).catch((error) => {
        if (isUnavailable(error)) throw error;
        onError(error);
        return { reason: 'The server could not read the event.', attempts: HANDLER_ATTEMPTS };
      }),
    onError,
  });
  const wake = () => loop.wake();
  const router = new HeaderRouter(store.model);
  router.add(compileSearch(definition.filter), { offer: wake, scanFrom: wake });
  const route = (events: readonly EventRecord[]) => router.route(events);
  store.follower.on('applied', route);
  return () => {
    store.follower.off('applied', route);
    return loop.stop(GRACE_MS);
  };
}
