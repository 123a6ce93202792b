import type { BodyRef } from '../../header.js';
import type { Amounts } from '../../part/amounts.js';
import type { Conflict } from '../../part/conflicts.js';
import type { Labels } from '../../part/labels.js';
import type { ListedRun, ScoreValue } from '../../part/listed-run.js';
import type { RunLinks } from '../../part/run-links.js';
import type { Status } from '../../part/status.js';
import type { Task } from '../../task.js';
import { ready } from '../../task.js';
import type { Run } from '../run.js';
import { ERROR_COUNT, MOST_REPEATS } from '../spans/span-table.js';
import { spanAmounts } from '../spans/usage.js';
import type { Tables } from '../tables.js';
import { childRunsOf, parentRunOf } from './delegation.js';
import { passedOnBy } from './passed-on.js';
import { linksOf } from './run-links.js';
import { runEndedAt, runningUntil, runStatus } from './run-status.js';
import { latestScores, scoreValues } from './scores.js';

const NONE: readonly never[] = [];

/** The same object each time. The run must have an id. */
export function listed(tables: Tables, run: Run): TableRun {
  run.listed ??= new TableRun(tables, run);
  return run.listed as TableRun;
}

/** A run whose events are in memory. It brings its spans up to date where an answer needs them. */
export class TableRun implements ListedRun {
  constructor(
    readonly tables: Tables,
    readonly run: Run,
  ) {}

  get id(): string {
    return this.run.id as string;
  }

  get firstPosition(): number {
    return this.run.firstPosition;
  }

  get lastPosition(): number {
    return this.tables.events.position.get(this.run.byPosition.last);
  }

  get lastHeard(): number {
    return this.tables.events.position.get(this.run.lastHeard);
  }

  get isDropped(): boolean {
    return this.run.isDropped;
  }

  get firstEvent(): BodyRef {
    const { position, bodyBytes } = this.tables.events;
    return { position: position.get(this.run.first), bodyBytes: bodyBytes.get(this.run.first) };
  }

  get startedAt(): number {
    return this.tables.events.timestamp.get(this.run.first);
  }

  get lastActivityAt(): number {
    return this.tables.events.timestamp.get(this.run.last);
  }

  get settledAt(): number {
    return runningUntil(this.tables, this.#current);
  }

  get eventCount(): number {
    return this.run.byTime.size + (this.run.chunks?.events ?? 0);
  }

  get threadId(): string | null {
    const { events } = this.tables;
    return events.names.text(events.threadOf(this.run.threadRow));
  }

  get labels(): Labels {
    return this.run.labels;
  }

  get conflicts(): readonly Conflict[] {
    return this.run.conflicts;
  }

  get agentNames(): string[] {
    return this.#current.agents.map((agent) => this.tables.events.names.text(agent) as string);
  }

  get errorCount(): number {
    return this.tables.spans.total(this.#current.root, ERROR_COUNT);
  }

  get ownErrorCount(): number {
    return this.errorCount - (this.run.delegates ? passedOnBy(this.tables, this.run).size : 0);
  }

  get mostRepeats(): number {
    return this.tables.spans.total(this.#current.root, MOST_REPEATS);
  }

  get amounts(): Amounts {
    return spanAmounts(this.tables.spans, this.#current.root);
  }

  get scores(): readonly ScoreValue[] {
    const { tables, run } = this;
    return run.scores ? scoreValues(tables, latestScores(tables, run)) : NONE;
  }

  get parent(): TableRun | null {
    const parent = parentRunOf(this.tables, this.run);
    return parent && listed(this.tables, parent);
  }

  get children(): readonly TableRun[] {
    const { tables, run } = this;
    return run.delegates ? childRunsOf(tables, run).map((child) => listed(tables, child)) : NONE;
  }

  get isTop(): boolean {
    return !this.run.parent;
  }

  get isTurn(): boolean {
    const { events } = this.tables;
    const { parent, threadRow } = this.run;
    return !parent || parent.isDropped || events.threadOf(parent.threadRow) !== events.threadOf(threadRow);
  }

  get links(): RunLinks {
    return linksOf(this.tables, this.run);
  }

  statusAt(time: number): Status {
    return runStatus(this.tables, this.#current, time);
  }

  endedAt(status: Status): number | null {
    return runEndedAt(this.tables, this.#current, status);
  }

  update(): Task<void> | null {
    return this.run.upToDate ? null : this.tables.updater.updateInSlices(this.run);
  }

  updateLabels(): Task<void> {
    return this.tables.runIndex.refreshLine(this.run);
  }

  mayContain(): Task<boolean> {
    return ready(true);
  }

  get #current(): Run {
    this.tables.updater.update(this.run);
    return this.run;
  }
}
