import type { Registry } from 'prom-client';
import { RedactionMiddleware } from '../bus/redaction-middleware.js';
import { Leases } from '../control/leases.js';
import { badInput } from '../core/errors.js';
import { Mutex } from '../core/mutex.js';
import { WAIT_MS } from '../core/reservation.js';
import type { EventInput } from '../events/event.js';
import { Feeds } from '../live/feeds.js';
import { Hub } from '../live/hub.js';
import type { Store } from '../store/store.js';
import { Access } from './access/access.js';
import type { Sources } from './access/sources.js';
import { startAlerts } from './alerts.js';
import { Operations } from './graphql/operations.js';
import { Subscriptions, type SubscriptionTotals } from './graphql/subscriptions.js';
import { withoutMessage } from './logger.js';
import { addConsumerMetrics } from './metrics/consumer-metrics.js';
import { addRunMetrics } from './metrics/run-metrics.js';
import { addStoreMetrics } from './metrics/store-metrics.js';
import { openStore, type StoreParts } from './open-store.js';
import type { ProjectSettings } from './options.js';
import type { PublishResult } from './publish-result.js';
import { readiness } from './readiness.js';
import { startRetention } from './retention.js';
import { startSealing } from './sealing.js';
import { EventStreams } from './sse/event-streams.js';
import { streamHistory } from './stream-history.js';
import { Resumption } from './websocket/resumption.js';

/** What a project is opened with, beside its settings. */
export interface ProjectParts extends StoreParts {
  sources: Sources;
  totals: SubscriptionTotals;
  /** Empty, and for this project's metrics. */
  metrics: Registry;
}

/** An open project. A shutdown calls its last three methods in their order. */
export interface Project {
  readonly name: string;
  readonly store: Store;
  readonly access: Access;
  readonly operations: Operations;
  readonly subscriptions: Subscriptions;
  readonly resumption: Resumption;
  readonly streams: EventStreams;
  readonly leases: Leases;
  readonly metrics: Registry;
  /** Whether its store answers. */
  isReady(): Promise<boolean>;
  publish(events: readonly EventInput[]): Promise<PublishResult[]>;
  /** Stops its background work, refuses further writes, and waits for those under way. */
  drain(): Promise<void>;
  /** Tells its subscribers how far they have come, and cuts its event streams. */
  endSubscriptions(): Promise<void>;
  /** @param sealMs How long it may take to seal what is left. */
  close(sealMs: number): Promise<void>;
}

/** Ends some background work. It does not reject. */
type Stop = () => void | Promise<void>;

/** Opens a project's store, and puts together the parts that serve it. */
export async function openProject(settings: ProjectSettings, parts: ProjectParts): Promise<Project> {
  const { bus, metrics, logger } = parts;
  const store = await openStore(settings, parts);
  for (const each of bus.middleware)
    if (each instanceof RedactionMiddleware) each.history = streamHistory(store);
  const access = new Access(settings, store, parts.sources, logger);
  const feeds = new Feeds(store);
  const hub = new Hub(store, feeds);
  const operations = new Operations(store, logger);
  const subscriptions = new Subscriptions(store, hub, operations, parts.totals);
  const resumption = new Resumption(store, subscriptions);
  const streams = new EventStreams(operations, subscriptions, store);
  addStoreMetrics(metrics, { store, feeds, hub, subscriptions });
  addRunMetrics(metrics, store);
  addConsumerMetrics(metrics, store);

  // What works in the background. Each is stopped while the store still takes writes.
  const stops: Stop[] = [startSealing(store, logger)];
  const alerts = await startAlerts(store, settings, logger);
  stops.push(alerts.stop);
  const leases = new Leases(store, alerts.cancelling, (error) =>
    logger.warn({ error: withoutMessage(error) }, 'Checking leases failed, and will try again'),
  );
  stops.push(() => leases.close());
  if (settings.retain) stops.push(startRetention(store, settings.retain, logger));

  logger.info({ events: store.model.size.events }, 'Opened the store');
  const mutex = new Mutex();
  return {
    name: settings.name,
    store,
    access,
    operations,
    subscriptions,
    resumption,
    streams,
    leases,
    metrics,
    isReady: readiness(store),
    async publish(events) {
      if (!Array.isArray(events)) throw badInput('publish takes an array of events.');
      const reservation = store.budget.reservation({ deadline: performance.now() + WAIT_MS });
      const outcomes = await store
        .publish(events, { ticket: mutex.take(), reservation })
        .finally(() => reservation.release());
      return outcomes.map(({ status, event, code, reason, limit }) => {
        return {
          status,
          id: event?.id ?? null,
          cursor: event && store.cursors.encode(event.position),
          code,
          reason,
          limit,
        };
      });
    },
    async drain() {
      await Promise.all(stops.map((stop) => stop()));
      await store.drain();
    },
    async endSubscriptions() {
      await resumption.close();
      await hub.tellProgress();
      streams.close();
    },
    async close(sealMs) {
      await access.close();
      hub.close();
      feeds.close();
      await store.close(sealMs);
    },
  };
}
