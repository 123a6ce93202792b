import type { FieldNode, GraphQLResolveInfo } from 'graphql';
import { EventailError } from '../core/errors.js';
import { limitExceeded } from '../core/limits.js';
import type { EventRecord, Meter, Reader, Task } from '../event-system/index.js';
import type { Body } from '../events/event.js';
import type { Feeds } from '../live/feeds.js';
import type { Store } from '../store/store.js';

/** What a field costs that looks through all runs, spans, failures or bodies. */
export const SCAN_COST = 5000;
/** Looking through this many rows of the index costs as much as one field. */
const ROWS_PER_FIELD = 20;

/** What is known of an operation before it runs. */
export interface OperationInfo {
  isQuery: boolean;
  /** The fields that it resolves at most, if each list without a page size has one item. */
  cost: number;
  /** The cost of one item of each such list. */
  itemCosts: ReadonlyMap<FieldNode, number>;
  readsBodies: boolean;
}

/** One execution: a query, a mutation or a single delivery of a subscription. Nothing is cached beyond it. */
export class Context {
  readonly model: Reader;
  /** The first limit that this execution ran into. */
  exceeded: EventailError | null = null;
  readonly #head: number;
  #cost: number;
  #bytes = 0;
  #wrote = false;
  #loading: Map<EventRecord, Promise<Body>> | undefined;

  constructor(
    readonly store: Store,
    readonly feeds: Feeds,
    readonly operation: OperationInfo,
    readonly signal?: { readonly aborted: boolean },
  ) {
    this.model = store.model;
    this.#head = store.model.head;
    this.#cost = operation.cost;
  }

  /** All of a query's events are read at one position, however long it takes. */
  get head(): number {
    return this.operation.isQuery ? this.#head : this.store.model.head;
  }

  run<T>(task: Task<T>): T | Promise<T> {
    return this.store.run(task, this.signal);
  }

  /** Runs a mutation's write. A limit that is met later must not read as if nothing had happened. */
  async write<T>(change: (store: Store) => Promise<T>): Promise<T> {
    this.spend(0);
    const result = await change(this.store);
    this.#wrote = true;
    return result;
  }

  /** Runs a task whose text comes from bodies, and counts those before they are read. */
  text<T>(task: Task<T>): T | Promise<T> {
    return this.run(this.#counted(task));
  }

  /** Counts the items of a list whose length could not be known beforehand. */
  list<T>(items: T[], info: GraphQLResolveInfo): T[] {
    for (const node of info.fieldNodes) this.spend(items.length * (this.operation.itemCosts.get(node) ?? 1));
    return items;
  }

  /** Counts the rows of the index that a task gathers. */
  get meter(): Meter {
    return (rows) => this.spend(rows / ROWS_PER_FIELD);
  }

  spend(cost: number): void {
    this.#cost += cost;
    if (this.#cost > this.store.limits.queryCost) this.#exceed('queryCost', 'The answer has too many fields');
  }

  spendBytes(bytes: number): void {
    this.#bytes += bytes;
    if (this.#bytes > this.store.limits.responseBytes) {
      this.#exceed('responseBytes', 'The answer holds too much of event bodies. Ask for smaller pages');
    }
  }

  /** An event's body. It counts once, and again for every alias, since each is another copy in the answer. */
  body(event: EventRecord, info?: GraphQLResolveInfo): Body | Promise<Body> {
    if (info && info.path.key !== info.fieldName) this.spendBytes(event.bodyBytes);
    if (event.body) return event.body;
    let loading = this.#loading?.get(event);
    if (loading) return loading;
    this.spendBytes(event.bodyBytes);
    const body = this.store.bodies.get(event);
    if (!(body instanceof Promise)) return keep(event, body);
    loading = body.then((read) => keep(event, read));
    this.#loading ??= new Map();
    this.#loading.set(event, loading);
    return loading;
  }

  *#counted<T>(task: Task<T>): Task<T> {
    let step = task.next();
    while (!step.done) {
      for (const ref of step.value ?? []) this.spendBytes(ref.bodyBytes);
      step = task.next(yield step.value);
    }
    return step.value;
  }

  #exceed(limit: 'queryCost' | 'responseBytes', problem: string): never {
    const lead = this.#wrote ? 'The mutation was carried out, but its answer is refused. ' : '';
    this.exceeded ??= limitExceeded(this.store.limits, limit, lead + problem);
    throw this.exceeded;
  }
}

function keep(event: EventRecord, body: Body | null): Body {
  if (!body) throw new EventailError('CURSOR_EXPIRED', 'This event was erased while it was being read.');
  event.body = body;
  return body;
}

/** Applies a function to a value that may be a promise, without making one of it. */
export function andThen<T, U>(value: T | Promise<T>, use: (value: T) => U): U | Promise<U> {
  return value instanceof Promise ? value.then(use) : use(value);
}
