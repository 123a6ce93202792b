import { setTimeout as sleep } from 'node:timers/promises';
import type { GraphQLSchema } from 'graphql';
import type { EventBus } from '../bus/event-bus.js';
import { RedactionMiddleware } from '../bus/redaction-middleware.js';
import { badInput, type ErrorCode } from '../core/errors.js';
import { Mutex } from '../core/mutex.js';
import { WAIT_MS } from '../core/reservation.js';
import type { EventInput } from '../events/event.js';
import { Feeds } from '../live/feeds.js';
import { Hub } from '../live/hub.js';
import type { PublishStatus } from '../store/outcome.js';
import { Access } from './access/access.js';
import { Operations } from './graphql/operations.js';
import { Pipeline } from './graphql/pipeline.js';
import { Subscriptions } from './graphql/subscriptions.js';
import type { RequestHandler, UpgradeHandler } from './handlers.js';
import { Listeners } from './listeners.js';
import type { Logger } from './logger.js';
import { createBus, openStore } from './open-store.js';
import type { ProjectSettings } from './options.js';
import { startRetention } from './retention.js';
import { createRoutes } from './routes/routes.js';
import { startSealing } from './sealing.js';
import { EventStreams } from './sse/event-streams.js';
import { streamHistory } from './stream-history.js';
import { createProtocol } from './websocket/protocol.js';
import { Resumption } from './websocket/resumption.js';
import { WebSockets } from './websocket/websockets.js';

/** How long a shutdown may seal. A server that is only ever run for a moment would otherwise never do so. */
const LAST_SEAL_MS = 2000;
/** How long a shutdown waits for answers to go out before it cuts the connections. */
const GRACE_MS = 5000;

/** What became of one published event. */
export interface PublishResult {
  status: PublishStatus;
  /** These two are null when it was dropped or rejected. */
  id: string | null;
  cursor: string | null;
  /** These two are null unless it was rejected. */
  code: ErrorCode | null;
  reason: string | null;
  /** The name of the limit that rejected it, if one did. */
  limit: string | null;
}

/** What the projects of one server have in common. */
export interface Shared {
  schema: GraphQLSchema;
}

/** An open project. */
export interface Project {
  readonly handleRequest: RequestHandler;
  readonly handleUpgrade: UpgradeHandler;
  readonly bus: EventBus;
  readonly subscriptionCount: number;
  publish(events: readonly EventInput[]): Promise<PublishResult[]>;
  close(): Promise<void>;
}

/** Ends some background work. It does not reject. */
type Stop = () => void | Promise<void>;

/** Opens a project's store, and puts together the parts that serve it. */
export async function openProject(
  settings: ProjectSettings,
  { schema }: Shared,
  logger: Logger,
): Promise<Project> {
  const { limits } = settings;
  const bus = createBus(settings, logger);
  const store = await openStore(settings, bus, logger);
  for (const each of bus.middleware)
    if (each instanceof RedactionMiddleware) each.history = streamHistory(store);
  const access = new Access(settings, store, logger);
  const feeds = new Feeds(store);
  const hub = new Hub(store, feeds);
  const operations = new Operations(store, logger);
  const pipeline = new Pipeline(schema, settings, operations, logger);
  const subscriptions = new Subscriptions(store, hub, operations);
  const resumption = new Resumption(store, subscriptions);
  const protocol = createProtocol(schema, pipeline, operations, subscriptions, resumption, access, limits);
  const webSockets = new WebSockets(protocol, limits, store.budget, logger);
  const streams = new EventStreams(operations, subscriptions, store);
  const routes = createRoutes({ store, feeds, hub, pipeline, subscriptions, webSockets, streams });
  const listeners = new Listeners(settings.basePath, { routes, webSockets, access, store, logger });

  // What works in the background. Each is stopped while the store still takes writes.
  const stops: Stop[] = [startSealing(store, logger)];
  if (settings.retain) stops.push(startRetention(store, settings.retain, logger));

  async function shutDown(): Promise<void> {
    listeners.beginClosing();
    await Promise.all(stops.map((stop) => stop()));
    await store.drain();
    const deadline = Date.now() + GRACE_MS;
    while (webSockets.busy && Date.now() < deadline) await sleep(10);
    await sleep(0);
    await resumption.close();
    await hub.tellProgress();
    webSockets.close();
    streams.close();
    while (listeners.unanswered + webSockets.count > 0 && Date.now() < deadline) await sleep(10);
    listeners.close();
    webSockets.terminate();
    await pipeline.close();
    await access.close();
    hub.close();
    feeds.close();
    await store.close(LAST_SEAL_MS);
  }

  logger.info({ events: store.model.size.events }, 'Opened the store');
  const mutex = new Mutex();
  let closing: Promise<void> | undefined;
  return {
    handleRequest: listeners.handleRequest,
    handleUpgrade: listeners.handleUpgrade,
    bus,
    get subscriptionCount() {
      return subscriptions.count;
    },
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
    close() {
      closing ??= shutDown().then(() => logger.info('Stopped'));
      return closing;
    },
  };
}
