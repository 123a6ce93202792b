import type { BodyRef } from '../../header.js';
import type { Labels } from '../../hot/runs/own-labels.js';
import type { RunTies } from '../../hot/runs/run-links.js';
import { STATUSES, type Status } from '../../hot/spans/span-table.js';
import type { Amounts } from '../../part/amounts.js';
import type { Conflict } from '../../part/conflicts.js';
import type { ListedRun, ScoreValue } from '../../part/listed-run.js';
import type { ListName, RunColumn, RunSheet } from './run-columns.js';

const NONE: readonly never[] = [];

/** A row of a volume's sheet of runs. */
export class SheetRun implements ListedRun {
  constructor(
    readonly of: RunSheet,
    readonly row: number,
  ) {}

  get id(): string {
    return this.#text('id');
  }

  get origin(): number {
    return this.#number('origin');
  }

  get lastPosition(): number {
    return this.#position('lastPosition');
  }

  get lastHeard(): number {
    return this.#position('lastHeard');
  }

  get erased(): boolean {
    return false;
  }

  get firstEvent(): BodyRef {
    return { position: this.#position('firstEvent'), bodyBytes: this.#number('firstBodyBytes') };
  }

  get startedAt(): number {
    return this.#number('startedAt');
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
    const labels: string[] = [];
    for (const at of this.#list('labels'))
      labels.push(this.#text('labelKey', at), this.#text('labelValue', at));
    return labels;
  }

  get conflicts(): Conflict[] {
    return this.#list('conflicts').map((at) => [
      this.#text('conflictKey', at),
      this.origin + this.#number('conflictAt', at),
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
    return this.of.amountsOf(this.row);
  }

  get scores(): ScoreValue[] {
    return this.#list('scores').map((at) => ({
      name: this.#text('scoreName', at),
      value: this.#number('scoreValue', at),
    }));
  }

  get parent(): SheetRun | null {
    const row = this.#number('parent');
    return row >= 0 ? this.of.run(row) : null;
  }

  get children(): readonly SheetRun[] {
    return this.of.childrenOf(this.row) ?? NONE;
  }

  get isTop(): boolean {
    return this.#number('isTop') === 1;
  }

  get isTurn(): boolean {
    return this.#number('isTurn') === 1;
  }

  get ties(): RunTies {
    const { id, origin, startedAt, lastActivityAt, threadId, parent } = this;
    const labels = this.#list('labels').map((at) => ({
      key: this.#text('labelKey', at),
      value: this.#text('labelValue', at),
      since: origin + this.#number('labelSince', at),
    }));
    return {
      id,
      origin,
      arrivedAt: this.#position('arrivedAt'),
      lastPosition: this.lastPosition,
      changedAt: Math.max(this.#position('changedAt'), this.of.volume.erasedAt(this.of.familyOf(this.row))),
      startedAt,
      lastActivityAt,
      thread: threadId === null ? null : { value: threadId, since: this.#position('threadSince') },
      labels: labels.filter(({ since }) => !Number.isNaN(since)),
      conflicts: this.conflicts,
      parent: parent && { value: parent.id, since: this.#position('parentSince') },
      mayHaveDelegates: this.#number('mayHaveDelegates') === 1,
      adoptedAt: this.#number('adoptedAt'),
    };
  }

  /** Only runs that time can no longer change are shelved. */
  statusAt(): Status {
    return STATUSES[this.#number('status')] as Status;
  }

  endedAt(): number | null {
    const duration = this.#number('endedAt');
    return Number.isNaN(duration) ? null : this.startedAt + duration;
  }

  update(): null {
    return null;
  }

  #number(name: RunColumn, at = this.row): number {
    return this.of.sheet.column(name)[at] as number;
  }

  #position(name: RunColumn): number {
    return this.origin + this.#number(name);
  }

  #text(name: RunColumn, at = this.row): string {
    return this.of.sheet.texts[this.#number(name, at)] as string;
  }

  /** Where its entries are in the columns of a list. */
  #list(name: ListName): number[] {
    const places = [];
    for (let at = this.row > 0 ? this.#number(name, this.row - 1) : 0; at < this.#number(name); at++)
      places.push(at);
    return places;
  }
}
