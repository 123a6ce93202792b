import type { FieldNode, GraphQLResolveInfo } from 'graphql';
import { EventailError } from '../core/errors.js';
import type { Ticket } from '../core/mutex.js';
import type { Reservation } from '../core/reservation.js';
import type { Requester } from '../core/scheduler.js';
import {
  type EventRecord,
  type Meter,
  type Reader,
  type RunView,
  ScopedView,
  type SpanView,
  showBody,
  type Task,
  type ThreadView,
} from '../event-system/index.js';
import type { Body, EventInput } from '../events/event.js';
import type { Author } from '../store/author.js';
import type { CursorValue, CursorWriter } from '../store/cursor-value.js';
import type { Outcome } from '../store/outcome.js';
import type { Store } from '../store/store.js';
import { BodyLoader } from './body-loader.js';
import { CostMeter } from './cost-meter.js';
import type { Rights } from './rights.js';
import { Snapshot } from './snapshot.js';

/** What a field costs that looks through all runs, spans, failures or bodies. */
export const SCAN_COST = 5000;
/** Looking through this many rows of the index costs as much as one field. */
const ROWS_PER_FIELD = 20;

/** What is known of an operation before it runs. */
export interface OperationInfo {
  isQuery: boolean;
  isMutation: boolean;
  /** The fields that it is expected to resolve, if each list without a page size has one item. See cost.ts. */
  expectedCost: number;
  /** The same, except that a subscription's pages count as full. */
  cost: number;
  /** The cost of one item of each such list. */
  itemCosts: ReadonlyMap<FieldNode, number>;
  readsBodies: boolean;
}

/** Whoever an execution is for. */
export interface Caller extends Requester {
  /** Its room in the budget. Without one, an execution may read only a little. */
  readonly reservation?: Reservation | undefined;
  /** A mutation's place among its client's writes. */
  readonly ticket?: Ticket | undefined;
  /** The names of the projects that it may read. */
  readonly projects?: (() => Promise<string[]>) | undefined;
}

/** One execution: a query, a mutation or a single delivery of a subscription. Nothing is cached beyond it. */
export class Context {
  readonly cost: CostMeter;
  readonly bodies: BodyLoader;
  /** Whether a mutation has changed the store. */
  wrote = false;
  readonly #snapshot: Snapshot;
  #view: ScopedView | undefined;
  /** The last body that was cut down to the grant. The fields of one event all ask for it. */
  #shown: { whole: Body; body: Body } | undefined;

  constructor(
    readonly store: Store,
    readonly operation: OperationInfo,
    readonly rights: Rights,
    readonly signal?: Caller,
  ) {
    this.#snapshot = new Snapshot(store.model, operation.isQuery);
    this.cost = new CostMeter(
      rights.limits,
      operation.expectedCost,
      signal?.reservation,
      rights.grant !== null,
    );
    this.bodies = new BodyLoader(store.bodies, this.cost);
  }

  /** All that the caller may read. Resolvers read nothing else, and take bodies only from {@link body}. */
  get model(): Reader {
    const { grant } = this.rights;
    if (!grant) return this.store.model;
    this.#view ??= new ScopedView(this.store.model, grant, this.meter);
    return this.#view;
  }

  /** The name of the project that the request went to. */
  get project(): string {
    return this.store.project;
  }

  get head(): number {
    return this.#snapshot.head;
  }

  /** Resolvers write cursors only with this and {@link headCursor}, since a scoped token's are opaque. */
  get cursors(): CursorWriter {
    return this.store.cursors.for(this.rights.grant);
  }

  headCursor(position: number): string | Promise<string> {
    const { store, rights } = this;
    return rights.grant
      ? store.scopedCursors.head(rights.grant.scope, position)
      : store.cursors.encode(position);
  }

  /** @param list As for `CursorWriter.inList`; none for the log. */
  readCursor(cursor: string, list?: string): CursorValue {
    const { cursors, scopedCursors } = this.store;
    const { wrongCursors } = this.rights;
    return wrongCursors ? scopedCursors.decode(cursor, list, wrongCursors) : cursors.decode(cursor, list);
  }

  run<T>(task: Task<T>): T | Promise<T> {
    return this.store.run(task, this.signal);
  }

  // These four are for the resolvers that users add. Each gives null for an id that the caller cannot see.

  async getEvent(id: string): Promise<EventRecord | null> {
    return this.run(this.model.events.get(id));
  }

  async getRun(id: string): Promise<RunView | null> {
    return this.run(this.model.runs.get(id));
  }

  async getSpan(id: string): Promise<SpanView | null> {
    return this.run(this.model.spans.get(id));
  }

  async getThread(id: string): Promise<ThreadView | null> {
    return this.run(this.model.threads.get(id));
  }

  /**
   * Publishes one event from a mutation, and resolves once it is durable. It throws if the event is rejected.
   * @param author By default the event gets the labels of the caller's key, and may have any type.
   */
  publish(event: EventInput, author: Author = { labels: this.rights.labels }): Promise<Outcome> {
    // A query needs no right to write, and a subscription would be fed by its own deliveries.
    if (!this.operation.isMutation) throw new EventailError('FORBIDDEN', 'Only a mutation may publish.');
    return this.write(async (store) => {
      const outcome = (await store.publish([event], { ticket: this.signal?.ticket, author }))[0] as Outcome;
      if (!outcome.code) return outcome;
      throw new EventailError(outcome.code, outcome.reason as string, { limit: outcome.limit });
    });
  }

  /** Runs a mutation's write. An error that comes later must not read as if nothing had happened. */
  async write<T>(change: (store: Store) => Promise<T>): Promise<T> {
    this.spend(0);
    const result = await change(this.store);
    this.wrote = true;
    return result;
  }

  /** Runs a task whose text comes from bodies, and counts those before they are read. */
  text<T>(task: Task<T>): T | Promise<T> {
    return this.bodies.gather(task, (part) => this.run(part));
  }

  /** The same for a task that gives one text or number, and drops the rest of those bodies. */
  excerpt<T extends string | number | null>(task: Task<T>): T | Promise<T> {
    return this.bodies.excerpt(task, (part) => this.run(part));
  }

  /** Announces a list whose length could not be known beforehand, so that one too long is refused at once. */
  list<T>(items: T[], info: GraphQLResolveInfo): T[] {
    for (const node of info.fieldNodes)
      this.cost.foresee(items.length * (this.operation.itemCosts.get(node) ?? 1));
    return items;
  }

  /** Counts the rows of the index that a task gathers. */
  get meter(): Meter {
    return (rows) => this.spend(rows / ROWS_PER_FIELD);
  }

  spend(cost: number): void {
    this.cost.spend(cost);
  }

  /** What the caller may see of an event's body. See {@link BodyLoader.load}. */
  body(event: EventRecord, info?: GraphQLResolveInfo): Body | Promise<Body> {
    const { grant } = this.rights;
    const loaded = this.bodies.load(event, info);
    if (!grant) return loaded;
    return andThen(loaded, (whole) => {
      if (this.#shown?.whole !== whole) this.#shown = { whole, body: showBody(grant, event, whole) };
      return this.#shown.body;
    });
  }
}

/** Applies a function to a value that may be a promise, without making one of it. */
export function andThen<T, U>(value: T | Promise<T>, use: (value: T) => U): U | Promise<U> {
  return value instanceof Promise ? value.then(use) : use(value);
}
