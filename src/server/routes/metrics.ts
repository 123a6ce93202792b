import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { ServerParts } from './server-parts.js';

/**
 * One server's metrics. No label comes from an event, so they stay few and tell nothing of the events.
 * prom-client's default metrics are left out: their observers cannot be stopped when an embedded server closes.
 */
export function createMetrics({ store, feeds, hub, subscriptions, webSockets }: ServerParts): Registry {
  const registry = new Registry();
  const registers = [registry];
  const { model, writer, follower, bodies, limits } = store;
  const counter = (name: string, help: string) => new Counter({ name, help, registers });
  const gauge = (name: string, help: string, read: () => number) =>
    new Gauge({
      name,
      help,
      registers,
      collect() {
        this.set(read());
      },
    });

  const total = (name: string, help: string, read: () => number) =>
    new Counter({
      name,
      help,
      registers,
      collect() {
        this.reset();
        this.inc(read());
      },
    });

  const stored = counter('eventail_events_stored_total', 'Events that this server has committed.');
  const failures = counter('eventail_commit_failures_total', 'Commits that failed.');
  const commits = new Histogram({
    name: 'eventail_commit_duration_seconds',
    help: 'Time of a commit, the wait for the write lock included.',
    buckets: [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10],
    registers,
  });
  writer.on('failed', () => failures.inc());
  writer.on('committed', (events, seconds) => {
    stored.inc(events.length);
    commits.observe(seconds);
  });

  gauge('eventail_store_up', '0 if the last read or write of the store failed.', () =>
    Number(writer.healthy && follower.healthy),
  );
  gauge('eventail_wipe_pending', '1 while erased text may remain in the store.', () =>
    Number(store.eraser.remover.pending || writer.wipePending),
  );
  gauge('eventail_head_position', 'The last position of the log that is visible here.', () => model.head);
  gauge(
    'eventail_sealed_position',
    'The last position that this server knows to be sealed.',
    () => store.history.catalog.through,
  );
  gauge('eventail_events', 'Events in the store.', () => model.size.events);
  gauge('eventail_open_events', 'Events in the hot index, which is in memory.', () => model.size.hotEvents);
  gauge('eventail_runs', 'Runs in the store.', () => model.size.runs);
  gauge('eventail_websockets', 'Open websockets.', () => webSockets.count);
  gauge('eventail_subscriptions', 'Open subscriptions, on all transports.', () => subscriptions.count);
  gauge(
    'eventail_subscription_groups',
    'Groups of subscribers that share an execution.',
    () => hub.groupCount,
  );
  total(
    'eventail_delivery_executions_total',
    'Executions of subscriptions. One serves a whole group.',
    () => subscriptions.executions,
  );
  total(
    'eventail_delivery_fallbacks_total',
    'Those that took the slow path: they met an error, or select very much.',
    () => subscriptions.fallbacks,
  );
  gauge('eventail_subscriber_lag_positions', 'How far the slowest subscriber is behind.', () => feeds.maxLag);
  gauge('eventail_index_bytes', 'Estimated size of the in-memory index.', () => writer.indexBytes);
  gauge('eventail_index_limit_bytes', 'The index size at which writes are refused.', () => limits.indexBytes);
  gauge(
    'eventail_in_flight_bytes',
    'Bytes reserved for requests, answers and deliveries.',
    () => store.budget.bytes,
  );
  gauge(
    'eventail_in_flight_waiting',
    'Requests and deliveries that wait for room.',
    () => store.budget.waiting,
  );
  gauge('eventail_body_cache_bytes', 'Size of the cache of event bodies.', () => bodies.cache.bytes);
  gauge('process_resident_memory_bytes', 'Resident memory of the process.', () => process.memoryUsage.rss());
  gauge('nodejs_heap_size_used_bytes', 'JavaScript heap in use.', () => process.memoryUsage().heapUsed);
  total('process_cpu_seconds_total', 'User and system processor time of the process.', () => {
    const { user, system } = process.cpuUsage();
    return (user + system) / 1e6;
  });
  return registry;
}
