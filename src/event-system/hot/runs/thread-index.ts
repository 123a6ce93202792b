import { FloatColumn } from '../../columns/column.js';
import { KeyedLists } from '../../columns/keyed-lists.js';
import { Order } from '../../columns/order.js';
import { RowList } from '../../columns/row-list.js';

/** The runs of each thread, and the threads by their latest activity. A thread's row is the number of its name. */
export class ThreadIndex {
  /** Rows of the run index, by start. */
  readonly runs: KeyedLists<number>;
  readonly lastActivityAt = new FloatColumn();
  /** The position of its earliest run's first event, which breaks ties. */
  readonly firstPosition = new FloatColumn();
  readonly byActivity = new Order(this.firstPosition, this.lastActivityAt);
  readonly all = new RowList();
  readonly #runActivity = new FloatColumn();
  readonly #runFirstPosition = new FloatColumn();
  /** The same runs by their latest activity, so that a thread's own is known when one of them leaves. */
  readonly #activeRuns = new KeyedLists<number>(new Order(this.#runFirstPosition, this.#runActivity));

  constructor(private readonly byStart: Order) {
    this.runs = new KeyedLists(byStart);
  }

  add(thread: number, run: number, lastActivityAt: number): void {
    if (this.runs.get(thread).size > 0) this.all.remove(thread, this.byActivity);
    this.runs.add(thread, run);
    this.#runFirstPosition.set(run, this.byStart.keyOf(run).position);
    this.#runActivity.set(run, lastActivityAt);
    this.#activeRuns.add(thread, run);
    this.#list(thread);
  }

  noteActivity(thread: number, run: number, at: number): void {
    this.all.remove(thread, this.byActivity);
    this.#activeRuns.remove(thread, run);
    this.#runActivity.set(run, at);
    this.#activeRuns.add(thread, run);
    this.#list(thread);
  }

  remove(thread: number, run: number): void {
    this.all.remove(thread, this.byActivity);
    this.runs.remove(thread, run);
    this.#activeRuns.remove(thread, run);
    if (this.runs.get(thread).size > 0) this.#list(thread);
  }

  #list(thread: number): void {
    this.lastActivityAt.set(thread, this.#runActivity.get(this.#activeRuns.get(thread).last));
    this.firstPosition.set(thread, this.byStart.keyOf(this.runs.get(thread).first).position);
    this.all.insert(thread, this.byActivity);
  }
}
