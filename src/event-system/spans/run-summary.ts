import { FAILURE, FATAL, TITLED } from '../../conventions/index.js';
import type { EventTable } from '../event-table.js';
import type { Run } from '../run.js';
import { ERROR_COUNT, LAST_FATAL, type SpanTable, THREAD, TITLE } from './span-table.js';
import type { UndoLog } from './undo-log.js';

/** How many failures back an error may lie from the failed result that it repeats. */
const RECENT_FAILURES = 8;

/** Gathers what a run's events say of the run as a whole: its agents, thread, title and failures. */
export class RunSummary {
  /** Recent failures that nothing has repeated yet. */
  unpaired: readonly number[] = [];

  constructor(
    private readonly events: EventTable,
    private readonly spans: SpanTable,
    private readonly run: Run,
    private readonly undoLog: UndoLog,
  ) {}

  /** Takes the next event, once it has its span. */
  add(row: number): void {
    const { events, spans } = this;
    const flags = events.flags.get(row);
    this.#addAgent(events.agent.get(row));
    this.#addAgent(spans.agent.get(spans.startedBy.get(row)));
    if (events.thread.get(row) && !this.#get(THREAD)) this.#set(THREAD, events.thread.get(row));
    if (flags & TITLED && !this.#get(TITLE)) this.#set(TITLE, row);
    if (flags & FATAL) this.#set(LAST_FATAL, row);
    if (flags & FAILURE) this.#addFailure(row);
  }

  #addAgent(agent: number): void {
    const { run } = this;
    if (agent === 0 || run.id === null || run.agents.includes(agent)) return;
    this.undoLog.push(run.agents, agent);
  }

  #addFailure(row: number): void {
    const { events, spans, undoLog } = this;
    const isError = (failure: number) => events.typeOf(failure) === 'error';
    const cause = events.cause.get(row);
    const span = spans.spanOf.get(row);
    const original =
      (!isError(row) && spans.end.get(span) === row && spans.error.get(span)) ||
      this.unpaired.findLast(
        (other) => cause && events.cause.get(other) === cause && isError(other) !== isError(row),
      );
    if (original) undoLog.set(spans.repeats, row, original);
    else this.#set(ERROR_COUNT, this.#get(ERROR_COUNT) + 1);
    const unpaired = original ? this.unpaired.filter((other) => other !== original) : [...this.unpaired, row];
    undoLog.assign(this as RunSummary, 'unpaired', unpaired.slice(-RECENT_FAILURES));
  }

  #get(total: number): number {
    return this.spans.total(this.run.root, total);
  }

  #set(total: number, value: number): void {
    this.undoLog.set(this.spans.totals, this.spans.totalSlot(this.run.root, total), value);
  }
}
