import { firstIndex } from '../../core/first-index.js';
import { compareKeys, type Key } from '../columns/order.js';
import type { RunMatcher } from '../queries/run-filter.js';
import type { RunSource, ThreadPlace } from '../queries/run-sources.js';
import { pairsOf } from '../runs/labels.js';
import type { ListedRun } from '../runs/listed-run.js';
import { runningUntil } from '../runs/run-status.js';
import type { Amounts } from '../spans/amounts.js';
import { STATUSES } from '../spans/span-table.js';
import type { Task } from '../task.js';
import { Sheet, SheetWriter } from './sheet.js';
import { type AmountsName, amountsReader, writeAmounts } from './sheet-amounts.js';
import { SheetRun } from './sheet-run.js';
import type { Volume } from './volume.js';
import type { Content } from './volume-writer.js';

// A run's other positions are counted from its origin, and its other times from its start.
type OfRun =
  | ('id' | 'origin' | 'lastHeard' | 'lastPosition' | 'firstEvent' | 'firstBodyBytes' | 'eventCount')
  | ('startedAt' | 'lastActivityAt' | 'endedAt' | 'settledAt' | 'status')
  | ('errorCount' | 'ownErrorCount' | 'mostRepeats')
  | (
      | 'thread'
      | 'threadSince'
      | 'parent'
      | 'parentSince'
      | 'adoptedAt'
      | 'isTop'
      | 'isTurn'
      | 'mayHaveDelegates'
    );

/** Each of these says where a run's entries end in the columns of a list. */
export type ListName = 'agents' | 'labels' | 'scores';
/** `labelSince` is NaN for a label that the run inherits. */
type OfList = 'agent' | 'labelKey' | 'labelValue' | 'labelSince' | 'scoreName' | 'scoreValue';

export type RunColumn = OfRun | ListName | OfList | AmountsName;

const SLICE_RUNS = 64;

export function* writeRunSheet({ tables, runs }: Content): Task<Buffer> {
  const sheet = new SheetWriter<RunColumn>(['id', 'origin', 'startedAt', 'agents', 'labels', 'scores']);
  const rows = new Map(runs.map((run, row) => [run, row]));
  for (const [run, row] of rows) {
    const { origin, startedAt, ties, firstEvent } = run;
    const status = run.statusAt(Infinity);
    for (const name of run.agentNames) sheet.add({ agent: sheet.text(name) });
    for (const [key, value] of pairsOf(run.labels)) {
      const since = ties.labels.find((own) => own.key === key)?.since ?? Number.NaN;
      sheet.add({ labelKey: sheet.text(key), labelValue: sheet.text(value), labelSince: since - origin });
    }
    for (const { name, value } of run.scores) sheet.add({ scoreName: sheet.text(name), scoreValue: value });
    writeAmounts(sheet, run.amounts);
    sheet.add({
      id: sheet.text(run.id),
      origin,
      lastHeard: run.lastHeard - origin,
      lastPosition: ties.lastPosition - origin,
      firstEvent: firstEvent.position - origin,
      firstBodyBytes: firstEvent.bodyBytes,
      eventCount: run.eventCount,
      startedAt,
      lastActivityAt: run.lastActivityAt - startedAt,
      endedAt: (run.endedAt(status) ?? Number.NaN) - startedAt,
      settledAt: runningUntil(tables, run.run),
      status: STATUSES.indexOf(status),
      errorCount: run.errorCount,
      ownErrorCount: run.ownErrorCount,
      mostRepeats: run.mostRepeats,
      thread: sheet.text(run.threadId),
      threadSince: (ties.thread?.since ?? origin) - origin,
      parent: (run.parent && rows.get(run.parent)) ?? Number.NaN,
      parentSince: (ties.parent?.since ?? origin) - origin,
      adoptedAt: ties.adoptedAt,
      isTop: Number(run.isTop),
      isTurn: Number(run.isTurn),
      mayHaveDelegates: Number(ties.mayHaveDelegates),
      agents: sheet.column('agent').length,
      labels: sheet.column('labelKey').length,
      scores: sheet.column('scoreName').length,
    });
    if (row % SLICE_RUNS === 0) yield;
  }
  return yield* sheet.finish();
}

/** A volume's runs as lists know them, in the order of their starts. */
export class RunSheet {
  readonly bytes: number;
  readonly sheet: Sheet<RunColumn>;
  readonly count: number;
  readonly amountsOf: (row: number) => Amounts;
  readonly #runs: (SheetRun | undefined)[];
  #children: Map<number, SheetRun[]> | undefined;
  #families: Int32Array | undefined;

  constructor(
    readonly volume: Volume,
    content: Buffer,
  ) {
    this.sheet = new Sheet(content);
    this.count = this.sheet.column('origin').length;
    this.bytes = this.sheet.bytes + this.count * 64;
    this.amountsOf = amountsReader(this.sheet);
    this.#runs = new Array(this.count).fill(undefined);
  }

  /** The same object each time. */
  run(row: number): SheetRun {
    this.#runs[row] ??= new SheetRun(this, row);
    return this.#runs[row];
  }

  withId(id: string): SheetRun | null {
    return this.#first('id', this.sheet.find(id));
  }

  withOrigin(origin: number): SheetRun | null {
    return this.#first('origin', origin);
  }

  familyOf(row: number): number {
    const { volume } = this;
    this.#families ??= Int32Array.from(
      this.sheet.column('origin'),
      (origin) => volume.familyOfRow[volume.rowAt(origin)] as number,
    );
    return this.#families[row] as number;
  }

  /** The runs of a family, present or not. */
  runsOf(family: number): SheetRun[] {
    const runs = [];
    for (let row = 0; row < this.count; row++) if (this.familyOf(row) === family) runs.push(this.run(row));
    return runs;
  }

  childrenOf(row: number): SheetRun[] | undefined {
    if (!this.#children) {
      const children = new Map<number, SheetRun[]>();
      for (const [child, parent] of this.sheet.column('parent').entries())
        if (parent >= 0 && !children.get(parent)?.push(this.run(child)))
          children.set(parent, [this.run(child)]);
      for (const list of children.values())
        list.sort((a, b) => a.startedAt - b.startedAt || a.firstEvent.position - b.firstEvent.position);
      this.#children = children;
    }
    return this.#children.get(row);
  }

  /** With the families that were present at an epoch of the shelf. */
  at(epoch: number): SheetRuns {
    return new SheetRuns(this, epoch);
  }

  #first(name: RunColumn, value: number): SheetRun | null {
    const row = this.sheet.column(name).indexOf(value);
    return row < 0 ? null : this.run(row);
  }
}

class SheetRuns implements RunSource {
  constructor(
    private readonly of: RunSheet,
    private readonly epoch: number,
  ) {}

  slice(matcher: RunMatcher, from: Key | null, count: number, backward: boolean): [ListedRun[], Key | null] {
    const { of } = this;
    const mayMatch = this.#sieve(matcher);
    const step = backward ? -1 : 1;
    const least = backward ? 0 : Number.MIN_VALUE;
    const after = from
      ? firstIndex(of.count, (row) => compareKeys(this.#keyOf(row), from) >= least)
      : undefined;
    const runs: ListedRun[] = [];
    for (let row = backward ? (after ?? of.count) - 1 : (after ?? 0); row >= 0 && row < of.count; row += step)
      if (mayMatch(row) && this.#shows(row) && runs.push(of.run(row)) === count)
        return [runs, this.#keyOf(row)];
    return [runs, null];
  }

  thread(id: string): ThreadPlace | null {
    const { sheet } = this.of;
    const [threads, thread] = [sheet.column('thread'), sheet.find(id)];
    let place: ThreadPlace | null = null;
    for (let row = threads.indexOf(thread); row >= 0; row = threads.indexOf(thread, row + 1)) {
      if (!this.#shows(row)) continue;
      place ??= { start: this.#keyOf(row), lastActivityAt: -Infinity };
      place.lastActivityAt = Math.max(place.lastActivityAt, this.of.run(row).lastActivityAt);
    }
    return place;
  }

  threads(through: number): [string, number][] {
    const latest = new Map<string, number>();
    for (const { threadId, lastActivityAt } of this.all())
      if (threadId !== null)
        latest.set(threadId, Math.max(lastActivityAt, latest.get(threadId) ?? -Infinity));
    return [...latest].filter(([, time]) => time <= through).sort((a, b) => b[1] - a[1]);
  }

  labelCounts(key: string): [string, number][] {
    const { sheet } = this.of;
    const [wanted, values] = [sheet.find(key), sheet.column('labelValue')];
    const counts = new Map<number, number>();
    this.#eachLabel((each, at) => {
      if (each === wanted) counts.set(values[at] as number, (counts.get(values[at] as number) ?? 0) + 1);
    });
    return [...counts].map(([value, count]) => [sheet.texts[value] as string, count]);
  }

  labelKeys(): string[] {
    const keys = new Set<number>();
    this.#eachLabel((key) => keys.add(key));
    return [...keys].map((key) => this.of.sheet.texts[key] as string);
  }

  all(): SheetRun[] {
    const runs = [];
    for (let row = 0; row < this.of.count; row++) if (this.#shows(row)) runs.push(this.of.run(row));
    return runs;
  }

  #eachLabel(visit: (key: number, at: number) => unknown): void {
    const [ends, keys] = [this.of.sheet.column('labels'), this.of.sheet.column('labelKey')];
    for (let row = 0; row < ends.length; row++) {
      if (!this.#shows(row)) continue;
      for (let at = row > 0 ? (ends[row - 1] as number) : 0; at < (ends[row] as number); at++)
        visit(keys[at] as number, at);
    }
  }

  /** A quick test by numbers alone, which stands in for the indexes that runs have in memory. */
  #sieve({ filter: { id, threadId }, labels }: RunMatcher): (row: number) => boolean {
    const { sheet } = this.of;
    if (id || threadId) {
      const [column, wanted] = [sheet.column(id ? 'id' : 'thread'), sheet.find(id || (threadId as string))];
      return (row) => column[row] === wanted;
    }
    const wanted = labels[0]?.[1].map((value) => sheet.find(value));
    if (!wanted) return () => true;
    const [ends, values] = [sheet.column('labels'), sheet.column('labelValue')];
    return (row) => {
      for (let at = row > 0 ? (ends[row - 1] as number) : 0; at < (ends[row] as number); at++)
        if (wanted.includes(values[at] as number)) return true;
      return false;
    };
  }

  #keyOf(row: number): Key {
    const { sheet } = this.of;
    return {
      time: sheet.column('startedAt')[row] as number,
      position: sheet.column('origin')[row] as number,
    };
  }

  #shows(row: number): boolean {
    const { volume } = this.of;
    return volume.wornAt === 0 || volume.has(this.of.familyOf(row), this.epoch);
  }
}
