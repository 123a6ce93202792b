import type { Destination, Published } from '../destination.js';
import type { IngestReport } from '../jsonl/records.js';
import type { RawEvent } from '../raw-event.js';
import { type Copy, type Fullness, fullnessOf, isFuller, storeCopies } from './copies.js';
import { type Item, readItems } from './items.js';
import { repeatsRunStart } from './placement.js';
import type { Group } from './request.js';
import { Threads } from './threads.js';

const COMMIT_ITEMS = 1000;
const COMMIT_BYTES = 2 * 1024 * 1024;
/** A request whose events take more than this is decoded a second time rather than held in memory. */
const KEPT_BYTES = 8 * 1024 * 1024;
/** About what an item takes in memory beside its events' bodies. */
const ITEM_BYTES = 500;

/** What became of a request. The counts are of events, but a rejected item counts once. `line` is its number. */
export interface OtlpReport extends IngestReport {
  errors: { line: number; label: string; reason: string }[];
  /** The log records that were not kept. They count as dropped too. */
  otherLogs: number;
}

/** These fill what events lack. */
export interface Fills {
  agentName?: string | null | undefined;
  threadId?: string | null | undefined;
}

function bytesOf(item: Item): number {
  return ITEM_BYTES + (item.kind === 'span' ? item.events.bytes : item.kind === 'log' ? item.bytes : 0);
}

class RequestWriter {
  readonly report: OtlpReport = {
    stored: 0,
    duplicates: 0,
    dropped: 0,
    rejected: 0,
    errors: [],
    otherLogs: 0,
  };
  readonly #threads: Threads;
  /** The fullest copy of each span, by the id of its start. */
  readonly #fullest = new Map<unknown, Fullness & { number: number }>();
  readonly #copies: Copy[] = [];
  readonly #logs: { item: Item; event: RawEvent }[] = [];
  #bytes = 0;

  constructor(
    private readonly destination: Destination,
    private readonly fills: Fills,
  ) {
    this.#threads = new Threads(destination);
  }

  /** Call it for every item before the first {@link add}. */
  survey(item: Item): void {
    if (item.kind !== 'span') return;
    const { start, threadId } = item.events;
    const [fullness, other] = [fullnessOf(item), this.#fullest.get(start.id)];
    if (!other || isFuller(fullness, other))
      this.#fullest.set(start.id, { number: item.number, ...fullness });
    const place = { runId: start.runId as string, start: item.span.start };
    this.#threads.note(place, start.id as string, start.parentEventId as string | null, threadId);
  }

  async add(item: Item): Promise<void> {
    if (item.kind === 'bad') return this.#reject(item, item.reason);
    if (item.kind === 'other log') {
      this.report.otherLogs++;
      this.report.dropped++;
      return;
    }
    if (item.kind === 'log') {
      const fill = this.#filler(
        await this.#threads.of(item.event.runId as string, item.event.parentEventId as string),
      );
      this.#logs.push({ item, event: fill(item.event) });
    } else {
      const { start, end } = item.events;
      const settle = (outcomes: Published[]) => this.#count(item, outcomes, end ? 2 : 1);
      if (this.#fullest.get(start.id)?.number !== item.number || repeatsRunStart(item.span))
        return settle([]);
      const fill = this.#filler(await this.#threads.of(start.runId as string, start.id as string));
      this.#copies.push({ item, fill, settle });
    }
    this.#bytes += bytesOf(item);
    const most = Math.min(COMMIT_ITEMS, Math.floor(this.destination.limits.batchEvents / 2));
    if (this.#copies.length + this.#logs.length >= most || this.#bytes >= COMMIT_BYTES) await this.flush();
  }

  async flush(): Promise<void> {
    this.#bytes = 0;
    await storeCopies(this.#copies.splice(0), this.destination);
    const logs = this.#logs.splice(0);
    if (logs.length === 0) return;
    // A span that is stored already tells in which of its trace's runs it lies.
    const spans = await this.destination.find(logs.map(({ event }) => event.parentEventId as string));
    const outcomes = await this.destination.publish(
      logs.map(({ event }) => ({
        ...event,
        runId: spans.get(event.parentEventId as string)?.runId ?? event.runId,
      })),
    );
    for (const [index, { item }] of logs.entries()) {
      const outcome = outcomes[index] as Published;
      // A log's id derives from its content, so a conflict is only over the thread that it was given.
      this.#count(item, outcome.code === 'ID_CONFLICT' ? [] : [outcome], 1);
    }
  }

  #filler(thread: string | null): (event: RawEvent) => RawEvent {
    const threadId = thread ?? this.fills.threadId ?? null;
    return (event) => ({ threadId, ...event, agentName: event.agentName ?? this.fills.agentName ?? null });
  }

  #count(item: Item, outcomes: Published[], events: number): void {
    const reason = outcomes.find((outcome) => outcome.reason)?.reason;
    const count = (status: Published['status']) => outcomes.filter((each) => each.status === status).length;
    this.report.stored += count('STORED');
    this.report.dropped += count('DROPPED');
    this.report.duplicates += count('DUPLICATE') + events - outcomes.length;
    if (reason) this.#reject(item, reason);
  }

  #reject({ number, label }: Item, reason: string): void {
    this.report.rejected = this.report.errors.push({ line: number, label, reason });
  }
}

/**
 * Stores a request's spans and GenAI log records. It reads them all first: a span's thread may be named by the
 * last of them, and a body that cannot be decoded stores nothing. If a commit fails, a retry is safe.
 */
export async function storeRequest(
  groups: readonly Group[],
  destination: Destination,
  fills: Fills,
): Promise<OtlpReport> {
  const writer = new RequestWriter(destination, fills);
  let kept: Item[] | undefined = [];
  let bytes = 0;
  for await (const item of readItems(groups, destination)) {
    writer.survey(item);
    bytes += bytesOf(item);
    if (bytes > KEPT_BYTES) kept = undefined;
    kept?.push(item);
  }
  await destination.catchUp();
  for await (const item of kept ?? readItems(groups, destination)) {
    await writer.add(item);
    await destination.pacer.pause();
  }
  await writer.flush();
  writer.report.errors.sort((a, b) => a.line - b.line);
  return writer.report;
}
