import { badInput } from '../../core/errors.js';
import { asSourceEvent, checkSourceEvent, type SourceEvent } from './source-event.js';

/** An AG-UI event, and where it belongs. */
export interface PlacedEvent {
  event: SourceEvent;
  runId: string;
  /** How many events of its run came before it; undefined if the run began in an earlier request. */
  index: number | undefined;
}

/** Other producers use these names too. */
const COMMON_TYPES = ['CUSTOM', 'RAW'];

/** Follows one file or request. Most AG-UI events name no run, and belong to the one that started last. */
export class StreamFollower {
  #started: string | undefined;
  #latest: string | undefined;
  readonly #nextIndexes = new Map<string, number>();

  /** @param givenRunId The run of the events before the first `RUN_STARTED`. */
  constructor(private readonly givenRunId: string | undefined) {}

  /** Undefined for a record that is no AG-UI event. Throws for a bad one. */
  place(record: unknown): PlacedEvent | undefined {
    const event = asSourceEvent(record);
    if (!event) return undefined;
    const inStream = this.#latest !== undefined || 'eventIndex' in event;
    if (!inStream && COMMON_TYPES.includes(event.type) && !('value' in event || 'event' in event))
      return undefined;
    const runId = (event.runId as string | undefined) || (this.#started ?? this.givenRunId);
    try {
      checkSourceEvent(event);
    } catch (error) {
      this.skip();
      throw error;
    }
    if (!runId) {
      if (COMMON_TYPES.includes(event.type)) return undefined;
      throw badInput(
        `The AG-UI event ${event.type} belongs to no run, since no RUN_STARTED comes before it. ` +
          'To continue a run, name it with ?runId= or --run-id.',
      );
    }
    if (event.type === 'RUN_STARTED') this.#started = runId;
    const index =
      event.type === 'RUN_STARTED'
        ? 0
        : ((event.eventIndex as number | undefined) ?? this.#nextIndexes.get(runId));
    if (index !== undefined) this.#nextIndexes.set(runId, index + 1);
    this.#latest = runId;
    return { event, runId, index };
  }

  /** A record that cannot be read keeps its place, so that mending it moves no other event. */
  skip(): void {
    const index = this.#nextIndexes.get(this.#latest as string);
    if (index !== undefined) this.#nextIndexes.set(this.#latest as string, index + 1);
  }
}

/** The run that a stream without its beginning belongs to, if an event before any `RUN_STARTED` names it. */
export function runNamedIn(records: readonly unknown[]): string | undefined {
  for (const record of records) {
    const event = asSourceEvent(record);
    if (event?.type === 'RUN_STARTED') return undefined;
    if (typeof event?.runId === 'string') return event.runId;
  }
  return undefined;
}
