import { pairsOf } from '../../hot/runs/own-labels.js';
import { STATUSES } from '../../hot/spans/span-table.js';
import type { Amounts } from '../../part/amounts.js';
import type { Task } from '../../task.js';
import type { Volume } from '../index-segment.js';
import type { Content } from '../segment-writer.js';
import { type AmountsName, amountsReader, writeAmounts } from './amount-columns.js';
import { SheetRun } from './cold-run.js';
import { SheetRuns } from './cold-runs.js';
import { Sheet, SheetWriter } from './column-set.js';

// A run's other positions are counted from its origin, and its other times from its start.
type OfRun =
  | (
      | 'id'
      | 'origin'
      | 'lastHeard'
      | 'lastPosition'
      | 'changedAt'
      | 'firstEvent'
      | 'firstBodyBytes'
      | 'eventCount'
    )
  | ('arrivedAt' | 'startedAt' | 'lastActivityAt' | 'endedAt' | 'settledAt' | 'status')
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
export type ListName = 'agents' | 'labels' | 'conflicts' | 'scores';
/** `labelSince` is NaN for a label that the run inherits. */
type OfList =
  | 'agent'
  | 'labelKey'
  | 'labelValue'
  | 'labelSince'
  | 'conflictKey'
  | 'conflictAt'
  | 'scoreName'
  | 'scoreValue';

export type RunColumn = OfRun | ListName | OfList | AmountsName;

const SLICE_RUNS = 64;
/** Indexing a sheet's ids takes about as long as looking through them this many times. */
const SEARCHES_PER_INDEX = 16;

export function* writeRunSheet({ runs }: Content): Task<Buffer> {
  const sheet = new SheetWriter<RunColumn>([
    'id',
    'origin',
    'startedAt',
    'agents',
    'labels',
    'conflicts',
    'scores',
  ]);
  const rows = new Map(runs.map((run, row) => [run, row]));
  for (const [run, row] of rows) {
    const { origin, startedAt, ties, firstEvent } = run;
    const status = run.statusAt(Infinity);
    for (const name of run.agentNames) sheet.add({ agent: sheet.text(name) });
    for (const [key, value] of pairsOf(run.labels)) {
      const since = ties.labels.find((own) => own.key === key)?.since ?? Number.NaN;
      sheet.add({ labelKey: sheet.text(key), labelValue: sheet.text(value), labelSince: since - origin });
    }
    for (const [key, position] of run.conflicts)
      sheet.add({ conflictKey: sheet.text(key), conflictAt: position - origin });
    for (const { name, value } of run.scores) sheet.add({ scoreName: sheet.text(name), scoreValue: value });
    writeAmounts(sheet, run.amounts);
    sheet.add({
      id: sheet.text(run.id),
      origin,
      arrivedAt: ties.arrivedAt - origin,
      lastHeard: run.lastHeard - origin,
      lastPosition: ties.lastPosition - origin,
      changedAt: Math.max(ties.lastPosition, ties.parent?.since ?? 0) - origin,
      firstEvent: firstEvent.position - origin,
      firstBodyBytes: firstEvent.bodyBytes,
      eventCount: run.eventCount,
      startedAt,
      lastActivityAt: run.lastActivityAt - startedAt,
      endedAt: (run.endedAt(status) ?? Number.NaN) - startedAt,
      settledAt: run.settledAt,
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
      conflicts: sheet.column('conflictKey').length,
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
  #rowsByFamily: number[][] | undefined;
  #families: Int32Array | undefined;
  #rowOfId: Map<string | null, number> | undefined;
  #searches = 0;

  constructor(
    readonly volume: Volume,
    content: Buffer,
  ) {
    this.sheet = new Sheet(content);
    this.count = this.sheet.column('origin').length;
    this.bytes = this.sheet.bytes + this.count * 104;
    this.amountsOf = amountsReader(this.sheet);
    this.#runs = new Array(this.count).fill(undefined);
  }

  /** The same object each time. */
  run(row: number): SheetRun {
    this.#runs[row] ??= new SheetRun(this, row);
    return this.#runs[row];
  }

  withId(id: string): SheetRun | null {
    const { sheet } = this;
    if (++this.#searches <= SEARCHES_PER_INDEX) return this.#first('id', sheet.find(id));
    this.#rowOfId ??= new Map(
      Array.from(sheet.column('id'), (text, row) => [sheet.texts[text] ?? null, row]),
    );
    const row = this.#rowOfId.get(id);
    return row === undefined ? null : this.run(row);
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
    if (!this.#rowsByFamily) {
      this.#rowsByFamily = Array.from({ length: this.volume.familyCount }, () => []);
      for (let row = 0; row < this.count; row++) this.#rowsByFamily[this.familyOf(row)]?.push(row);
    }
    return this.#rowsByFamily[family]?.map((row) => this.run(row)) ?? [];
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
