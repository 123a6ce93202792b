import { FloatColumn } from '../columns/column.js';
import { KeyedLists } from '../columns/keyed-lists.js';
import { Order } from '../columns/order.js';
import { RowList } from '../columns/row-list.js';

/** The runs of each thread, and the threads by their latest activity. A thread's row is the number of its name. */
export class ThreadIndex {
  /** Rows of the run index, by start. */
  readonly runs: KeyedLists<number>;
  readonly lastActivityAt = new FloatColumn();
  /** The position of its earliest run's first event, which breaks ties. */
  readonly origin = new FloatColumn();
  readonly byActivity = new Order(this.origin, this.lastActivityAt);
  readonly all = new RowList();
  readonly #runActivity = new FloatColumn();

  constructor(private readonly byStart: Order) {
    this.runs = new KeyedLists(byStart);
  }

  add(thread: number, run: number, lastActivityAt: number): void {
    const isNew = this.runs.get(thread).size === 0;
    this.runs.add(thread, run);
    if (isNew) this.#list(thread, lastActivityAt);
    this.noteActivity(thread, run, lastActivityAt);
  }

  noteActivity(thread: number, run: number, at: number): void {
    this.#runActivity.set(run, at);
    this.all.remove(thread, this.byActivity);
    this.#list(thread, Math.max(at, this.lastActivityAt.get(thread)));
  }

  remove(thread: number, run: number): void {
    this.all.remove(thread, this.byActivity);
    this.runs.remove(thread, run);
    const rest = this.runs.get(thread);
    if (rest.size === 0) return;
    let latest = this.lastActivityAt.get(thread);
    if (this.#runActivity.get(run) === latest)
      latest = rest.toArray().reduce((at, each) => Math.max(at, this.#runActivity.get(each)), -Infinity);
    this.#list(thread, latest);
  }

  #list(thread: number, lastActivityAt: number): void {
    this.lastActivityAt.set(thread, lastActivityAt);
    this.origin.set(thread, this.byStart.keyOf(this.runs.get(thread).first).position);
    this.all.insert(thread, this.byActivity);
  }
}
