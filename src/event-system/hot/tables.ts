import { AG_UI_RUN, FAILURE, type PriceList, TRACED } from '../../conventions/index.js';
import { spanRole } from '../../events/roles.js';
import { ValueColumn } from '../columns/column.js';
import { detach } from '../columns/names.js';
import type { EventRecord, Header } from '../header.js';
import { type ChunkSizes, chunkRunKey } from '../part/chunk.js';
import { hasConflict, THREAD_KEY } from '../part/conflicts.js';
import { labelOf } from '../part/labels.js';
import type { ChunkEvents } from './chunks/chunk-events.js';
import type { RunChunks } from './chunks/run-chunks.js';
import { DroppedRuns } from './dropped-runs.js';
import { EARLY, EventTable } from './event-table.js';
import { Indexes } from './indexes.js';
import { MemoryEstimate } from './memory-estimate.js';
import { Run } from './run.js';
import type { RunTables } from './run-tables.js';
import { isFollowing } from './runs/delegation.js';
import { LeasedRuns } from './runs/leased-runs.js';
import { addOwnLabels, labelBytes, noteLabelsSince } from './runs/own-labels.js';
import { RecentRuns } from './runs/recent-runs.js';
import { ANCESTORS, DELEGATES, EVERYONE, ITSELF, PARENT } from './runs/run-change.js';
import { concernsControl, RunControl } from './runs/run-control.js';
import { RunIndex } from './runs/run-index.js';
import { noteChild } from './spans/span-sources.js';
import { SpanTable } from './spans/span-table.js';
import { SpanUpdater } from './spans/span-updater.js';
import { forgetCall, noteCall, noteResult } from './tool-names.js';

const CONFLICT_BYTES = 100;
const CONTROL_BYTES = 500;

function unlink(delegator: Run, delegate: Run): void {
  delegator.delegates?.delete(delegate);
  delegate.delegators = delegate.delegators?.filter((each) => each !== delegator) ?? null;
  delegate.linkedAt = 0;
}

/** What the tables of some chunks need of the rest of their runs. */
interface CutFrom {
  /** The hot tables. */
  tables: Tables;
  /** The positions of the events that are only read with the chunks. */
  context: ReadonlySet<number>;
}

/** What is kept in memory of some runs: headers, indexes, runs and spans. It holds no bodies. */
export class Tables implements RunTables {
  readonly events = new EventTable();
  readonly indexes: Indexes;
  readonly spans = new SpanTable();
  readonly updater: SpanUpdater;
  readonly runs = new Map<string | null, Run>();
  /** Those of the runs that have only scores so far. */
  readonly awaited = new Set<Run>();
  /** The chunks of each run that has some, by `chunkRunKey`. A start knows them before it has read their runs. */
  readonly chunks = new Map<number, RunChunks>();
  /** For the rows of a chunk that is leaving or has come back, the epochs of that. See `Run.moves`. */
  readonly rowMoves = new ValueColumn<readonly number[]>();
  /** Set in the hot tables of a store that evicts. */
  chunkEvents: ChunkEvents | undefined;
  /** Set in all tables of a store. Without them, no run counts as long. */
  sizes: ChunkSizes | undefined;
  /** Set in the tables of chunks. */
  cutFrom: CutFrom | undefined;
  readonly leased = new LeasedRuns();
  readonly runIndex = new RunIndex(this);
  readonly recentRuns = new RecentRuns();
  readonly dropped = new DroppedRuns(this);
  readonly memory = new MemoryEstimate(this);
  /** The last position applied. */
  head = 0;
  /** Counts erasures, after which row numbers may mean other events. */
  erasures = 0;
  /** The size of its events' bodies. */
  bodyBytes = 0;
  /** Told of every run that changes, and whom that concerns; see run-change.ts. */
  onRunChange: ((run: Run, concerns: number) => void) | undefined;
  readonly #runByRoot = new ValueColumn<Run>();
  /** While a run group is being reloaded, the ids of all its runs. */
  #restoring: ReadonlySet<string | null> | null = null;

  /** @param isSmall Whether it is for a few runs that are only read. */
  constructor(
    readonly prices: PriceList,
    isSmall = false,
  ) {
    this.indexes = new Indexes(this.events, isSmall);
    this.updater = new SpanUpdater(this.events, this.spans, prices);
  }

  runOf(row: number): Run {
    return this.#runByRoot.get(this.events.run.get(row)) as Run;
  }

  /** The run of a span or root; undefined for a row that is not in use. */
  runOfSpan(span: number): Run | undefined {
    const start = this.spans.start.get(span);
    const run = this.#runByRoot.get(start ? this.events.run.get(start) : span);
    return run?.isDropped ? undefined : run;
  }

  /** The row of the event at a position, or 0. */
  rowAt(position: number): number {
    const { events } = this;
    const [row = 0] = this.indexes.all.slice({ time: 0, position: position - 1 }, events.byPosition, 1);
    return events.position.get(row) === position && !events.isHidden(row) ? row : 0;
  }

  /** The row of the last event at or before a position, or 0. */
  rowUpTo(position: number): number {
    return (
      this.indexes.all.slice({ time: 0, position: position + 1 }, this.events.byPosition, 1, true)[0] ?? 0
    );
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
    const namesake = this.dropped.pending ? events.ids.find(header.id) : 0;
    if (events.isHidden(namesake)) this.dropped.clearRows([namesake]);
    const run = this.runs.get(header.runId) ?? this.#createRun(header.runId, header.position);
    const role = spanRole(header.type);
    this.head = header.position;
    const row = this.#addRow(run, header, role);
    const thread = events.threadOf(run.threadRow);
    run.add(row, events);
    this.indexes.addToThread(run, row);
    if (run.arrivedAt === 0 || run.arrivedAt === header.position) this.#noteAwaited(run, row);
    if (run.control || concernsControl(header)) this.#noteControl(run, row, header);
    if (run.clockZero === null && header.clockZero !== null)
      [run.clockZero, run.clockRow] = [header.clockZero, row];
    const parent = events.parent.get(row);
    // A start or an end that comes late can move other events, and their usage, between spans.
    const moves = role && (row !== run.byTime.last || run.traced);
    const counts = moves || header.usage || header.flags & FAILURE;
    this.#changed(run, row, (role || header.flags ? PARENT : ITSELF) | (counts ? ANCESTORS : ITSELF));
    // In a cycle of delegates, the run that began first counts as the root.
    if (row === run.first && run.delegators && run.delegates) this.#announce(run, EVERYONE);
    if (events.threadOf(row) !== thread && run.id !== null) this.#addThread(run, row, thread);
    if (header.extra?.labels && run.id !== null && !events.isAnnotation(row))
      this.#addLabels(run, row, header.extra.labels);
    if (parent) this.#link(parent, row);
    if (header.flags & AG_UI_RUN && !role?.starts) this.#endAgUiRun(run, row);
    if (!events.hasChildren(row)) return;
    for (const child of events.childrenOf(row)) {
      const childRun = this.runOf(child);
      // A run that only follows this one is not changed by it. During a reload, that is true of every run outside the
      // group.
      const isBetweenRuns = childRun !== run && childRun.id !== null && run.id !== null;
      if (isBetweenRuns && (this.#restoring?.has(childRun.id) === false || isFollowing(this, row, child)))
        continue;
      this.#changed(childRun, child, EVERYONE);
      this.#link(row, child);
      if (run.delegates?.has(childRun)) run.adoptedAt = header.position;
    }
  }

  /** Adds the next events of runs that are being reloaded. They still count as evicted, and nobody is told of them. */
  restore(headers: readonly Header[], runIds: ReadonlySet<string | null>): void {
    const { head } = this;
    this.#restoring = runIds;
    for (const header of headers) this.add(header);
    this.#restoring = null;
    this.head = head;
  }

  /** Takes the events of a chunk back into their run, and returns their rows. Its spans must then be worked out afresh. */
  restoreChunk(runId: string | null, headers: readonly Header[]): number[] {
    const { events } = this;
    const run = this.runs.get(runId) ?? this.#createRun(runId, headers[0]?.position ?? 0);
    const threadSince = events.position.get(run.firstThreadRow);
    // A result takes its name from a call that is earlier in the log, so the run's later calls stand aside.
    const later = run.unanswered;
    run.unanswered = null;
    const rows = headers.map((header) => {
      const row = this.#addRow(run, header, spanRole(header.type));
      run.restore(row, events);
      this.indexes.addToThread(run, row);
      if (header.position < threadSince && !events.threadOf(row)) events.threadTiming.set(row, EARLY);
      for (const child of [row, ...events.childrenOf(row)])
        if (events.run.get(events.parent.get(child)) === events.run.get(child))
          noteChild(events, this.spans, child, run.traced, () => {});
      return row;
    });
    for (const calls of later?.values() ?? []) for (const call of calls) noteCall(events, run, call);
    run.first ||= run.byTime.first;
    run.last ||= run.byTime.last;
    return rows;
  }

  /** Hides a run that is erased or evicted. Its rows are freed by {@link dropped}. */
  dropRun(run: Run): void {
    this.erasures++;
    this.runIndex.remove(run);
    this.dropped.add(run);
    run.isDropped = true;
    run.unanswered = null;
    this.updater.forget(run);
    this.recentRuns.remove(run);
    this.runs.delete(run.id);
    this.awaited.delete(run);
    this.leased.remove(run);
  }

  /** Tells those whom it concerns that a run has lost events or a relative, which its own events cannot show. */
  noteLoss(run: Run, concerns = EVERYONE): void {
    run.lastErasure = this.head;
    this.#announce(run, concerns);
  }

  eraseRun(run: Run): void {
    run.erased = true;
    this.dropRun(run);
    this.onRunChange?.(run, EVERYONE);
    for (const delegator of run.delegators ?? []) {
      delegator.delegates?.delete(run);
      this.noteLoss(delegator, ANCESTORS);
    }
    for (const delegate of run.delegates ?? []) {
      delegate.delegators = delegate.delegators?.filter((each) => each !== run) ?? null;
      delegate.linkedAt = 0;
      this.updater.restart(delegate);
      this.noteLoss(delegate);
    }
  }

  /** Erases the events without a run up to a position, and at some later ones. A tombstone takes few, so their rows are freed at once. */
  eraseRunless(through: number, positions: readonly number[]): void {
    const run = this.runs.get(null);
    if (!run) return;
    const { byPosition } = this.events;
    const rows = run.byPosition.slice({ time: 0, position: through + 1 }, byPosition, Infinity, true);
    rows.push(...positions.map((position) => this.rowAt(position)).filter(Boolean));
    if (rows.length === 0) return;
    if (rows.length === run.byTime.size) {
      this.eraseRun(run);
      return;
    }
    this.updater.restart(run);
    this.dropped.clearRows([...new Set(rows)]);
    run.first = run.byTime.first;
    run.last = run.byTime.last;
    // An end that has lost its start may now belong to one in a chunk.
    if (run.chunks) run.chunks.checkedThrough = 0;
  }

  /** Frees rows of any runs. Many at once take far less time each, since they share the blocks of the indexes. */
  freeRows(unsorted: readonly number[]): void {
    const { events } = this;
    const rows = unsorted.toSorted(events.byPosition.compare);
    const byRun = new Map<Run, number[]>();
    this.erasures++;
    for (const row of rows) {
      const run = this.runOf(row);
      if (!byRun.get(run)?.push(row)) byRun.set(run, [row]);
      if (events.hasChildren(row)) this.#tellChildren(run, row);
      this.bodyBytes -= events.bodyBytes.get(row);
      this.memory.count(run, row, spanRole(events.typeOf(row))?.starts, -1);
      if (run.unanswered) forgetCall(events, run, row);
    }
    this.indexes.removeAll(rows);
    for (const [run, own] of byRun) run.removeAll(own, events);
    for (const row of rows) {
      this.spans.removeEvent(row);
      this.rowMoves.set(row, undefined);
      events.remove(row);
    }
  }

  /** Call it once an erased run has no rows left. */
  freeRun(run: Run): void {
    this.#runByRoot.set(run.root, undefined);
    this.memory.textBytes -=
      (run.id?.length ?? 0) * 2 + labelBytes(run) + run.conflicts.length * CONFLICT_BYTES;
    if (run.control) this.memory.textBytes -= CONTROL_BYTES;
    this.spans.free(run.root);
  }

  /** Tells the other runs whose events lose their parent. */
  #tellChildren(run: Run, parent: number): void {
    for (const child of this.events.childrenOf(parent)) {
      // Delegates have heard of the erasure already, and a run that follows this one loses nothing.
      if (this.runOf(child) === run || (run.id !== null && this.runOf(child).id !== null)) continue;
      this.updater.invalidate(this.runOf(child), child);
      this.noteLoss(this.runOf(child));
    }
  }

  #createRun(id: string | null, firstPosition: number): Run {
    const { spans, runIndex } = this;
    const run = new Run(
      id === null ? null : detach(id),
      spans.rows.take(),
      runIndex.rows.take(),
      firstPosition,
    );
    if (this.#restoring) run.moves = [0];
    run.chunks = this.chunks.get(chunkRunKey(run)) ?? null;
    for (const chunk of run.chunks?.all ?? []) run.noteChunk(chunk);
    this.runs.set(run.id, run);
    this.#runByRoot.set(run.root, run);
    this.memory.textBytes += (id?.length ?? 0) * 2;
    return run;
  }

  #addRow(run: Run, header: Header, role: ReturnType<typeof spanRole>): number {
    const { events } = this;
    const row = events.add(header, run.root);
    this.bodyBytes += header.bodyBytes;
    if (role?.family === 'TOOL') (role.starts ? noteCall : noteResult)(events, run, row);
    if (role && role.family !== 'AGENT') run.hasOnlyAgents = false;
    run.flags |= header.flags;
    if (role?.starts) this.#addSpan(run, row);
    this.memory.count(run, row, role?.starts, 1);
    this.indexes.add(row);
    return row;
  }

  #noteAwaited(run: Run, row: number): void {
    if (run.arrivedAt === 0) this.awaited.add(run);
    else if (this.awaited.delete(run)) this.#changed(run, row, EVERYONE);
  }

  #noteControl(run: Run, row: number, header: Header): void {
    if (run.id === null) return;
    if (!run.control) this.memory.textBytes += CONTROL_BYTES;
    run.control ??= new RunControl();
    run.control.add(row, header, this.events.isAnnotation(row));
    this.leased.add(run);
  }

  #addSpan(run: Run, start: number): void {
    this.spans.create(start, this.events.call.get(start));
    const route = this.events.is(start, TRACED) ? 'traced' : 'untraced';
    if (run[route] || run.id === null) return;
    run[route] = true;
    // From now on its spans may have copies, which the pass so far has not looked out for.
    if (run.traced && run.byTime.size > 0) this.updater.restart(run);
  }

  /** @param before The run's thread before this event, or 0. */
  #addThread(run: Run, row: number, before: number): void {
    if (this.events.threadOf(row) === 0 || this.events.isAnnotation(row)) return;
    if (before !== 0) this.#noteConflict(run, THREAD_KEY);
    // Its delegates are in the scopes of its thread.
    if (run.delegates && run.threadSince === this.head) this.#announce(run, DELEGATES);
  }

  #noteConflict(run: Run, key: string): void {
    if (hasConflict(run.conflicts, key)) return;
    run.conflicts = [...run.conflicts, [detach(key), this.head]];
    this.memory.textBytes += CONFLICT_BYTES;
    // It leaves the scopes of that key, and so does all that lies below it.
    this.#announce(run, EVERYONE);
  }

  #addLabels(run: Run, row: number, labels: readonly [string, string][]): void {
    for (const [key, value] of labels)
      if ((labelOf(run.ownLabels, key) ?? value) !== value) this.#noteConflict(run, key);
    const [own, former] = [run.ownLabels, run.formerLabels];
    const changed = addOwnLabels(run, row, labels, this.events);
    if (run.ownLabels === own) return;
    noteLabelsSince(run, own, this.events.position.get(run.byPosition.first), this.head);
    this.memory.textBytes += labelBytes(run) - labelBytes({ ownLabels: own, formerLabels: former });
    // A delegate's own label can take it out of its parent's scope.
    if (changed) this.#announce(run, run.delegators ? EVERYONE : DELEGATES);
  }

  #changed(run: Run, row: number, concerns: number): void {
    this.updater.invalidate(run, row);
    this.#announce(run, concerns);
  }

  #announce(run: Run, concerns: number): void {
    this.runIndex.invalidate(run);
    run.changedAt = this.head;
    if (this.#restoring) return;
    this.recentRuns.note(run);
    this.onRunChange?.(run, concerns);
  }

  /** A run that began after this end, and arrived before it, turns out to follow this run and not to be its delegate. */
  #endAgUiRun(run: Run, end: number): void {
    const { events } = this;
    if (run.agUiEnd !== 0 && events.byTime.compare(run.agUiEnd, end) < 0) return;
    run.agUiEnd = end;
    for (const delegate of run.delegates ?? []) {
      const links = delegate.byTime
        .toArray()
        .filter((row) => events.run.get(events.parent.get(row)) === run.root);
      const following = links.filter((row) => isFollowing(this, events.parent.get(row), row));
      if (following.length === 0) continue;
      if (following.length === links.length) unlink(run, delegate);
      this.noteLoss(delegate);
      this.#announce(run, ANCESTORS);
    }
  }

  /** Notes what follows from a link, once both of its events are stored. */
  #link(parent: number, child: number): void {
    const { events } = this;
    if (!events.isStored(parent)) return;
    const [parentRun, childRun] = [this.runOf(parent), this.runOf(child)];
    if (parentRun.id === null || childRun.id === null) {
      parentRun.linkedToRunless = childRun.linkedToRunless = true;
      return;
    }
    if (parentRun === childRun) {
      noteChild(events, this.spans, child, childRun.traced, (start) =>
        this.updater.invalidate(childRun, start),
      );
      return;
    }
    if (isFollowing(this, parent, child)) return;
    parentRun.delegates ??= new Set();
    if (!parentRun.delegates.has(childRun)) childRun.delegators = [...(childRun.delegators ?? []), parentRun];
    parentRun.delegates.add(childRun);
    if (!this.spans.startedBy.get(child)) return;
    childRun.linkedAt ||= this.head;
    this.#announce(childRun, EVERYONE);
  }
}
