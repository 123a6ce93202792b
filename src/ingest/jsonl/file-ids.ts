import { LRUCache } from 'lru-cache';
import { monotonicReading, parseTime } from '../../core/time.js';
import { derivedId } from '../derived-id.js';
import type { RawEvent } from '../raw-event.js';

/** How many events are remembered to tell identical lines apart, and to find a parent's run. */
const MEMORY = 100_000;

function absent(value: unknown): boolean {
  return value == null || value === '';
}

function timeOf({ timestamp }: RawEvent): number | undefined {
  if (absent(timestamp)) return undefined;
  try {
    return monotonicReading(timestamp) ?? parseTime(timestamp, 'UTC');
  } catch {
    // The server rejects the event, and says why.
    return undefined;
  }
}

/** Whether no other file will hold the same line by chance. */
function isDistinctive(event: RawEvent): boolean {
  const time = timeOf(event) ?? 0;
  return !absent(event.id) || (time > 1e6 && time % 1e6 !== 0);
}

function countIn(counts: Map<string, number>, key: string): number {
  const count = counts.get(key) ?? 0;
  counts.set(key, count + 1);
  return count;
}

/**
 * Gives a file's events the ids and run ids that they lack, the same on every import.
 *
 * A section begins at the first event and at each parentless `agent_start`. An id derives from the section's
 * first event and the event itself, not from its line number, so a file may grow or have a bad line mended.
 */
export class FileIds {
  #section: string | undefined;
  #runId: unknown;
  readonly #sections = new Map<string, number>();
  readonly #runOf = new LRUCache<string, { runId: unknown }>({ max: MEMORY });
  /** Identical lines are counted within a stretch, which ends when time moves on, so that memory stays flat. */
  #stretch = { time: Number.NEGATIVE_INFINITY, overflows: 0, counts: new Map<string, number>() };

  /**
   * @param fileIdentity Keeps files apart whose sections begin alike, such as with no timestamp.
   * @param givenRunId The run of events that name none, if it is not to be inferred.
   */
  constructor(
    private readonly fileIdentity: string,
    private readonly givenRunId?: string,
  ) {}

  complete(event: RawEvent): RawEvent {
    const startsRun = event.type === 'agent_start' && absent(event.parentEventId);
    if (startsRun || !this.#section) this.#openSection(event);
    const completed: RawEvent = { ...event, id: absent(event.id) ? this.#idFor(event) : event.id };
    if (startsRun) this.#runId = event.runId === undefined ? this.#section : event.runId;
    if (event.runId === undefined && this.givenRunId === undefined) {
      completed.runId = this.#runOf.get(String(event.parentEventId))?.runId ?? this.#runId;
      if (!absent(event.id)) this.#runOf.set(String(event.id), { runId: completed.runId });
    }
    return completed;
  }

  #openSection(event: RawEvent): void {
    const file = isDistinctive(event) ? '' : this.fileIdentity;
    const first = derivedId(JSON.stringify([file, this.givenRunId, event]));
    // An event with an id of its own is the same event when it comes again.
    this.#section = derivedId(`${first} ${absent(event.id) ? countIn(this.#sections, first) : 0}`);
    this.#stretch = { time: Number.NEGATIVE_INFINITY, overflows: 0, counts: new Map() };
  }

  #idFor(event: RawEvent): string {
    const time = timeOf(event) ?? Number.NEGATIVE_INFINITY;
    if (time > this.#stretch.time) this.#stretch = { time, overflows: 0, counts: new Map() };
    const stretch = this.#stretch;
    if (stretch.counts.size >= MEMORY) {
      stretch.overflows++;
      stretch.counts.clear();
    }
    const id = derivedId(`${this.#section} ${stretch.time} ${stretch.overflows} ${JSON.stringify(event)}`);
    const repeats = countIn(stretch.counts, id);
    return repeats === 0 ? id : derivedId(`${id} ${repeats}`);
  }
}
