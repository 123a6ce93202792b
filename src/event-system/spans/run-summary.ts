import { FATAL, TITLED } from '../../conventions/index.js';
import type { EventTable } from '../event-table.js';
import type { Run } from '../run.js';
import { LAST_FATAL, MOST_REPEATS, OPEN_PAUSES, PAUSED, type SpanTable, TITLE } from './span-table.js';
import type { UndoLog } from './undo-log.js';

const KEPT_PAUSES = 64;

/** Gathers what a run's events say of the run as a whole: its agents, title, pauses and loops. */
export class RunSummary {
  /** The spans that wait for a person. */
  paused: readonly number[] = [];
  /** How often each tool was called with the same arguments. */
  readonly #calls = new Map<number, number>();

  constructor(
    private readonly events: EventTable,
    private readonly spans: SpanTable,
    private readonly run: Run,
    private readonly undoLog: UndoLog,
  ) {}

  /** Takes the next event, once it has its span. `ends` says whether it is an end of that span. */
  add(row: number, ends: boolean): void {
    const { events, spans } = this;
    if (this.run.id === null) return;
    const started = spans.startedBy.get(row);
    const span = spans.spanOf.get(row);
    const source = spans.source.get(started) || row;
    this.#addAgent(started ? spans.agent.get(span) : ends ? 0 : events.agentOf(row));
    const titled = events.is(source, TITLED) ? source : events.is(row, TITLED) ? row : 0;
    if (titled && !this.#get(TITLE)) this.#set(TITLE, titled);
    if (events.is(row, FATAL)) this.#set(LAST_FATAL, row);
    if (started === span) this.#addSpan(span);
    if (ends && spans.status.get(span) === PAUSED && !this.paused.includes(span))
      this.#setPaused([...this.paused.slice(1 - KEPT_PAUSES), span]);
  }

  #addAgent(agent: number): void {
    if (agent !== 0 && !this.run.agents.includes(agent)) this.undoLog.push(this.run.agents, agent);
  }

  #addSpan(span: number): void {
    const { events, spans } = this;
    const source = spans.source.get(span);
    if (this.paused.length > 0) this.#resume(span);
    if (spans.familyOf(span) !== 'TOOL' || events.argumentsHash.get(source) === 0) return;
    const key = events.name.get(source) * 2 ** 31 + events.argumentsHash.get(source);
    const count = (this.#calls.get(key) ?? 0) + 1;
    this.undoLog.put(this.#calls, key, count);
    if (count > this.#get(MOST_REPEATS)) this.#set(MOST_REPEATS, count);
  }

  /** A pause is over when the paused work starts again, or new work starts at the top of the run. */
  #resume(span: number): void {
    const { events, spans } = this;
    const nameOf = (each: number) => events.name.get(spans.source.get(each)) || spans.agent.get(each);
    const redoes = (paused: number) =>
      spans.familyOf(paused) === spans.familyOf(span) && nameOf(paused) === nameOf(span);
    this.#setPaused(
      spans.parent.get(span) === this.run.root ? [] : this.paused.filter((each) => !redoes(each)),
    );
  }

  #setPaused(paused: readonly number[]): void {
    this.undoLog.assign(this as RunSummary, 'paused', paused);
    this.#set(OPEN_PAUSES, paused.length);
  }

  #get(total: number): number {
    return this.spans.total(this.run.root, total);
  }

  #set(total: number, value: number): void {
    this.undoLog.set(this.spans.totals, this.spans.totalSlot(this.run.root, total), value);
  }
}
