import { setMaxListeners } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { Writable } from 'node:stream';
import type { PriceList } from '../conventions/index.js';
import { badInput, type EventailError, quote } from '../core/errors.js';
import { projectOfKey } from '../core/key-text.js';
import { DEFAULT_PROJECT } from '../core/project-name.js';
import type { BackEnd } from '../log/log.js';
import { openLog } from '../log/open-log.js';
import type { Databases } from '../log/postgres/database.js';
import { StoreMemory } from '../store/store-memory.js';
import { type Bearer, isFixedToken } from './access/access.js';
import { projectNamedBy, tokenIn } from './access/credentials.js';
import type { Sources } from './access/sources.js';
import type { Logger } from './logger.js';
import { loadPrices } from './open-store.js';
import { type ProjectSettings, type Settings, sharedStore } from './options.js';
import type { Project } from './project.js';
import { ProjectSlot, type Shared } from './project-slot.js';
import { startProjects } from './start-projects.js';

/** How long a shutdown may seal. A server that is only ever run for a moment would otherwise never do so. */
const LAST_SEAL_MS = 2000;

/** For asking who a caller is, where nothing stays open that would have to be cut when their rights end. */
const NO_REPLY = new Writable().destroy();

export function unknownProject(name: string): EventailError {
  return badInput(`This server has no project ${quote(name)}.`);
}

/** The projects that a server lists, and what they share. */
export class Projects {
  /** The default one comes first. */
  readonly all: readonly ProjectSlot[];
  readonly memory: StoreMemory;
  readonly totals = { count: 0, keptBytes: 0 };
  readonly #byName: Map<string, ProjectSlot>;
  readonly #databases: Databases = new Map();
  /** By the value of the option `prices`. */
  readonly #priceLists = new Map<string | undefined, Promise<PriceList | undefined>>();
  /** The project that has each `BackEnd.location`. */
  readonly #locations = new Map<string, string>();
  readonly #closing = new AbortController();
  #settled: Promise<unknown> | undefined;

  constructor(
    private readonly settings: Settings,
    sources: Sources,
    logger: Logger,
  ) {
    this.memory = new StoreMemory(settings.limits, settings.projects.length);
    setMaxListeners(0, this.#closing.signal);
    const shared: Shared = {
      memory: this.memory,
      totals: this.totals,
      sources,
      hasProjects: settings.projects.length > 1,
      closing: this.#closing.signal,
      loadPrices: (project) => this.#loadPrices(project),
      openLog: (project) => this.#openLog(project),
    };
    this.all = settings.projects.map((project) => new ProjectSlot(project, shared, logger));
    this.#byName = new Map(this.all.map((slot) => [slot.name, slot]));
  }

  /** Those whose stores have opened. */
  get open(): Project[] {
    return this.all.flatMap((slot) => slot.project ?? []);
  }

  /** See `startProjects`. If it rejects, nothing is left open. */
  async start(): Promise<void> {
    const { started, settled } = startProjects(this.all, this.settings);
    this.#settled = settled;
    await started.catch(async (error) => {
      await this.close([]);
      throw error;
    });
  }

  has(name: string): boolean {
    return this.#byName.has(name);
  }

  named(name = DEFAULT_PROJECT): ProjectSlot {
    const slot = this.#byName.get(name);
    if (!slot) throw unknownProject(name);
    return slot;
  }

  /** The project that a token sends its request to. A key may name one that is not listed. */
  namedBy(token: string): string | undefined {
    const name = projectNamedBy(token);
    // The owner's token may be any text, and so may look like a scoped one.
    return name !== undefined && this.has(name) ? name : projectOfKey(token);
  }

  /**
   * The projects in which the sender of a request may read all runs.
   * @param authorization In place of the request's header.
   */
  async readableBy(
    request: IncomingMessage,
    authorization: unknown,
    among = this.all,
  ): Promise<ProjectSlot[]> {
    const token = tokenIn(authorization ?? request.headers.authorization);
    const named = projectOfKey(token);
    const mayRead = async ({ name, settings, project }: ProjectSlot) => {
      if (settings.isOpen || isFixedToken(token, settings)) return true;
      if (!project || (token && name !== named)) return false;
      const bearer = await project.access.identify(request, NO_REPLY, { authorization }).catch(() => null);
      return bearer?.grant === null && bearer.can.includes('READ');
    };
    const verdicts = await Promise.all(among.map(mayRead));
    return among.filter((_, index) => verdicts[index]);
  }

  /** Gives `Query.projects` for one operation. A caller with a scope learns only of the project that they are in. */
  namesFor(
    bearer: Bearer,
    { name }: Project,
    request: IncomingMessage,
    authorization?: unknown,
  ): () => Promise<string[]> {
    let names: Promise<string[]> | undefined;
    return async () => {
      if (bearer.grant) return [name];
      names ??= this.readableBy(request, authorization).then((slots) => slots.map((slot) => slot.name));
      return names;
    };
  }

  /** No more attempts to open a store are begun. */
  beginClosing(): void {
    this.#closing.abort();
  }

  get closing(): AbortSignal {
    return this.#closing.signal;
  }

  /** @param drained Those that have ended their subscriptions. The others have served nobody since the closing began. */
  async close(drained: readonly Project[]): Promise<void> {
    this.beginClosing();
    const closed = await Promise.allSettled(drained.map((project) => project.close(LAST_SEAL_MS)));
    for (const database of this.#databases.values()) database.close();
    await this.#settled;
    const closeLate = async (project: Project) => {
      await project.drain();
      await project.endSubscriptions();
      await project.close(0);
    };
    await Promise.allSettled(this.open.filter((project) => !drained.includes(project)).map(closeLate));
    for (const result of closed) if (result.status === 'rejected') throw result.reason;
  }

  #loadPrices({ prices }: ProjectSettings): Promise<PriceList | undefined> {
    const list = this.#priceLists.get(prices) ?? loadPrices(prices);
    this.#priceLists.set(prices, list);
    return list;
  }

  /** Two URLs may lead to one store, whose projects would then see each other's events. */
  async #openLog({ name, store }: ProjectSettings): Promise<BackEnd> {
    this.#closing.signal.throwIfAborted();
    const log = await openLog(store, this.#databases);
    const holder = (log.location && this.#locations.get(log.location)) || name;
    if (log.location) this.#locations.set(log.location, holder);
    if (holder === name) return log;
    await log.close();
    throw sharedStore(holder);
  }
}
