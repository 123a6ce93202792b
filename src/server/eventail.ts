import type { EventBus } from '../bus/event-bus.js';
import { badInput } from '../core/errors.js';
import { DEFAULT_PROJECT } from '../core/project-name.js';
import type { EventInput } from '../events/event.js';
import { createSchema } from '../schema/schema.js';
import type { RequestHandler, UpgradeHandler } from './handlers.js';
import { createLogger, type Logger } from './logger.js';
import { type EventailOptions, readOptions, type Settings } from './options.js';
import { openProject, type PublishResult } from './project.js';

export type { PublishResult };

export interface Eventail {
  /** Answers a request below `basePath`. Any other goes to `next`, or without one gets 404. */
  readonly handleRequest: RequestHandler;
  /** Accepts Eventail's websockets. It leaves other upgrades to the HTTP server's other listeners. */
  readonly handleUpgrade: UpgradeHandler;
  /** Add middleware and handlers at any time. To store an event, use {@link publish}. */
  readonly bus: Pick<EventBus, 'subscribe' | 'on' | 'use'>;
  /** Open subscriptions, on all transports. */
  readonly subscriptionCount: number;
  /** Publishes events as `publishBatch` does, and resolves once they are durable. */
  publish(events: readonly EventInput[]): Promise<PublishResult[]>;
  /** Finishes the commits under way, closes sockets so that clients reconnect, and closes the store. */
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
  return openProject({ ...settings, name: DEFAULT_PROJECT }, { schema: createSchema(settings) }, logger);
}
