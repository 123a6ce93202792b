import { type Billing, MEASURES } from '../../conventions/index.js';
import { type Family, isAnnotation, SPAN_KINDS, spanRole } from '../../events/roles.js';
import { AmountsColumn } from '../columns/amounts-column.js';
import { FloatColumn, IntColumn } from '../columns/column.js';
import { IdTable } from '../columns/id-table.js';
import { Names } from '../columns/names.js';
import { Order } from '../columns/order.js';
import type { Header } from '../header.js';

// Flags beside those of the facts.
/** The name is that of the call which this result answers. */
export const BORROWED_NAME = 1 << 16;
const SCORE = 1 << 17;
/** Its span has the agent in `#readAgent`, or none, and not the one that the event names. */
const OTHER_AGENT = 1 << 18;
const ANNOTATION = 1 << 20;
/** From this bit on: if its span is of another kind than its type says, one more than that kind's index. */
const KIND_SHIFT = 21;

// The values of `threadTiming`.
/** It names no thread, and was stored before its run named one. */
export const EARLY = 1;
/** It is the first of its run to name a thread, and so makes the run's EARLY events due. */
export const NAMES_LATE = 2;

/**
 * The events' headers, a row each. A parent that has not arrived has a row too, with position 0,
 * so its children are linked to it already when it comes.
 */
export class EventTable {
  readonly ids = new IdTable();
  readonly names = new Names();

  readonly position = new FloatColumn();
  readonly timestamp = new FloatColumn();
  readonly receivedAt = new FloatColumn();
  readonly type = new IntColumn();
  readonly agent = new IntColumn();
  readonly thread = new IntColumn();
  /** The thread that filters find it under: its own, or else the first that its run named. The indexes keep these two. */
  readonly listedThread = new IntColumn();
  /** EARLY, NAMES_LATE or 0. */
  readonly threadTiming = new IntColumn();
  readonly run = new IntColumn();
  readonly bodyBytes = new IntColumn();
  readonly flags = new IntColumn();
  readonly name = new IntColumn();
  readonly call = new FloatColumn();
  readonly cause = new IntColumn();
  readonly parent = new IntColumn();
  readonly #lastChild = new IntColumn();
  readonly #previousSibling = new IntColumn();
  readonly #nextSibling = new IntColumn();
  readonly usage = new AmountsColumn(MEASURES.length);
  readonly argumentsHash = new IntColumn();
  readonly instrumentor = new IntColumn();
  readonly errorClass = new IntColumn();
  readonly provider = new IntColumn();
  readonly responseModel = new IntColumn();
  readonly unreadLibrary = new IntColumn();
  /** By row, for the few model calls that have any. */
  readonly billing = new Map<number, Billing>();
  readonly score = new FloatColumn();
  readonly #readAgent = new IntColumn();
  readonly #readThread = new IntColumn();
  readonly #nameColumns = [
    ...[this.type, this.agent, this.thread, this.name],
    ...[this.provider, this.responseModel, this.unreadLibrary, this.#readAgent, this.#readThread],
  ];

  readonly byPosition = new Order(this.position, null);
  readonly byTime = new Order(this.position, this.timestamp);

  /** The roots of erased runs whose rows have yet to be freed. Their events count as not stored. */
  readonly hiddenRuns = new Set<number>();

  /** The row of a stored event, or 0. */
  find(id: string): number {
    const row = this.ids.find(id);
    return this.isStored(row) ? row : 0;
  }

  isStored(row: number): boolean {
    return this.position.get(row) > 0 && !this.isHidden(row);
  }

  isHidden(row: number): boolean {
    return this.hiddenRuns.size > 0 && this.hiddenRuns.has(this.run.get(row));
  }

  typeOf(row: number): string {
    return this.names.text(this.type.get(row)) as string;
  }

  /** The name that the event itself gives. A borrowed one depends on the order of arrival, which spans must not. */
  ownName(row: number): number {
    return this.flags.get(row) & BORROWED_NAME ? 0 : this.name.get(row);
  }

  /** The rows of an event's children, newest first. */
  childrenOf(row: number): number[] {
    const rows = [];
    for (let child = this.#lastChild.get(row); child; child = this.#previousSibling.get(child))
      if (!this.isHidden(child)) rows.push(child);
    return rows;
  }

  hasChildren(row: number): boolean {
    return this.#lastChild.get(row) !== 0;
  }

  is(row: number, flag: number): boolean {
    return (this.flags.get(row) & flag) !== 0;
  }

  isScore(row: number): boolean {
    return this.is(row, SCORE);
  }

  isAnnotation(row: number): boolean {
    return this.is(row, SCORE | ANNOTATION);
  }

  // An event never changes, so what a later release reads better from its body stands beside what it says itself.

  /** Of a start or an end. */
  familyOf(row: number): Family {
    const kind = (this.flags.get(row) >>> KIND_SHIFT) & 0xf;
    return (kind ? SPAN_KINDS[kind - 1] : spanRole(this.typeOf(row))?.family) as Family;
  }

  agentOf(row: number): number {
    return (this.is(row, OTHER_AGENT) ? this.#readAgent : this.agent).get(row);
  }

  threadOf(row: number): number {
    return this.thread.get(row) || this.#readThread.get(row);
  }

  add(header: Header, run: number): number {
    const row = this.ids.add(header.id);
    this.position.set(row, header.position);
    this.timestamp.set(row, header.timestamp);
    this.receivedAt.set(row, header.receivedAt);
    this.type.set(row, this.names.use(header.type));
    this.agent.set(row, this.names.use(header.agentName));
    this.thread.set(row, this.names.use(header.threadId));
    this.name.set(row, this.names.use(header.name));
    this.run.set(row, run);
    this.bodyBytes.set(row, header.bodyBytes);
    this.flags.set(row, header.flags);
    this.call.set(row, header.call);
    this.cause.set(row, header.cause);
    for (const [measure, amount] of header.usage?.entries() ?? []) {
      if (amount !== null) this.usage.values.set(this.usage.slot(row, measure), amount);
    }
    if (header.extra) this.#addExtra(row, header);
    // A `run_score` that an early release stored without a name or a value is an ordinary event.
    if (isAnnotation(header.type) && header.type !== 'run_score')
      this.flags.set(row, this.flags.get(row) | ANNOTATION);
    if (header.parentEventId !== null) {
      const parent = this.ids.add(header.parentEventId);
      this.parent.set(row, parent);
      this.#joinSiblings(parent, this.#lastChild.get(parent), row);
      this.#joinSiblings(parent, row, 0);
    }
    return row;
  }

  /** Forgets an event. If it still has children, it goes back to being a missing parent. */
  remove(row: number): void {
    const parent = this.parent.get(row);
    if (parent) this.#joinSiblings(parent, this.#previousSibling.get(row), this.#nextSibling.get(row));
    for (const column of this.#nameColumns) {
      this.names.release(column.get(row));
      column.set(row, 0);
    }
    this.usage.clear(row);
    this.billing.delete(row);
    for (const column of [
      this.position,
      this.parent,
      this.run,
      this.call,
      this.flags,
      this.threadTiming,
      this.argumentsHash,
      this.instrumentor,
      this.errorClass,
    ])
      column.set(row, 0);
    for (const each of parent && parent !== row ? [row, parent] : [row]) {
      if (this.position.get(each) === 0 && !this.hasChildren(each)) this.ids.remove(each);
    }
  }

  #addExtra(row: number, { extra, flags, name }: Header): void {
    const { kind, agent, thread, provider, model, score, arguments: argumentsHash = 0 } = extra ?? {};
    const kindBits = kind ? (SPAN_KINDS.indexOf(kind) + 1) << KIND_SHIFT : 0;
    const isScore = score !== undefined && name !== null;
    this.flags.set(row, flags | kindBits | (isScore ? SCORE : 0) | (agent === undefined ? 0 : OTHER_AGENT));
    this.#readAgent.set(row, this.names.use(agent || null));
    this.#readThread.set(row, this.names.use(thread ?? null));
    this.provider.set(row, this.names.use(provider ?? null));
    this.responseModel.set(row, this.names.use(model ?? null));
    this.argumentsHash.set(row, argumentsHash);
    this.instrumentor.set(row, extra?.instrumentor ?? 0);
    if (extra?.unreadLibrary) this.unreadLibrary.set(row, this.names.use(extra.unreadLibrary));
    if (extra?.billing) this.billing.set(row, extra.billing);
    if (extra?.errorClass) this.errorClass.set(row, extra.errorClass);
    if (isScore) this.score.set(row, score);
  }

  /** Makes two of a parent's children neighbours. 0 stands for an end of the list. */
  #joinSiblings(parent: number, earlier: number, later: number): void {
    if (earlier) this.#nextSibling.set(earlier, later);
    if (later) this.#previousSibling.set(later, earlier);
    else this.#lastChild.set(parent, earlier);
  }
}
