import type { Seams } from '../chunks/seams.js';
import type { EventTable } from '../event-table.js';
import { type PassRun, rowInRun } from './pass-run.js';
import type { SpanTable } from './span-table.js';
import type { SpanTree } from './span-tree.js';
import type { UndoLog } from './undo-log.js';
import type { UsageLedger } from './usage.js';

/** In a pass over a run that is cut into chunks, it does what the events that are not in these tables would have done. */
export class SeamFollower {
  /** How many of the abandonments have been passed. */
  passed = 0;

  constructor(
    private readonly events: EventTable,
    private readonly spans: SpanTable,
    private readonly run: PassRun,
    private readonly seams: Seams,
    private readonly undoLog: UndoLog,
    private readonly tree: SpanTree,
    private readonly usage: UsageLedger,
  ) {}

  /** Call it before the first event. What lay in an anchor that has been erased now lies at the top. */
  begin(): void {
    const head = this.events.position.get(this.run.byPosition.last);
    for (const [slot, count] of this.seams.totals) this.tree.count(slot, count);
    for (const [start, usage] of this.seams.usage)
      if (start <= head && this.#spanStartedAt(start) === 0) this.usage.addChunks(this.run.root, usage);
  }

  /** Abandons the spans that an absent start abandoned before an event; with row 0, all that are left. */
  abandonBefore(row: number): void {
    const { abandonments } = this.seams;
    for (let next = abandonments[this.passed]; next; next = abandonments[this.passed]) {
      const [abandoned, position, time] = next;
      if (row !== 0 && this.events.byTime.compareToKey(row, { time, position }) <= 0) return;
      this.undoLog.assign(this as SeamFollower, 'passed', this.passed + 1);
      const span = this.spanAt(abandoned);
      if (span && !rowInRun(this.events, this.run, position)) this.tree.close(span);
    }
  }

  /** Call it once a start has its span. */
  addUsage(start: number): void {
    const usage = this.seams.usage.get(this.events.position.get(start));
    if (usage) this.usage.addChunks(this.spans.spanOf.get(start), usage);
  }

  /** The span in which the children of an absent event lie; 0 if it is no event of this run. */
  spanLinkedBy(parent: number): number {
    const { events, seams } = this;
    if (parent === 0 || seams.links.size === 0 || events.isStored(parent)) return 0;
    const start = seams.links.get(events.ids.get(parent));
    return start === undefined ? 0 : this.spanAt(start) || this.run.root;
  }

  /** The span of the event at a position; 0 if that is absent, or has yet to be passed. */
  spanAt(position: number): number {
    return this.spans.spanOf.get(rowInRun(this.events, this.run, position));
  }

  #spanStartedAt(position: number): number {
    return this.spans.startedBy.get(rowInRun(this.events, this.run, position));
  }
}
