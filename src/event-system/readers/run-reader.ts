import { AG_UI_RUN } from '../../conventions/index.js';
import { now } from '../../core/time.js';
import type { Parts } from '../cold/parts.js';
import type { EventRecord } from '../header.js';
import { shortened, suffices } from '../hot/content/excerpts.js';
import { type Approval, runApprovals } from '../hot/content/run-approvals.js';
import { runError } from '../hot/content/run-error.js';
import { runRequest } from '../hot/content/run-request.js';
import type { Summary } from '../hot/content/run-summaries.js';
import type { LoadedPart } from '../hot/loaded-part.js';
import type { Run } from '../hot/run.js';
import { delegatingEvent, followingEvent, isEnd } from '../hot/runs/delegation.js';
import { latestScores } from '../hot/runs/scores.js';
import { type SpanView, viewSpanOf } from '../hot/spans/span-view.js';
import { unreadLibraries } from '../hot/spans/unread-libraries.js';
import { type Audience, FULL_RIGHTS, seesAll } from '../hot/visibility/audience.js';
import type { Spending } from '../part/amounts.js';
import type { ErasedRun } from '../part/erased-run.js';
import { pairsOf } from '../part/labels.js';
import { type Counts, type ListedRun, usageOfRuns, withDelegates } from '../part/listed-run.js';
import type { RunFilter } from '../part/run-filter.js';
import type { RunLinks } from '../part/run-links.js';
import { errorCountOf } from '../query/error-counts.js';
import type { Grouping } from '../query/groups.js';
import { type LabelValue, labelKeys, labelValues } from '../query/label-inventory.js';
import { type LastPosition, lastPositionIn, type WantsLine } from '../query/last-position.js';
import type { Rank, RankedPage, Ranking } from '../query/ranking.js';
import { type Changes, hasChanged } from '../query/run-changes.js';
import { RunMatcher } from '../query/run-matcher.js';
import { rankRuns, scanRuns } from '../query/run-search.js';
import { type RunStats, type RunStatsGroup, runStats, runStatsBy } from '../query/run-stats.js';
import type { RunView } from '../query/runs.js';
import { runOfView, viewInSlices, viewsInSlices } from '../query/runs.js';
import { scoreNames } from '../query/score-names.js';
import { matchesByAnyValue } from '../query/shared-runs.js';
import type { Meter, Task } from '../task.js';
import { ErasureWatch } from '../watch/erasure-watch.js';
import { RunWatch } from '../watch/run-watch.js';
import type { Watch } from '../watch/watch.js';
import type { Watches } from '../watch/watches.js';

export interface Score {
  name: string;
  value: number;
  event: EventRecord;
}

/** The questions about runs. A run that has been erased since it was viewed has nothing to tell. */
export class RunReader {
  readonly #parts: Parts;
  readonly #watches: Watches;

  constructor(parts: Parts, watches: Watches) {
    this.#parts = parts;
    this.#watches = watches;
  }

  *get(id: string | null): Task<RunView | null> {
    return yield* viewInSlices(yield* this.#parts.run(id));
  }

  /**
   * What links a run to a thread, to labels and to a parent. Unlike `get`, it needs no spans for a run that is no
   * delegate.
   */
  *links(id: string | null): Task<RunLinks | null> {
    return (yield* this.#parts.run(id))?.links ?? null;
  }

  rank(filter: RunFilter, ranking: Ranking, size: number, after: Rank | null): Task<RankedPage<RunView>> {
    return rankRuns(this.#parts, new RunMatcher(this.#parts, filter), ranking, size, after);
  }

  /** Over the matching runs that are no delegates, each with its delegates' usage. */
  stats(filter: RunFilter): Task<RunStats> {
    return runStats(this.#parts, new RunMatcher(this.#parts, filter));
  }

  statsBy(filter: RunFilter, grouping: Grouping): Task<RunStatsGroup[]> {
    return runStatsBy(this.#parts, new RunMatcher(this.#parts, filter), grouping);
  }

  /**
   * What erasing by a filter takes: the matching runs and their delegates, each delegate before the run that it
   * inherits its labels from. Where a run's events give several values for a label or a thread, any of them matches.
   */
  *withDelegates(filter: RunFilter): Task<{ id: string; eventCount: number }[]> {
    const found = new Map<string, number>();
    const isNew = ({ id }: ListedRun) => !found.has(id);
    const add = (run: ListedRun) => {
      if (isNew(run) && !run.isDropped)
        for (const { id, eventCount } of [...withDelegates(run, isNew)].reverse()) found.set(id, eventCount);
    };
    yield* scanRuns(this.#parts, new RunMatcher(this.#parts, filter), add);
    for (const run of yield* matchesByAnyValue(this.#parts, filter)) add(run);
    return [...found].map(([id, eventCount]) => ({ id, eventCount }));
  }

  /** The ids of the matching runs and their delegates, in the order of their first events. Null if there are more than `limit`. */
  *idsWithDelegates(filter: RunFilter, limit: number, meter?: Meter): Task<string[] | null> {
    const firstPositions = new Map<string, number>();
    const isNew = ({ id }: ListedRun) => !firstPositions.has(id);
    yield* scanRuns(this.#parts, new RunMatcher(this.#parts, filter), (run) => {
      const found = isNew(run) ? [...withDelegates(run, isNew)] : [];
      for (const { id, firstPosition } of found) firstPositions.set(id, firstPosition);
      meter?.(found.length);
      return firstPositions.size <= limit;
    });
    if (firstPositions.size > limit) return null;
    return [...firstPositions.keys()].sort(
      (a, b) => (firstPositions.get(a) as number) - (firstPositions.get(b) as number),
    );
  }

  /** Where the last event up to `head` is, of the matching runs and their delegates that are wanted. */
  lastPosition(filter: RunFilter, head: number, wants: WantsLine): Task<LastPosition> {
    return lastPositionIn(this.#parts, filter, head, wants);
  }

  scoreNames(): Task<string[]> {
    return scoreNames(this.#parts);
  }

  labelKeys(): Task<string[]> {
    return labelKeys(this.#parts);
  }

  /** The most common first. */
  labelValues(key: string, prefix: string, count: number): Task<LabelValue[]> {
    return labelValues(this.#parts, key, prefix, count);
  }

  /** Its own, and those of the runs above it. */
  *labels(view: RunView): Task<Record<string, string>> {
    const run = yield* this.#listed(view);
    const updating = run?.updateLabels();
    if (updating) yield* updating;
    return Object.fromEntries(pairsOf(run?.labels ?? []));
  }

  /**
   * The latest of each name, by name.
   * @param byTokensOnly Counts only the scores that were given with scoped tokens.
   */
  *scores(view: RunView, byTokensOnly = false): Task<Score[]> {
    const scores = (yield* this.#listed(view))?.scores ?? [];
    if (scores.length === 0) return [];
    if (!byTokensOnly && !this.#parts.hotRun(view.id)) {
      // Reading these few events is far quicker than loading the run's group.
      const events = yield* this.#parts.coldRecords(scores.map(({ position }) => position));
      return scores.flatMap(({ name, value, position }) => {
        const event = events.get(position);
        return event ? { name, value, event } : [];
      });
    }
    const [{ tables }, run] = yield* this.#inPart(view);
    const { names, name, score } = tables.events;
    return (run ? latestScores(tables, run, byTokensOnly) : []).map((row) => ({
      name: names.text(name.get(row)) as string,
      value: score.get(row),
      event: tables.record(row),
    }));
  }

  /** @param characters A longer answer is cut after so many, and ends with an ellipsis. */
  *answer(view: RunView, meter?: Meter, characters = Infinity, audience = FULL_RIGHTS): Task<string | null> {
    let excerpt = (this.#hotSummary(view, audience) ?? (yield* this.#coldSummary(view, audience)))?.answer;
    if (excerpt === undefined || !suffices(excerpt, characters)) {
      const [{ summaries }, run] = yield* this.#inPart(view);
      excerpt = run && (yield* summaries.answer(run, audience, characters, meter));
    }
    return excerpt && shortened(excerpt.text, characters);
  }

  *request(view: RunView, audience = FULL_RIGHTS): Task<string | null> {
    const [{ tables, timelines }, run] = yield* this.#inPart(view);
    const visible = run && (yield* timelines.visibleText(run, audience));
    return run && visible && (yield* runRequest(tables, run, visible));
  }

  *title(view: RunView, audience = FULL_RIGHTS): Task<string | null> {
    const title = (this.#hotSummary(view, audience) ?? (yield* this.#coldSummary(view, audience)))?.title;
    if (title !== undefined) return title;
    const [{ summaries }, run] = yield* this.#inPart(view);
    return run && (yield* summaries.title(run, audience));
  }

  *error(view: RunView): Task<string | null> {
    if (view.status === 'SUCCEEDED') return null;
    const [{ tables }, run] = yield* this.#inPart(view);
    return run && (yield* runError(tables, run, view.status));
  }

  /** What it has asked a person to approve, oldest first. */
  *approvals(view: RunView): Task<Approval[]> {
    const [{ tables }, run] = yield* this.#inPart(view);
    return run?.control ? yield* runApprovals(tables, run, view.status) : [];
  }

  *cancelRequested(view: RunView): Task<boolean> {
    const [, run] = yield* this.#inPart(view);
    return run?.control?.cancelRequested ?? false;
  }

  /** Its failures with its delegates'. */
  *totalErrorCount(view: RunView, meter?: Meter, counts?: Counts): Task<number> {
    return yield* errorCountOf(this.#parts, yield* this.#withDelegates(view, meter, counts), counts);
  }

  /** Its spending with its delegates'. */
  *totalSpending(view: RunView, meter?: Meter, counts?: Counts): Task<Spending> {
    const { usage, unpriced } = usageOfRuns(yield* this.#withDelegates(view, meter, counts));
    return { usage, unpriced };
  }

  /** How many of its own model calls have no cost. */
  *unpriced(view: RunView): Task<number> {
    const run = yield* this.#listed(view);
    return usageOfRuns(run ? [run] : []).unpriced;
  }

  *unreadLibraries(view: RunView, meter?: Meter): Task<string[]> {
    const [{ tables }, run] = yield* this.#inPart(view);
    if (run?.traced) meter?.(view.eventCount);
    return run ? unreadLibraries(tables, run) : [];
  }

  *parent(view: RunView): Task<RunView | null> {
    return yield* viewInSlices((yield* this.#listed(view))?.parent ?? null);
  }

  /** The run that it follows, which may lie in another part. */
  *previous(view: RunView): Task<RunView | null> {
    const [{ tables }, run] = yield* this.#inPart(view);
    const link = run && followingEvent(tables, run);
    if (!link) return null;
    const id = tables.events.ids.get(tables.events.parent.get(link));
    // An AG-UI run that names a stored run, and is not its delegate, has branched from it.
    const isBranch = tables.events.is(link, AG_UI_RUN);
    const { tables: other } = yield* this.#parts.ofEvent(id);
    const row = other.events.find(id);
    return row && (isBranch || isEnd(other.events, row)) ? yield* this.get(other.runOf(row).id) : null;
  }

  *parentSpan(view: RunView): Task<SpanView | null> {
    const [{ tables }, run] = yield* this.#inPart(view);
    return run && (yield* viewSpanOf(tables, delegatingEvent(tables, run)));
  }

  /** The runs that it delegated to, oldest first. */
  *children(view: RunView): Task<RunView[]> {
    return yield* viewsInSlices((yield* this.#listed(view))?.children ?? []);
  }

  /** Whether a run has changed, or one of its delegates that count. */
  hasChanged(id: string, changes: Changes): Task<boolean> {
    return hasChanged(this.#parts, id, changes);
  }

  /**
   * Follows the runs that match a filter. One that leaves the filter is given once more.
   * @param since A position whose later changes are wanted too; null for only those to come.
   */
  watch(filter: RunFilter, since: number | null, wake: () => void): Watch<RunView> {
    return new RunWatch(this.#parts, this.#watches, filter, since, wake);
  }

  /** Gives the id of each run that is erased. See {@link ErasureWatch}. */
  watchErasures(wake: () => void, after: number | null, wanted?: (run: ErasedRun) => boolean): Watch<string> {
    return new ErasureWatch(this.#watches.erasures, wake, after, wanted);
  }

  #hotSummary({ id, firstPosition }: RunView, audience: Audience): Summary | undefined {
    const run = seesAll(audience) ? this.#parts.hotRun(id) : undefined;
    return run?.firstPosition === firstPosition ? this.#parts.hot.summaries.final(run) : undefined;
  }

  /** Null unless the run is cold, and its segment holds what this audience reads of it now. */
  *#coldSummary({ id, firstPosition }: RunView, audience: Audience): Task<Summary | null> {
    if (!seesAll(audience) || this.#parts.hotRun(id)) return null;
    const summary = yield* this.#parts.summaryOf(firstPosition);
    return summary && summary.validFrom <= now() ? summary : null;
  }

  /** The run that was viewed, up to date; null if it has been erased. */
  *#listed({ id, firstPosition }: RunView): Task<ListedRun | null> {
    const run = yield* this.#parts.run(id);
    if (run?.firstPosition !== firstPosition) return null;
    const updating = run.update();
    if (updating) yield* updating;
    return run.isDropped ? null : run;
  }

  /** The run that was viewed with its events and spans. */
  *#inPart(view: RunView): Task<[LoadedPart, Run | null]> {
    const part = yield* this.#parts.at(view.firstPosition, view.id);
    return [part, yield* runOfView(part.tables, view)];
  }

  *#withDelegates(view: RunView, meter: Meter | undefined, counts: Counts): Task<ListedRun[]> {
    const run = yield* this.#listed(view);
    meter?.(0);
    const runs = run ? [...withDelegates(run, counts)] : [];
    meter?.(runs.length);
    return runs;
  }
}
