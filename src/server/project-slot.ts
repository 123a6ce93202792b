import { setTimeout as sleep } from 'node:timers/promises';
import { Registry } from 'prom-client';
import type { EventBus } from '../bus/event-bus.js';
import type { PriceList } from '../conventions/index.js';
import { EventailError } from '../core/errors.js';
import type { BackEnd } from '../log/log.js';
import { INDEX_BYTES_PER_EVENT } from '../store/writer.js';
import { type Logger, withoutMessage } from './logger.js';
import { readers } from './metrics/readers.js';
import { createBus } from './open-store.js';
import type { ProjectSettings } from './options.js';
import { openProject, type Project, type ProjectParts } from './project.js';

/** The pauses between attempts to open a store grow from the first to the longest. */
const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 5000;

/** What the projects of one server have in common. */
export interface Shared extends Pick<ProjectParts, 'memory' | 'sources' | 'totals'> {
  /** Whether there are several. Their log lines and metrics then name them. */
  hasProjects: boolean;
  /** Aborted when the server closes. */
  closing: AbortSignal;
  loadPrices(project: ProjectSettings): Promise<PriceList | undefined>;
  openLog(project: ProjectSettings): Promise<BackEnd>;
}

/** A project that a server lists. It lasts as long as the server, also while the project's store cannot be opened. */
export class ProjectSlot {
  readonly name: string;
  readonly bus: EventBus;
  readonly logger: Logger;
  /** Set once it is open. From then on, its store rides out an outage by itself. */
  project: Project | undefined;
  /** Whether its log has been reached. Reading that may then take long, and is no outage. */
  isReached = false;
  readonly #status: Registry;

  constructor(
    readonly settings: ProjectSettings,
    private readonly shared: Shared,
    logger: Logger,
  ) {
    this.name = settings.name;
    this.logger = shared.hasProjects ? logger.child({ project: this.name }) : logger;
    this.bus = createBus(settings, this.logger);
    this.#status = this.#newRegistry();
    readers(this.#status).gauge('eventail_store_up', '0 if the last read or write of the store failed.', () =>
      Number(this.isUp),
    );
  }

  /** Whether it is open, and its last read and write succeeded. */
  get isUp(): boolean {
    const store = this.project?.store;
    return Boolean(store?.writer.healthy && store.follower.healthy);
  }

  get metrics(): Registry[] {
    return this.project ? [this.#status, this.project.metrics] : [this.#status];
  }

  /** Whether its store answers now. */
  /**
   * Whether the index has too little room left for the largest batch, so that writes are being refused. Where the
   * limit is small, that batch counts as a tenth of it.
   */
  get isFull(): boolean {
    const store = this.project?.store;
    if (!store) return false;
    const { indexBytes, batchEvents } = store.limits;
    const batch = Math.min(batchEvents * INDEX_BYTES_PER_EVENT, indexBytes / 10);
    return indexBytes - store.writer.countIndex() < Math.max(batch, INDEX_BYTES_PER_EVENT);
  }

  async isReady(): Promise<boolean> {
    return this.project?.isReady() ?? false;
  }

  /** The project, for a request. The caller may be anyone, so the error leaves the cause to the log. */
  open(): Project {
    if (this.project) return this.project;
    throw new EventailError(
      'STORE_UNAVAILABLE',
      `The store of the project "${this.name}" is down. Try again.`,
    );
  }

  /** One attempt to open it. */
  async start(): Promise<void> {
    const { settings, shared, bus, logger } = this;
    const { memory, sources, totals } = shared;
    const prices = await shared.loadPrices(settings);
    const log = await shared.openLog(settings);
    this.isReached = true;
    const parts = { log, bus, prices, memory, sources, totals, metrics: this.#newRegistry(), logger };
    this.project = await openProject(settings, parts);
  }

  /** After a failure, tries again until it is open or the server closes. It never rejects. */
  async keepTrying(failure: unknown): Promise<void> {
    const { closing } = this.shared;
    let logged = '';
    for (let ms = FIRST_RETRY_MS; !closing.aborted; ms = Math.min(2 * ms, LONGEST_RETRY_MS)) {
      // A driver's own message may quote the store's URL.
      const error = failure instanceof EventailError ? { message: failure.message } : withoutMessage(failure);
      if (JSON.stringify(error) !== logged)
        this.logger.error({ error }, 'The store did not open, and will be tried again');
      logged = JSON.stringify(error);
      try {
        await sleep(ms, undefined, { ref: false, signal: closing });
        await this.start();
        return this.logger.warn('The store has opened');
      } catch (error) {
        failure = error;
      }
    }
  }

  #newRegistry(): Registry {
    const registry = new Registry();
    if (this.shared.hasProjects) registry.setDefaultLabels({ project: this.name });
    return registry;
  }
}
