import { setTimeout as sleep } from 'node:timers/promises';
import type { EventBus } from '../bus/event-bus.js';
import { badInput } from '../core/errors.js';
import type { EventInput } from '../events/event.js';
import { createSchema } from '../schema/schema.js';
import { Sources } from './access/sources.js';
import { Pipeline } from './graphql/pipeline.js';
import type { RequestHandler, UpgradeHandler } from './handlers.js';
import { Listeners } from './listeners.js';
import { createLogger, type Logger } from './logger.js';
import { createServerMetrics } from './metrics/server-metrics.js';
import { type EventailOptions, readOptions, type Settings } from './options.js';
import { Projects } from './projects.js';
import type { PublishResult } from './publish-result.js';
import { createRoutes } from './routes/routes.js';
import { createProtocol } from './websocket/protocol.js';
import { WebSockets } from './websocket/websockets.js';

export type { PublishResult };

/** How long a shutdown waits for answers to go out before it cuts the connections. */
const GRACE_MS = 5000;

/** One project of a server, for the program that embeds it. */
export interface EventailProject {
  /** Add middleware and handlers at any time. To store an event, use {@link publish}. */
  readonly bus: Pick<EventBus, 'subscribe' | 'on' | 'use'>;
  /** Publishes events as `publishBatch` does, and resolves once they are durable. */
  publish(events: readonly EventInput[]): Promise<PublishResult[]>;
}

/** Its own `bus` and `publish` are those of the default project. */
export interface Eventail extends EventailProject {
  /** Answers a request below `basePath`. Any other goes to `next`, or without one gets 404. */
  readonly handleRequest: RequestHandler;
  /** Accepts Eventail's websockets. It leaves other upgrades to the HTTP server's other listeners. */
  readonly handleUpgrade: UpgradeHandler;
  /** Open subscriptions, on all transports and in all projects. */
  readonly subscriptionCount: number;
  /** A project that the options list. It throws for any other name. */
  project(name: string): EventailProject;
  /** Finishes the commits under way, closes sockets so that clients reconnect, and closes the stores. */
  close(): Promise<void>;
}

/** Opens the store, and gives the handlers to mount in an HTTP server of your own. */
export async function createEventail(options: EventailOptions = {}): Promise<Eventail> {
  for (const name of ['host', 'port'])
    if (name in options) throw badInput(`Bad options. ${name}: only createServer listens by itself.`);
  const settings = readOptions(options);
  return openEventail(settings, createLogger(settings.logLevel));
}

/** Puts the parts of a server together. */
export async function openEventail(settings: Settings, logger: Logger): Promise<Eventail> {
  const { limits, basePath } = settings;
  const schema = createSchema(settings);
  const sources = new Sources(settings);
  const projects = new Projects(settings, sources, logger);
  const pipeline = new Pipeline(schema, settings, logger);
  await projects.start();
  const { budget } = projects.memory;
  const webSockets = new WebSockets(
    createProtocol(schema, pipeline, projects, limits),
    limits,
    budget,
    logger,
  );
  const routes = createRoutes(pipeline, createServerMetrics(budget, webSockets));
  const listeners = new Listeners(basePath, { routes, webSockets, sources, projects, logger });

  async function shutDown(): Promise<void> {
    listeners.beginClosing();
    projects.beginClosing();
    const { open } = projects;
    await Promise.all(open.map((project) => project.drain()));
    const deadline = Date.now() + GRACE_MS;
    while (webSockets.busy && Date.now() < deadline) await sleep(10);
    await sleep(0);
    await Promise.all(open.map((project) => project.endSubscriptions()));
    webSockets.close();
    while (listeners.unanswered + webSockets.count > 0 && Date.now() < deadline) await sleep(10);
    listeners.close();
    webSockets.terminate();
    await pipeline.close();
    await projects.close(open);
  }

  function project(name: string): EventailProject {
    // A name that is undefined by mistake must not lead to the default project.
    const slot = projects.named(String(name));
    return { bus: slot.bus, publish: async (events) => slot.open().publish(events) };
  }

  let closing: Promise<void> | undefined;
  return {
    ...project(settings.name),
    project,
    handleRequest: listeners.handleRequest,
    handleUpgrade: listeners.handleUpgrade,
    get subscriptionCount() {
      return projects.totals.count;
    },
    close() {
      closing ??= shutDown().then(() => logger.info('Stopped'));
      return closing;
    },
  };
}
