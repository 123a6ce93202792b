import { setTimeout as sleep } from 'node:timers/promises';
import { Gauge, type Registry } from 'prom-client';
import type { ConsumerStatus } from '../../alerts/consumer-status.js';
import { Consumers } from '../../alerts/consumers.js';
import type { Store } from '../../store/store.js';

/** A scrape goes on without these if the store takes longer. */
const PATIENCE_MS = 2000;

/** How far behind each of a project's consumers is. These come from the store, so all its servers give the same. */
export function addConsumerMetrics(registry: Registry, store: Store): void {
  let listing: Promise<ConsumerStatus[]> | undefined;
  // The gauges are read together, and share one look at the store.
  function list(): Promise<ConsumerStatus[]> {
    listing ??= Promise.race([
      new Consumers(store)
        .list()
        .catch(() => [])
        .finally(() => {
          listing = undefined;
        }),
      sleep(PATIENCE_MS, [], { ref: false }),
    ]);
    return listing;
  }

  const gauge = (name: string, help: string, read: (consumer: ConsumerStatus) => number) =>
    new Gauge({
      name,
      help,
      labelNames: ['consumer'],
      registers: [registry],
      async collect() {
        const consumers = await list();
        this.reset();
        for (const each of consumers) this.set({ consumer: each.name }, read(each));
      },
    });

  gauge('eventail_consumer_waiting', 'Events that a consumer has yet to handle.', ({ waiting }) => waiting);
  gauge('eventail_consumer_lag_seconds', 'How long the oldest of them has waited.', ({ waitingSince }) =>
    waitingSince === null ? 0 : Math.max(0, Date.now() - waitingSince) / 1000,
  );
  gauge(
    'eventail_consumer_failures',
    "How often a consumer's next event has failed.",
    ({ failures }) => failures,
  );
  gauge(
    'eventail_consumer_set_aside',
    'Events that a consumer has set aside.',
    ({ setAside }) => setAside.length,
  );
  gauge(
    'eventail_consumer_missed_timestamp_seconds',
    'When retention was last found to have passed a consumer; 0 if never.',
    ({ missedAt }) => (missedAt ?? 0) / 1000,
  );
}
