import type { BodyRef } from '../../header.js';
import type { Amounts } from '../../part/amounts.js';
import type { Conflict } from '../../part/conflicts.js';
import type { Labels } from '../../part/labels.js';
import type { ListedRun, ScoreValue, TextQuery } from '../../part/listed-run.js';
import type { RunLinks } from '../../part/run-links.js';
import type { Status } from '../../part/status.js';
import { STATUSES } from '../../part/status.js';
import type { Task } from '../../task.js';
import type { IndexSegment } from '../index-segment.js';
import type { AmountsReader } from './amount-columns.js';
import type { ColumnSet } from './column-set.js';
import type { ListName, RunColumnName } from './run-writer.js';
import type { SegmentTextFilter } from './segment-text-filter.js';

const NONE: readonly never[] = [];

/** The columns that statistics read of every run. They are held by name, since looking each up would take most of a scan. */
export const SCANNED = [
  'startedAt',
  'endedAt',
  'status',
  'isTop',
  'labels',
  'labelKey',
  'labelValue',
  'scores',
] as const;
export type ScannedColumns = Record<(typeof SCANNED)[number], Float64Array>;

/** The run columns of one segment, as each of their rows needs them. */
export interface RunRows {
  readonly segment: IndexSegment;
  readonly columns: ColumnSet<RunColumnName>;
  readonly scanned: ScannedColumns;
  readonly textFilter: SegmentTextFilter;
  readonly amounts: AmountsReader;
  run(row: number): ColdRun;
  childrenOf(row: number): ColdRun[] | undefined;
  groupOf(row: number): number;
}

/** Where a row's entries begin in the columns of a list, given where each row's end. */
export const startIn = (ends: Float64Array, row: number) => (row > 0 ? (ends[row - 1] as number) : 0);

/** A run in the cold index: one row of a segment's run columns. */
export class ColdRun implements ListedRun {
  constructor(
    readonly of: RunRows,
    readonly row: number,
  ) {}

  get id(): string {
    return this.#text('id');
  }

  get firstPosition(): number {
    return this.#number('origin');
  }

  get lastPosition(): number {
    return this.#position('lastPosition');
  }

  get lastHeard(): number {
    return this.#position('lastHeard');
  }

  get isDropped(): boolean {
    return false;
  }

  get firstEvent(): BodyRef {
    return { position: this.#position('firstEvent'), bodyBytes: this.#number('firstBodyBytes') };
  }

  get startedAt(): number {
    return this.of.scanned.startedAt[this.row] as number;
  }

  get lastActivityAt(): number {
    return this.startedAt + this.#number('lastActivityAt');
  }

  get settledAt(): number {
    return this.#number('settledAt');
  }

  get eventCount(): number {
    return this.#number('eventCount');
  }

  get threadId(): string | null {
    return this.#text('thread');
  }

  get labels(): Labels {
    const { labels: ends, labelKey, labelValue } = this.of.scanned;
    const { texts } = this.of.columns;
    const labels: string[] = [];
    for (let at = startIn(ends, this.row); at < (ends[this.row] as number); at++)
      labels.push(texts[labelKey[at] as number] as string, texts[labelValue[at] as number] as string);
    return labels;
  }

  get conflicts(): Conflict[] {
    return this.#list('conflicts').map((at) => [
      this.#text('conflictKey', at),
      this.firstPosition + this.#number('conflictAt', at),
    ]);
  }

  get agentNames(): string[] {
    return this.#list('agents').map((at) => this.#text('agent', at));
  }

  get errorCount(): number {
    return this.#number('errorCount');
  }

  get ownErrorCount(): number {
    return this.#number('ownErrorCount');
  }

  get mostRepeats(): number {
    return this.#number('mostRepeats');
  }

  get amounts(): Amounts {
    return this.of.amounts.of(this.row);
  }

  get scores(): readonly ScoreValue[] {
    const { scores: ends } = this.of.scanned;
    if (startIn(ends, this.row) === ends[this.row]) return NONE;
    return this.#list('scores').map((at) => ({
      name: this.#text('scoreName', at),
      value: this.#number('scoreValue', at),
      position: this.firstPosition + this.#number('scoreAt', at),
    }));
  }

  get parent(): ColdRun | null {
    const row = this.#number('parent');
    return row >= 0 ? this.of.run(row) : null;
  }

  get children(): readonly ColdRun[] {
    return this.of.childrenOf(this.row) ?? NONE;
  }

  get isTop(): boolean {
    return this.of.scanned.isTop[this.row] === 1;
  }

  get isTurn(): boolean {
    return this.#number('isTurn') === 1;
  }

  get links(): RunLinks {
    const { id, firstPosition, startedAt, lastActivityAt, threadId, parent } = this;
    const labels = this.#list('labels').map((at) => ({
      key: this.#text('labelKey', at),
      value: this.#text('labelValue', at),
      since: firstPosition + this.#number('labelSince', at),
    }));
    return {
      id,
      firstPosition,
      arrivedAt: this.#position('arrivedAt'),
      lastPosition: this.lastPosition,
      changedAt: Math.max(this.#position('changedAt'), this.of.segment.erasedAt(this.of.groupOf(this.row))),
      startedAt,
      lastActivityAt,
      ruleMatches: this.#number('ruleMatches'),
      thread: threadId === null ? null : { value: threadId, since: this.#position('threadSince') },
      labels: labels.filter(({ since }) => !Number.isNaN(since)),
      conflicts: this.conflicts,
      parent: parent && { value: parent.id, since: this.#position('parentSince') },
      mayHaveDelegates: this.#number('mayHaveDelegates') === 1,
      adoptedAt: this.#number('adoptedAt'),
    };
  }

  /** Only runs that time can no longer change are evicted. */
  statusAt(): Status {
    return STATUSES[this.of.scanned.status[this.row] as number] as Status;
  }

  endedAt(): number | null {
    const duration = this.of.scanned.endedAt[this.row] as number;
    return Number.isNaN(duration) ? null : this.startedAt + duration;
  }

  update(): null {
    return null;
  }

  updateLabels(): null {
    return null;
  }

  mayContain(text: TextQuery): Task<boolean> {
    return this.of.textFilter.mayContain(text, this, this.of.groupOf(this.row));
  }

  #number(name: RunColumnName, at = this.row): number {
    return this.of.columns.column(name)[at] as number;
  }

  #position(name: RunColumnName): number {
    return this.firstPosition + this.#number(name);
  }

  #text(name: RunColumnName, at = this.row): string {
    return this.of.columns.texts[this.#number(name, at)] as string;
  }

  /** Where its entries are in the columns of a list. */
  #list(name: ListName): number[] {
    const ends = this.of.columns.column(name);
    const places = [];
    for (let at = startIn(ends, this.row); at < (ends[this.row] as number); at++) places.push(at);
    return places;
  }
}
