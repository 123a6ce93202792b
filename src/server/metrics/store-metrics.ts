import { Counter, Histogram, type Registry } from 'prom-client';
import type { Feeds } from '../../live/feeds.js';
import type { Hub } from '../../live/hub.js';
import type { Store } from '../../store/store.js';
import type { Subscriptions } from '../graphql/subscriptions.js';
import { readers } from './readers.js';

interface Parts {
  store: Store;
  feeds: Feeds;
  hub: Hub;
  subscriptions: Subscriptions;
}

/** How one project's store and subscriptions fare on this server. No label comes from an event. */
export function addStoreMetrics(registry: Registry, { store, feeds, hub, subscriptions }: Parts): void {
  const registers = [registry];
  const { model, writer, bodies } = store;
  const { gauge, total } = readers(registry);
  const counter = (name: string, help: string) => new Counter({ name, help, registers });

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
  gauge('eventail_body_cache_bytes', 'Size of the cache of event bodies.', () => bodies.cache.bytes);
}
