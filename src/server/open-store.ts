import { EventBus } from '../bus/event-bus.js';
import { FilterMiddleware } from '../bus/filter-middleware.js';
import { LateNextError } from '../bus/middleware.js';
import { RedactionMiddleware } from '../bus/redaction-middleware.js';
import { OwnConventions, type PriceList } from '../conventions/index.js';
import { DEFAULT_PROJECT } from '../core/project-name.js';
import type { BackEnd } from '../log/log.js';
import type { RebuildProgress } from '../store/rereading.js';
import { Store } from '../store/store.js';
import type { StoreMemory } from '../store/store-memory.js';
import { type Logger, withoutMessage } from './logger.js';
import type { ProjectSettings } from './options.js';

export function createBus(
  { name, redact, only, middleware, handlers }: ProjectSettings,
  logger: Logger,
): EventBus {
  const bus = new EventBus({
    onHandlerError: (error, { type }) =>
      logger.error({ error: withoutMessage(error), type }, 'A handler failed'),
  });
  // Redaction is innermost, so that no middleware can add a secret behind it.
  if (redact) bus.use(new RedactionMiddleware(redact === true ? {} : redact));
  if (only) bus.use(new FilterMiddleware(only));
  for (const each of middleware)
    bus.use(each instanceof RedactionMiddleware && name !== DEFAULT_PROJECT ? each.copy() : each);
  for (const [type, handler] of Object.entries(handlers)) bus.subscribe(type, handler);
  return bus;
}

const PROGRESS_MS = 2000;

/** It is logged as a warning, so that an embedded server too says why it is slow to start. */
function rebuildReporter(logger: Logger): RebuildProgress {
  let reportedAt = Number.NEGATIVE_INFINITY;
  return (position, head) => {
    if (position < head && performance.now() - reportedAt < PROGRESS_MS) return;
    reportedAt = performance.now();
    const percent = Math.min(100, Math.floor((position / head) * 100));
    logger.warn(
      { percent },
      'Reading stored events anew, for this release or for new conventions. It is safe to stop; the next start goes on',
    );
  };
}

export async function loadPrices(prices: string | undefined): Promise<PriceList | undefined> {
  if (prices === 'off') return undefined;
  const { createPriceList, readPriceFile } = await import('../conventions/prices/index.js');
  return createPriceList(prices === undefined ? undefined : await readPriceFile(prices));
}

/** What a store is opened with, beside its project's settings. */
export interface StoreParts {
  log: BackEnd;
  bus: EventBus;
  prices: PriceList | undefined;
  memory?: StoreMemory;
  logger: Logger;
}

/** If it fails, it closes the log. */
function ownConventions({ conventions }: ProjectSettings, logger: Logger): OwnConventions | undefined {
  if (conventions.length === 0) return undefined;
  return new OwnConventions(conventions, (error, place) =>
    logger.error({ error: withoutMessage(error) }, `${place} failed, and is passed over wherever it does`),
  );
}

export async function openStore(
  settings: ProjectSettings,
  { log, bus, prices, memory, logger }: StoreParts,
): Promise<Store> {
  const { limits, timeZone } = settings;
  try {
    const store = await Store.open({
      log,
      project: settings.name,
      memory,
      bus,
      limits,
      ownTypes: settings.events,
      timeZone,
      prices,
      conventions: ownConventions(settings, logger),
      onRebuild: rebuildReporter(logger),
      onMiddlewareError: (error) =>
        logger.error(
          { error: withoutMessage(error) },
          error instanceof LateNextError ? error.message : 'A middleware failed',
        ),
    });
    // A driver's message says what failed, such as a full disk, and quotes no values.
    const report = (what: string) => (cause: unknown) => {
      const { code, message } = ((cause as Error).cause ?? cause) as NodeJS.ErrnoException;
      logger.error({ error: { code, message } }, what);
    };
    store.writer.on('failed', report('A commit failed'));
    store.follower.on('failed', report('Reading the store failed'));
    store.follower.on('diverged', ({ message }) => {
      logger.error(message);
      // The log was replaced, so its positions now name other events, and reading a body by position would be wrong.
      void log.close();
    });
    return store;
  } catch (error) {
    await log.close();
    throw error;
  }
}
