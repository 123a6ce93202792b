import { LRUCache } from 'lru-cache';
import { CONTENT, TITLED, titleOf } from '../../../conventions/index.js';
import { now } from '../../../core/time.js';
import type { Meter, Task } from '../../task.js';
import type { Run } from '../run.js';
import { runStatus } from '../runs/run-status.js';
import { type Audience, FULL_RIGHTS, seesAll } from '../visibility/audience.js';
import { keyOf, type VisibleText } from '../visibility/visible-text.js';
import {
  cut,
  type Excerpt,
  HOT_ANSWER_UNITS,
  shortened,
  startOfRequest,
  suffices,
  unitsToKeep,
} from './excerpts.js';
import { mayHaveAnswer, runAnswer, type TextSources } from './run-answer.js';
import { requestRow } from './run-request.js';
import { readEvents, readWith } from './span-content.js';

const TITLE_LENGTH = 120;
const SLICE_RUNS = 8;

/** What a list shows of a run. A part that has not been worked out is undefined. */
export interface Summary {
  title?: string | null | undefined;
  answer?: Excerpt | null | undefined;
}

/** A summary for one audience, and for the run as it was at one moment. */
interface Kept extends Summary {
  changedAt: number;
  revisions: number;
  /** Null if it is for those who see all, and time alone cannot change it. See `#circumstances`. */
  circumstances: string | null;
  /** The last title that was read, and a name for its events. Most changes of a run leave those the same. */
  lastRead: { source: string; title: string | null } | undefined;
}

/** Runs a task unless it needs to fetch something, such as bodies. */
function* ifInMemory(task: Task<unknown>): Task<void> {
  for (let step = task.next(); !step.done && step.value === undefined; step = task.next()) yield;
}

/** Runs' titles and answers. Every list and every delivery may ask for them, so recent ones are kept. */
export class RunSummaries {
  readonly #kept = new LRUCache<Run, Kept>({
    maxSize: 16_000_000,
    sizeCalculation: ({ answer }) => 400 + (answer?.text.length ?? 0),
  });
  /** The runs that {@link prepare} has yet to take. */
  readonly #expected = new Set<Run>();

  constructor(private readonly sources: TextSources) {}

  /** What is known without any work, if the run has ended, to those who see all. */
  final(run: Run): Summary | undefined {
    const kept = this.#current(run);
    return kept?.circumstances === null ? kept : undefined;
  }

  *title(run: Run, audience: Audience): Task<string | null> {
    if ((run.flags & TITLED) === 0) return null;
    const { tables, timelines, excerpts } = this.sources;
    const visible = yield* timelines.visibleText(run, audience);
    if (!visible) return null;
    const kept = this.#keptFor(run, visible);
    if (kept.title !== undefined) return kept.title;

    const row = requestRow(tables, run, visible);
    const source = `${row} ${run.revisions} ${run.traced && audience.prompts}`;
    // A further log record may bring a later turn of the user's, and revises nothing.
    if (source !== kept.lastRead?.source || tables.events.is(row, CONTENT)) {
      const records = row ? readWith(tables, row, visible) : [];
      let request = excerpts.of('request', tables, run, records);
      if (request === undefined) request = startOfRequest(titleOf(yield* readEvents(records)) ?? '');
      kept.lastRead = {
        source,
        title: request ? shortened(request.replace(/\s+/g, ' '), TITLE_LENGTH) : null,
      };
    }
    kept.title = kept.lastRead.title;
    return kept.title;
  }

  /** An excerpt that {@link suffices} for so many characters. */
  *answer(run: Run, audience: Audience, characters: number, meter?: Meter): Task<Excerpt | null> {
    const { tables, timelines } = this.sources;
    const visible = mayHaveAnswer(tables, run) && (yield* timelines.visibleText(run, audience));
    if (!visible) return null;
    const kept = this.#keptFor(run, visible);
    if (kept.answer !== undefined && suffices(kept.answer, characters)) return kept.answer;
    const { excerpt, bodyBytes } = yield* runAnswer(this.sources, run, visible, characters, meter);
    kept.answer = cut(excerpt, unitsToKeep(HOT_ANSWER_UNITS, bodyBytes));
    // Setting the same value again would keep its old size.
    if (this.#kept.peek(run) === kept && this.#kept.delete(run)) this.#kept.set(run, kept);
    return excerpt;
  }

  /** Notes that a run has excerpts, so that {@link prepare} can summarise it. */
  expect(run: Run): void {
    this.#expected.add(run);
  }

  /**
   * Summarises the runs that have ended ahead of their first reader and of their eviction, as far as that needs no bodies.
   * @param quietSince Runs that have changed after this position are left for the next time.
   */
  *prepare(quietSince = Number.POSITIVE_INFINITY): Task<void> {
    const { tables, timelines } = this.sources;
    let looked = 0;
    for (const run of [...this.#expected]) {
      if (++looked % SLICE_RUNS === 0) yield;
      if (run.isDropped || run.changedAt > quietSince || !run.upToDate) continue;
      if (runStatus(tables, run, now()) === 'RUNNING') continue;
      this.#expected.delete(run);
      yield* ifInMemory(this.title(run, FULL_RIGHTS));
      yield* ifInMemory(this.answer(run, FULL_RIGHTS, 1));
      timelines.forget(run);
    }
  }

  forget(run: Run): void {
    this.#kept.delete(run);
    this.#expected.delete(run);
  }

  #current(run: Run): Kept | undefined {
    const kept = this.#kept.get(run);
    return kept?.changedAt === run.changedAt && kept.revisions === run.revisions ? kept : undefined;
  }

  /** If the run changes while its bodies are read, what is then put into this is never asked for. */
  #keptFor(run: Run, visible: VisibleText): Kept {
    const circumstances = this.#circumstances(run, visible);
    const current = this.#current(run);
    if (current?.circumstances === circumstances) return current;
    const kept: Kept = {
      changedAt: run.changedAt,
      revisions: run.revisions,
      circumstances,
      lastRead: this.#kept.peek(run)?.lastRead,
      title: run.flags & TITLED ? undefined : null,
      answer: mayHaveAnswer(this.sources.tables, run) ? undefined : null,
    };
    this.#kept.set(run, kept);
    return kept;
  }

  /** All that a summary depends on beside the run's events: who reads, and what time has done to the run. */
  #circumstances(run: Run, { audience, isFinal }: VisibleText): string | null {
    if (isFinal && seesAll(audience)) return null;
    const { tables } = this.sources;
    return `${runStatus(tables, run, audience.at ?? now())} ${keyOf(tables, run, audience)}`;
  }
}
