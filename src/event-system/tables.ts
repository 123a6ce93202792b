import { spanRole } from '../events/roles.js';
import { ValueColumn } from './columns/column.js';
import { detach } from './columns/names.js';
import { EventTable } from './event-table.js';
import type { EventRecord, Header } from './header.js';
import { Indexes } from './indexes.js';
import { Run } from './run.js';
import { SpanTable } from './spans/span-table.js';
import { SpanUpdater } from './spans/span-updater.js';
import { forgetCall, noteCall, noteResult } from './tool-names.js';

// Measured costs in bytes, rounded up: `npm run bench -- scale` compares the estimate with the truth.
const EVENT_BYTES = 180;
const SPAN_BYTES = 110;
const RUN_BYTES = 750;
const NAME_BYTES = 450;

/** What is kept in memory of all events: headers, indexes, runs and spans. It holds no bodies. */
export class Tables {
  readonly events = new EventTable();
  readonly indexes = new Indexes(this.events);
  readonly spans = new SpanTable();
  readonly updater = new SpanUpdater(this.events, this.spans);
  readonly runs = new Map<string | null, Run>();
  /** The last position applied. */
  head = 0;
  /** Counts erasures, after which row numbers may mean other events. */
  erasures = 0;
  /** The size of all bodies. */
  bodyBytes = 0;
  /** Told of every run that changes. */
  onRunChange: ((run: Run) => void) | undefined;
  readonly #runByRoot = new ValueColumn<Run>();
  #runIdCharacters = 0;

  /** An estimate of the memory in use, buffers included. Room that erasing frees is used again. */
  get bytes(): number {
    const { ids, names } = this.events;
    return (
      ids.count * EVENT_BYTES +
      ids.textBytes +
      this.spans.rows.count * SPAN_BYTES +
      this.runs.size * RUN_BYTES +
      names.count * NAME_BYTES +
      (names.characters + this.#runIdCharacters) * 2
    );
  }

  runOf(row: number): Run {
    return this.#runByRoot.get(this.events.run.get(row)) as Run;
  }

  /** The row of the event at a position, or 0. */
  rowAt(position: number): number {
    const { events } = this;
    const [row = 0] = this.indexes.all.slice({ time: 0, position: position - 1 }, events.byPosition, 1);
    return events.position.get(row) === position ? row : 0;
  }

  /** When the last event at or before a position was received, of those not erased; 0 if there is none. */
  receivedAtOf(position: number): number {
    const [row] = this.indexes.all.slice(
      { time: 0, position: position + 1 },
      this.events.byPosition,
      1,
      true,
    );
    return row ? this.events.receivedAt.get(row) : 0;
  }

  /** The row of an event that was read earlier, or 0 if it has been erased since. */
  rowOf(record: Pick<EventRecord, 'id' | 'position'>): number {
    const row = this.events.find(record.id);
    return this.events.position.get(row) === record.position ? row : 0;
  }

  record(row: number): EventRecord {
    const { events } = this;
    const parent = events.parent.get(row);
    return {
      id: events.ids.get(row),
      type: events.typeOf(row),
      timestamp: events.timestamp.get(row),
      agentName: events.names.text(events.agent.get(row)),
      runId: this.runOf(row).id,
      threadId: events.names.text(events.thread.get(row)),
      parentEventId: parent ? events.ids.get(parent) : null,
      position: events.position.get(row),
      receivedAt: events.receivedAt.get(row),
      bodyBytes: events.bodyBytes.get(row),
      body: undefined,
    };
  }

  /** Adds the next event of the log, whose id must be new. */
  add(header: Header): void {
    const { events } = this;
    const run = this.runs.get(header.runId) ?? this.#openRun(header.runId);
    const row = events.add(header, run.root);
    const role = spanRole(header.type);
    this.head = header.position;
    this.bodyBytes += header.bodyBytes;
    if (role?.family === 'TOOL') (role.starts ? noteCall : noteResult)(events, run, row);
    if (role?.starts) this.spans.create(row);
    this.indexes.add(row);
    run.add(row, events);
    run.clockZero ??= header.clockZero;
    this.#changed(run, row);
    this.#linkRuns(events.parent.get(row), row);
    if (!events.hasChildren(row)) return;
    for (const child of events.childrenOf(row)) {
      this.#changed(this.runOf(child), child);
      this.#linkRuns(row, child);
    }
  }

  /** Forgets a run's events up to a position, and the run itself if none is left. */
  erase(run: Run, through = Number.POSITIVE_INFINITY): void {
    const { events, spans } = this;
    const rows = run.byPosition
      .slice({ time: 0, position: through + 1 }, events.byPosition, Infinity, true)
      .reverse();
    this.erasures++;
    this.updater.restart(run);
    for (const row of rows) {
      for (const child of events.childrenOf(row)) {
        if (this.runOf(child) !== run) this.#changed(this.runOf(child), child);
      }
      this.bodyBytes -= events.bodyBytes.get(row);
      forgetCall(events, run, row);
      this.indexes.remove(row);
      run.remove(row, events);
      spans.removeEvent(row);
    }
    for (const row of rows) events.remove(row);
    if (run.byTime.size > 0) return;
    run.erased = true;
    this.#announce(run);
    for (const delegator of run.delegators ?? []) {
      delegator.delegates?.delete(run);
      delegator.changedAt = this.head;
    }
    for (const delegate of run.delegates ?? []) {
      delegate.delegators = delegate.delegators?.filter((each) => each !== run) ?? null;
    }
    this.updater.forget(run);
    this.runs.delete(run.id);
    this.#runByRoot.set(run.root, undefined);
    this.#runIdCharacters -= run.id?.length ?? 0;
    spans.free(run.root);
  }

  #openRun(id: string | null): Run {
    const run = new Run(id === null ? null : detach(id), this.spans.rows.take());
    this.runs.set(run.id, run);
    this.#runByRoot.set(run.root, run);
    this.#runIdCharacters += id?.length ?? 0;
    return run;
  }

  #changed(run: Run, row: number): void {
    this.updater.invalidate(run, row);
    this.#announce(run);
  }

  #announce(run: Run): void {
    run.changedAt = this.head;
    this.onRunChange?.(run);
  }

  #linkRuns(parent: number, child: number): void {
    const { events } = this;
    if (!events.isStored(parent) || events.run.get(parent) === events.run.get(child)) return;
    const [parentRun, childRun] = [this.runOf(parent), this.runOf(child)];
    if (parentRun.id === null || childRun.id === null) return;
    parentRun.delegates ??= new Set();
    if (parentRun.delegates.has(childRun)) return;
    parentRun.delegates.add(childRun);
    childRun.delegators = [...(childRun.delegators ?? []), parentRun];
  }
}
