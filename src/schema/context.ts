import type { FieldNode, GraphQLResolveInfo } from 'graphql';
import type { Claim } from '../core/claim.js';
import type { Requester } from '../core/scheduler.js';
import type { Turn } from '../core/turns.js';
import type { EventRecord, Meter, Reader, Task } from '../event-system/index.js';
import type { Body } from '../events/event.js';
import type { Store } from '../store/store.js';
import { BodyLoader } from './body-loader.js';
import { CostMeter } from './cost-meter.js';
import { Snapshot } from './snapshot.js';

/** What a field costs that looks through all runs, spans, failures or bodies. */
export const SCAN_COST = 5000;
/** Looking through this many rows of the index costs as much as one field. */
const ROWS_PER_FIELD = 20;

/** What is known of an operation before it runs. */
export interface OperationInfo {
  isQuery: boolean;
  /** The fields that it is expected to resolve, if each list without a page size has one item. See cost.ts. */
  cost: number;
  /** The cost of one item of each such list. */
  itemCosts: ReadonlyMap<FieldNode, number>;
  readsBodies: boolean;
}

/** Whoever an execution is for. */
export interface Caller extends Requester {
  /** Its room in the budget. Without one, an execution may read only a little. */
  readonly claim?: Claim | undefined;
  /** A mutation's place among its client's writes. */
  readonly turn?: Turn | undefined;
}

/** One execution: a query, a mutation or a single delivery of a subscription. Nothing is cached beyond it. */
export class Context {
  readonly model: Reader;
  readonly cost: CostMeter;
  readonly bodies: BodyLoader;
  /** Whether a mutation has changed the store. */
  wrote = false;
  readonly #snapshot: Snapshot;

  constructor(
    readonly store: Store,
    readonly operation: OperationInfo,
    readonly signal?: Caller,
  ) {
    this.model = store.model;
    this.#snapshot = new Snapshot(store.model, operation.isQuery);
    this.cost = new CostMeter(store.limits, operation.cost, signal?.claim);
    this.bodies = new BodyLoader(store.bodies, this.cost);
  }

  get head(): number {
    return this.#snapshot.head;
  }

  run<T>(task: Task<T>): T | Promise<T> {
    return this.store.run(task, this.signal);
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

  /** See {@link BodyLoader.load}. */
  body(event: EventRecord, info?: GraphQLResolveInfo): Body | Promise<Body> {
    return this.bodies.load(event, info);
  }
}

/** Applies a function to a value that may be a promise, without making one of it. */
export function andThen<T, U>(value: T | Promise<T>, use: (value: T) => U): U | Promise<U> {
  return value instanceof Promise ? value.then(use) : use(value);
}
