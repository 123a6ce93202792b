import { now } from '../../../core/time.js';
import { FloatColumn, IntColumn, Rows, ValueColumn } from '../../columns/column.js';
import { KeyedLists } from '../../columns/keyed-lists.js';
import { Order } from '../../columns/order.js';
import { RowList } from '../../columns/row-list.js';
import type { Labels } from '../../part/labels.js';
import { NO_LABELS, pairsOf, sameLabels, withOthers } from '../../part/labels.js';
import { STATUSES } from '../../part/status.js';
import type { Task } from '../../task.js';
import type { Run } from '../run.js';
import type { RunTables } from '../run-tables.js';
import { parentRunOf } from './delegation.js';
import { runningUntil, runStatus } from './run-status.js';
import { ThreadIndex } from './thread-index.js';

const SLICE_RUNS = 64;
const LABEL_KEY_BYTES = 500;

/** What listing a run under a label takes, by how many runs have that label with it. The second begins a list. */
const entryBytes = (runs: number) => (runs === 1 ? 100 : runs === 2 ? 350 : 32);

/**
 * The runs in the order of their starts: all of them, and by status, thread and label. What these are follows from
 * a run's spans, so a run that changes is only marked, and is listed anew before the next query.
 */
export class RunIndex {
  readonly rows = new Rows();
  readonly #startedAt = new FloatColumn();
  /** The position of its first event; 0 while it is not listed. */
  readonly #firstPosition = new FloatColumn();
  readonly #runningUntil = new FloatColumn();
  readonly #status = new IntColumn();
  readonly #thread = new IntColumn();
  readonly #runs = new ValueColumn<Run>();

  readonly byStart = new Order(this.#firstPosition, this.#startedAt);
  readonly all = new RowList();
  readonly byStatus = STATUSES.map(() => new RowList());
  readonly byLabel = new Map<string, KeyedLists<string>>();
  readonly threads = new ThreadIndex(this.byStart);
  /** The runs that time alone can end, or has ended. */
  readonly #timed = new RowList();
  readonly #byDeadline = new Order(this.#firstPosition, this.#runningUntil);

  /** Each run that is out of date, and the turn of the first refresh that must deal with it. */
  readonly #stale = new Map<Run, number>();
  #turn = 0;
  /** The moment by which statuses are listed. */
  #time = now();
  /** Runs whose parent is among their own delegates. One of each such cycle is listed without its parent. */
  readonly #cut = new Set<Run>();

  #entryBytes = 0;

  constructor(private readonly tables: RunTables) {}

  /** An estimate of the memory that the lists by label take. */
  get labelBytes(): number {
    return this.byLabel.size * LABEL_KEY_BYTES + this.#entryBytes;
  }

  get hasStale(): boolean {
    return this.#stale.size > 0;
  }

  runAt(row: number): Run {
    return this.#runs.get(row) as Run;
  }

  invalidate(run: Run, turn = this.#turn): void {
    if (!run.isListed || run.isDropped || (this.#stale.get(run) ?? Infinity) <= turn) return;
    this.#stale.delete(run); // so that a refresh which has passed it meets it again
    this.#stale.set(run, turn);
  }

  /** Whether time alone ends a listed run after one moment and up to another. */
  endsByTime({ row }: Run, after: number, through: number): boolean {
    return this.#runningUntil.get(row) > after && this.#runningUntil.get(row) <= through;
  }

  /** The listed runs that time alone ends after one moment and up to another. */
  endedByTime(after: number, through: number): Run[] {
    const found: Run[] = [];
    for (let from = { time: after, position: Infinity }; ; ) {
      const rows = this.#timed.slice(from, this.#byDeadline, 16 + found.length);
      const due = rows.filter((row) => this.#runningUntil.get(row) <= through);
      for (const row of due) found.push(this.runAt(row));
      if (due.length === 0 || due.length < rows.length) return found;
      from = this.#byDeadline.keyOf(due.at(-1) as number);
    }
  }

  /**
   * Lists anew all that has changed until now. More may change meanwhile.
   * @param wanted Leaves out the runs for which it is false.
   */
  *refresh(wanted?: (run: Run) => boolean): Task<void> {
    const time = now();
    for (const run of this.endedByTime(Math.min(this.#time, time), Math.max(this.#time, time)))
      this.invalidate(run);
    this.#time = time;
    const turn = this.#turn++;
    let count = 0;
    for (const [run, due] of this.#stale) {
      if (due > turn || wanted?.(run) === false) continue;
      yield* this.#refreshOne(run);
      if (++count % SLICE_RUNS === 0) yield;
    }
  }

  /** Makes one run's parent and labels current. */
  *refreshLine(run: Run): Task<void> {
    if (!this.hasStale) return;
    const line = new Set([run]);
    for (const each of line) for (const delegator of each.delegators ?? []) line.add(delegator);
    const turn = this.#turn++;
    const isDue = (each: Run) => (this.#stale.get(each) ?? Infinity) <= turn;
    // In a cycle, one run can put another out of date that has had its turn.
    for (const runs = [...line].reverse(); runs.some(isDue); )
      for (const each of runs) if (this.#stale.has(each)) yield* this.#refreshOne(each);
  }

  /** Call it while the run still has its events. */
  remove(run: Run): void {
    this.#unlist(run);
    this.#stale.delete(run);
    this.#cut.delete(run);
    for (const each of this.#cut) this.invalidate(each);
    this.#runs.set(run.row, undefined);
    this.rows.free(run.row);
  }

  *#refreshOne(run: Run): Task<void> {
    if (!run.upToDate) yield* this.tables.updater.updateInSlices(run);
    const turn = this.#stale.get(run);
    if (turn === undefined) return;
    this.#stale.delete(run);
    const before = run.labels;
    this.#setParent(run, turn);
    this.#list(run, withOthers(run.ownLabels, run.parent?.labels ?? NO_LABELS));
    if (!sameLabels(before, run.labels))
      for (const delegate of run.delegates ?? []) this.invalidate(delegate, turn);
  }

  #setParent(run: Run, turn: number): void {
    const { tables } = this;
    const parent = parentRunOf(tables, run);
    const keepsStart = !parent || this.#startedAt.get(run.row) === tables.events.timestamp.get(run.first);
    if (parent === run.parent && keepsStart && !this.#cut.has(run)) return;
    if (!this.#cut.delete(run)) for (const each of this.#cut) this.invalidate(each, turn);
    run.parent = parent;
    if (![...(run.delegates ?? [])].some((delegate) => delegate.parent === run)) return;
    let earliest = run;
    for (let next = parent; next !== run; next = next.parent) {
      if (!next || next.isDropped) return;
      if (tables.events.byTime.compare(next.first, earliest.first) < 0) earliest = next;
    }
    earliest.parent = null;
    this.#cut.add(earliest);
    if (earliest !== run) this.invalidate(earliest, turn);
  }

  #list(run: Run, labels: Labels): void {
    const { events } = this.tables;
    const { row } = run;
    const [startedAt, lastActivityAt] = [events.timestamp.get(run.first), events.timestamp.get(run.last)];
    const thread = events.threadOf(run.threadRow);
    const stays =
      this.#firstPosition.get(row) !== 0 &&
      this.#startedAt.get(row) === startedAt &&
      this.#thread.get(row) === thread &&
      sameLabels(run.labels, labels);
    if (stays) {
      this.#unlistStatus(row);
      if (thread) this.threads.noteActivity(thread, row, lastActivityAt);
    } else {
      this.#unlist(run);
      this.#runs.set(row, run);
      this.#startedAt.set(row, startedAt);
      this.#firstPosition.set(row, events.position.get(run.byPosition.first));
      this.#thread.set(row, thread);
      run.labels = labels;
      this.all.insert(row, this.byStart);
      if (thread) this.threads.add(thread, row, lastActivityAt);
      for (const [key, value] of pairsOf(labels)) {
        const lists = this.byLabel.get(key) ?? new KeyedLists(this.byStart);
        this.byLabel.set(key, lists);
        lists.add(value, row);
        this.#entryBytes += entryBytes(lists.get(value).size);
      }
    }
    this.#status.set(row, STATUSES.indexOf(runStatus(this.tables, run, this.#time)));
    this.#runningUntil.set(row, runningUntil(this.tables, run));
    this.byStatus[this.#status.get(row)]?.insert(row, this.byStart);
    if (this.#runningUntil.get(row)) this.#timed.insert(row, this.#byDeadline);
  }

  #unlistStatus(row: number): void {
    this.byStatus[this.#status.get(row)]?.remove(row, this.byStart);
    if (this.#runningUntil.get(row)) this.#timed.remove(row, this.#byDeadline);
  }

  #unlist({ row, labels }: Run): void {
    if (this.#firstPosition.get(row) === 0) return;
    this.#unlistStatus(row);
    this.all.remove(row, this.byStart);
    if (this.#thread.get(row)) this.threads.remove(this.#thread.get(row), row);
    for (const [key, value] of pairsOf(labels)) {
      const lists = this.byLabel.get(key);
      this.#entryBytes -= entryBytes(lists?.get(value).size ?? 0);
      lists?.remove(value, row);
      if (lists?.size === 0) this.byLabel.delete(key);
    }
    this.#firstPosition.set(row, 0);
  }
}
