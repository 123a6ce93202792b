import { LRUCache } from 'lru-cache';
import type { Task } from '../../task.js';
import type { Run } from '../run.js';
import type { Tables } from '../tables.js';
import type { Audience } from './audience.js';
import { TextTimeline } from './text-timeline.js';
import { VisibleText } from './visible-text.js';

const SLICE_EVENTS = 2048;
/** In entries of about 100 bytes, of which a timeline counts ten for itself. */
const KEPT_ENTRIES = 250_000;

/** Keeps the timelines of the runs that were read last, so that following a run takes each of its events once. */
export class Timelines {
  readonly #kept = new LRUCache<Run, TextTimeline>({
    maxSize: KEPT_ENTRIES,
    // A very long one is kept all the same, or each delivery would take its events again.
    sizeCalculation: ({ size }) => Math.min(10 + size, KEPT_ENTRIES / 4),
  });

  constructor(private readonly tables: Tables) {}

  /** Up to date; null if the run has been erased. */
  *of(run: Run): Task<TextTimeline | null> {
    const kept = this.#kept.get(run);
    const begin = () => new TextTimeline(this.tables.events, run, this.tables.sizes);
    let timeline = kept ?? begin();
    const { size } = timeline;
    for (; !run.isDropped; yield) {
      if (timeline.seams !== run.seams) timeline = begin();
      if (timeline.advance(SLICE_EVENTS)) break;
    }
    if (run.isDropped) return null;
    if (timeline !== kept || timeline.size !== size) {
      this.#kept.delete(run); // setting the same value again would keep its old size
      this.#kept.set(run, timeline);
    }
    return timeline;
  }

  /** It lasts until the next pause. Null if the run has been erased. */
  *visibleText(run: Run, audience: Audience): Task<VisibleText | null> {
    const timeline = yield* this.of(run);
    if (!run.upToDate) yield* this.tables.updater.updateInSlices(run);
    if (!timeline || run.isDropped) return null;
    if (timeline.seams !== run.seams) return yield* this.visibleText(run, audience);
    timeline.advance(Number.POSITIVE_INFINITY);
    return new VisibleText(this.tables, run, timeline, audience);
  }

  forget(run: Run): void {
    this.#kept.delete(run);
  }
}
