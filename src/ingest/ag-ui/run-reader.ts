import { badInput, EventailError, quote } from '../../core/errors.js';
import type { JsonObject } from '../../core/json.js';
import type { Limits } from '../../core/limits.js';
import { formatTime } from '../../core/time.js';
import { fitted } from '../otlp/oversize.js';
import { BODY_OVERHEAD, sizeOf } from '../otlp/sizes.js';
import type { RawEvent } from '../raw-event.js';
import { type IndexedEvent, RunHistory } from './run-history.js';
import { INPUT_DELTA, type Origin, originOf, type RunEvent, type RunState } from './run-state.js';
import { digestOf, isFragment } from './source-event.js';
import { translate } from './translate.js';
import { Translation, timeOf } from './translation.js';

/** What an AG-UI event adds. With no events, it is a fragment that is stored by other means. */
export type Reading = { events: RawEvent[] } | { duplicate: true } | { error: string };

/** Reads the events that one request has for one run. */
export class RunReader {
  readonly #history: RunHistory;
  #isOtherRun = false;

  constructor(
    private readonly runId: string,
    private readonly state: RunState,
    private readonly stored: RunHistory,
    private readonly limits: Limits,
  ) {
    this.#history = new RunHistory(stored);
  }

  *read(placed: readonly IndexedEvent[]): Generator<undefined, Reading[]> {
    // Events without a time take the one before them, and at the beginning the first that there is.
    const timed = this.stored.next === 0 && placed.find(({ event }) => timeOf(event) !== null);
    if (timed) this.state.time = timeOf(timed.event);
    const results: (RunEvent[] | Reading)[] = [];
    for (const each of placed) {
      try {
        results.push(this.#readOne(each));
      } catch (error) {
        if (!(error instanceof EventailError)) throw error;
        results.push({ error: error.message });
      }
      yield;
    }
    const joined = joinFragments(results.flatMap((result) => (Array.isArray(result) ? result : [])));
    const readings: Reading[] = [];
    for (const result of results) {
      const events: RawEvent[] = [];
      for (const event of Array.isArray(result) ? result : [])
        if (!joined.has(event)) events.push(yield* this.#toRaw(event));
      readings.push(Array.isArray(result) ? { events } : result);
      yield;
    }
    return readings;
  }

  #readOne({ event: source, index, batch }: IndexedEvent): RunEvent[] | Reading {
    const { state, runId } = this;
    const digest = digestOf(source);
    const known = this.#history.compare(index, digest);
    this.#isOtherRun = known === 'other' || (this.#isOtherRun && index > 0);
    if (this.#isOtherRun) {
      throw badInput(
        `The run ${quote(runId)} is stored already, with other events. Give each run its own id.`,
      );
    }
    if (known) return { duplicate: true };
    const isLate = index < this.#history.next;
    if (state.hasEnded && !isLate && isFragment(source))
      throw badInput(`The run ${quote(runId)} has ended already.`);
    // Times never go back, or the pieces of a text would change places. A run that began without times goes on so.
    if (state.time !== null) state.time = Math.max(state.time, timeOf(source) ?? state.time);
    const origin: Origin = { type: source.type, index, digest, ...(state.time !== null && { timed: true }) };
    if (batch) origin.batch = batch;
    const translation = new Translation(source, runId, state, origin);
    // Its message has ended, and must not begin again. It was a bad line at first, or middleware dropped it.
    if (isLate && /^TEXT_MESSAGE_C/.test(source.type))
      translation.add('text_delta', { content: source.delta ?? '' });
    else translate(translation);
    this.#history.note(origin);
    return translation.events;
  }

  /** Too large a value, such as an image in the input, costs only itself. */
  *#toRaw({ timestamp, details, ...event }: RunEvent): Generator<undefined, RawEvent> {
    const raw = { ...event, details, runId: this.runId, timestamp: timestamp && formatTime(timestamp) };
    const room = this.limits.eventBytes - sizeOf(event.metadata) - BODY_OVERHEAD;
    if (sizeOf(details) <= room) return raw;
    try {
      const { attributes, omitted } = (yield* fitted({ attributes: details }, room, this.limits)).otel;
      return { ...raw, details: { ...(attributes as JsonObject), omitted } };
    } catch {
      // The store rejects it, and says why.
      return raw;
    }
  }
}

/**
 * The fragments of the tool calls and messages that end among these events. The event that ends one holds its whole
 * text, so they need not be stored. Others are, since the request that ends theirs may go to another server.
 */
function joinFragments(events: readonly RunEvent[]): Set<RunEvent> {
  const joined = new Set<RunEvent>();
  const waiting = new Map<string, RunEvent[]>();
  for (const event of events) {
    const origin = originOf(event) as Origin;
    const fragments = waiting.get(origin.part_of ?? '') ?? [];
    if (event.type === INPUT_DELTA) {
      fragments.push(event);
      waiting.set(origin.part_of as string, fragments);
    } else if (fragments.length > 0) {
      const indexes = [fragments[0], fragments.at(-1)].map((each) => originOf(each as RunEvent)?.index);
      origin.joins = indexes as [number, number];
      for (const fragment of fragments) joined.add(fragment);
      waiting.delete(origin.part_of as string);
    }
  }
  return joined;
}
