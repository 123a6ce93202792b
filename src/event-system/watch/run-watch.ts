import { now } from '../../core/time.js';
import type { Parts } from '../cold/parts.js';
import { Run } from '../hot/run.js';
import { HotRuns } from '../hot/runs/hot-runs.js';
import { scoreValues } from '../hot/runs/scores.js';
import type { TableRun } from '../hot/runs/table-run.js';
import { listed } from '../hot/runs/table-run.js';
import { RUNNING } from '../hot/spans/span-table.js';
import type { ListedRun } from '../part/listed-run.js';
import type { RunFilter } from '../part/run-filter.js';
import { scanSource } from '../part/run-source.js';
import { RunMatcher } from '../query/run-matcher.js';
import { type RunView, viewRun } from '../query/runs.js';
import type { Task } from '../task.js';
import { eachChange } from './changes-since.js';
import { lastingPart, mayHaveHadStatus, mayHaveLeft } from './leaving.js';
import type { Watch } from './watch.js';
import type { Watches } from './watches.js';

const READ_RUNS = 64;
const SLICE_RUNS = 256;

/** A hot run, or what is needed to find one in the cold index. */
type Handle = Pick<Run, 'id' | 'firstPosition'>;

export class RunWatch implements Watch<RunView> {
  readonly #matcher: RunMatcher;
  readonly #changed = new Set<Handle>();
  /** Those of a read under way, or of one that was given up. */
  #reading: Handle[] = [];
  /**
   * Whether the subscriber is showing a run, where that is known. One that no longer matches is sent once more.
   * `by bodies` stands for yes if its bodies match.
   */
  readonly #shown = new WeakMap<Handle, boolean | 'by bodies'>();
  readonly #since: number;
  readonly #stopListening: () => void;
  #begun = false;

  constructor(
    private readonly parts: Parts,
    private readonly watches: Watches,
    private readonly filter: RunFilter,
    private readonly after: number | null,
    private readonly wake: () => void,
  ) {
    this.#matcher = new RunMatcher(parts, filter, true);
    this.#since = after ?? parts.tables.head;
    this.#stopListening = watches.listen(filter, this.#note);
    watches.onReload.add(this.#noteReload);
    if (filter.minDurationMs != null) watches.onTime.add(this.#noteOverdue);
  }

  get pending(): boolean {
    return !this.#begun || this.#changed.size + this.#reading.length > 0;
  }

  close(): void {
    this.#stopListening();
    this.watches.onReload.delete(this.#noteReload);
    this.watches.onTime.delete(this.#noteOverdue);
  }

  *read(): Task<RunView[]> {
    const { parts, filter } = this;
    if (!this.#begun) yield* this.#begin();
    this.#begun = true;
    for (const handle of this.#changed) {
      if (this.#reading.length === READ_RUNS) break;
      this.#changed.delete(handle);
      this.#reading.push(handle);
    }
    const runs = new Map<TableRun, Handle>();
    for (const handle of this.#reading) {
      const run =
        handle instanceof Run && !handle.isEvicted
          ? listed(parts.tables, handle)
          : yield* parts.inTables(handle);
      if (run && filter.labels) yield* run.updateLabels();
      if (run && !(runs.has(run) && this.#shown.get(handle) !== true)) runs.set(run, handle);
    }
    const matching = new Set(yield* this.#matcher.select([...runs.keys()]));
    const unsure = [...runs].filter(
      ([run, handle]) => !matching.has(run) && this.#shown.get(handle) === 'by bodies',
    );
    const hadBodies = new Set(yield* this.#matcher.selectByBodies(unsure.map(([run]) => run)));
    this.#reading = [];
    return [...runs].flatMap(([run, handle]) => {
      const shown = this.#shown.get(handle);
      const due =
        matching.has(run) ||
        (shown === 'by bodies'
          ? hadBodies.has(run)
          : (shown ?? mayHaveLeft(parts, run, filter, this.#since)));
      if (due) for (const key of [run.run, handle]) this.#shown.set(key, matching.has(run));
      return (due && viewRun(run)) || [];
    });
  }

  readonly #note = (run: Run): void => {
    this.#changed.add(run);
    this.wake();
  };

  /**
   * A run is reloaded as a new object. It did not change while cold, so the subscriber is showing it if it
   * matched there. If an earlier change is still unread, though, what was known before that change holds.
   */
  readonly #noteReload = (run: Run, was: ListedRun): void => {
    if (!this.#begun) return;
    const unread = [...this.#reading, ...this.#changed].find(
      ({ firstPosition }) => firstPosition === run.firstPosition,
    );
    const shown = unread ? this.#shown.get(unread) : this.#matcher.matchesIndex(was) && 'by bodies';
    if (shown !== undefined) this.#shown.set(run, shown);
  };

  /** Notes the running runs that have passed the filter's duration in a stretch of time. */
  readonly #noteOverdue = (from: number, until: number): void => {
    const { runIndex } = this.parts.tables;
    const duration = (this.filter.minDurationMs as number) * 1000;
    const running = runIndex.byStatus[RUNNING];
    for (let key = { time: from - duration, position: Infinity }; ; ) {
      const [row] = running?.slice(key, runIndex.byStart, 1) ?? [];
      if (!row) return;
      key = runIndex.byStart.keyOf(row);
      if (key.time > until - duration) return;
      this.#note(runIndex.runAt(row));
    }
  };

  /** Finds what has changed since the cursor, and what the subscriber may have been showing then. */
  *#begin(): Task<void> {
    const { parts, filter } = this;
    const since = this.#since;
    const canLeave =
      filter.status?.length ||
      filter.hasErrors != null ||
      filter.isRoot === false ||
      filter.score ||
      filter.isPriced != null;
    // A cost falls when a delegate is erased, or when a reported cost replaces an estimate.
    if (canLeave || filter.minCost != null) {
      yield* parts.tables.runIndex.refresh();
      yield* scanSource(new HotRuns(parts.tables), this.#matcher, (run) => this.#shown.set(run.run, true));
    }
    if (this.after === null && since === parts.tables.head) return;
    const cursorTime = this.after === null ? now() : parts.receivedAtOf(since);
    const lasting = new RunMatcher(parts, lastingPart(filter));
    yield* eachChange(parts, filter, since, cursorTime, (runs) =>
      this.#noteChanges(runs, lasting, Boolean(canLeave)),
    );
    if (filter.minDurationMs != null) this.#noteOverdue(cursorTime, now());
  }

  *#noteChanges(changed: readonly TableRun[], lasting: RunMatcher, canLeave: boolean): Task<void> {
    const { parts, filter } = this;
    const since = this.#since;
    for (let from = 0; from < changed.length; from += SLICE_RUNS) {
      if (from > 0) yield;
      const slice = changed.slice(from, from + SLICE_RUNS);
      const left = new Set(slice.filter((run) => mayHaveLeft(parts, run, filter, since)));
      const matching = new Set(yield* lasting.select(slice));
      for (const each of new Set([...left, ...matching])) {
        const { tables, run, id, firstPosition } = each;
        const handle = tables === parts.tables ? run : { id, firstPosition };
        this.#changed.add(handle);
        if (!canLeave || !matching.has(each) || firstPosition > since) continue;
        // Its state at the cursor is not kept, so if it existed then, it may have matched.
        const scored = !filter.score || this.#matcher.hasScoreIn(scoreValues(tables, run.scores ?? []));
        if (scored && mayHaveHadStatus(tables, run, filter, since)) this.#shown.set(handle, true);
      }
    }
  }
}
