import { LRUCache } from 'lru-cache';
import type { AgentEvent } from '../../events/event.js';
import type { Redactor } from './redactor.js';
import { DELTA_TYPES, type Piece, type Stream, type StreamHistory, streamKey, streamsOf } from './stream.js';
import { CONTEXT_LENGTH, redactPieces, tailOf, traceOfStored } from './stream-text.js';

const MEMORY_BYTES = 32 * 1024 * 1024;
/** Without a store, an event is known as a repeat while it is among this many of its stream's latest. */
const RECENT_PIECES = 100;

/** What is remembered of a stream. All its text is traces, so it holds no secret that was found. */
interface Memory {
  /** The end of the text before `recent`. With a store, that is the text stored up to the position `through`. */
  settled: string;
  through: number;
  /** Pieces that may come again, since they are not known to be stored. */
  recent: Piece[];
}

interface Group {
  stream: Stream;
  events: AgentEvent[];
}

const isDelta = ({ type }: AgentEvent) => DELTA_TYPES.includes(type);

/** A copy, since a slice would keep the whole of a long text alive. */
const ownTail = (text: string) => structuredClone(tailOf(text));

function extend(context: string, pieces: readonly Piece[]): string {
  return tailOf(pieces.reduce((joined, { text }) => (text === null ? '' : joined + text), context));
}

function byStream(events: readonly AgentEvent[]): Map<string, Group> {
  const groups = new Map<string, Group>();
  const seen = new Set<string>();
  for (const event of events) {
    if (seen.has(event.id) || (isDelta(event) && typeof event.details.content !== 'string')) continue;
    seen.add(event.id);
    for (const stream of streamsOf(event)) {
      const key = streamKey(stream);
      const group = groups.get(key) ?? { stream, events: [] };
      groups.set(key, group);
      group.events.push(event);
    }
  }
  return groups;
}

/** Hides secrets that are split over several deltas, by searching each delta along with the text before it. */
export class StreamRedactor {
  readonly #streams = new LRUCache<string, Memory>({
    maxSize: MEMORY_BYTES,
    sizeCalculation: ({ settled, recent }, key) =>
      recent.reduce(
        (bytes, { id, text }) => bytes + 100 + 2 * (id.length + (text?.length ?? 0)),
        300 + 2 * (key.length + settled.length),
      ),
  });

  constructor(private readonly redactor: Redactor) {}

  /** The new `content` of each delta among events that arrived together. */
  redact(events: readonly AgentEvent[]): Map<AgentEvent, string> {
    const contents = new Map<AgentEvent, string>();
    for (const [key, group] of byStream(events)) {
      const memory = this.#streams.get(key);
      if (!memory && !group.events.some(isDelta)) continue;
      const { settled, recent } = this.#add(
        memory ?? { settled: '', through: 0, recent: [] },
        group.events,
        contents,
      );
      const older = recent.splice(0, recent.length - RECENT_PIECES);
      this.#streams.set(key, { settled: ownTail(extend(settled, older)), through: 0, recent });
    }
    return contents;
  }

  /** As {@link redact}, after what a store holds. Events that it holds already are left out. Calls must not overlap. */
  async redactAfter(history: StreamHistory, events: readonly AgentEvent[]): Promise<Map<AgentEvent, string>> {
    const contents = new Map<AgentEvent, string>();
    for (const [key, { stream, events: all }] of byStream(events)) {
      const known = this.#streams.get(key);
      if (!known && !all.some(isDelta)) continue;
      // The tail is read first, so that an event that is committed meanwhile is not taken in twice.
      const memory = await this.#recall(history, stream, known ?? { settled: '', through: 0, recent: [] });
      const stored = await history.stored(all.map(({ id }) => id));
      const fresh = all.filter(({ id }) => !stored.has(id));
      this.#streams.set(key, this.#add(memory, fresh, contents));
    }
    return contents;
  }

  async #recall(history: StreamHistory, stream: Stream, memory: Memory): Promise<Memory> {
    const { pieces, through } = await history.tail(stream, memory.through, CONTEXT_LENGTH);
    if (pieces.length === 0) return { ...memory, through };
    const own = new Map(memory.recent.map((piece) => [piece.id, piece]));
    const traces = pieces.map(
      ({ id, text }) => own.get(id) ?? { id, text: text && traceOfStored(text, this.redactor.replacement) },
    );
    // Commits keep their order, so only what came after the last stored piece can still be on its way.
    const last = memory.recent.indexOf(traces.at(-1) as Piece);
    const recent = last < 0 ? [] : memory.recent.slice(last + 1);
    return { settled: ownTail(extend(memory.settled, traces)), through, recent };
  }

  /** A piece that comes again takes its old place, so it is searched after the same text as before. */
  #add(memory: Memory, events: readonly AgentEvent[], contents: Map<AgentEvent, string>): Memory {
    const ids = new Set(events.map(({ id }) => id));
    const repeated = memory.recent.findIndex(({ id }) => ids.has(id));
    const recent = memory.recent.slice(0, repeated < 0 ? undefined : repeated);
    const later = memory.recent.slice(recent.length).filter(({ id }) => !ids.has(id));
    let context = extend(memory.settled, recent);
    let deltas: AgentEvent[] = [];
    const finishText = () => {
      const texts = deltas.map(({ details }) => details.content as string);
      for (const [index, { content, trace }] of redactPieces(this.redactor, context, texts).entries()) {
        const delta = deltas[index] as AgentEvent;
        contents.set(delta, content);
        recent.push({ id: delta.id, text: ownTail(trace) });
      }
      [context, deltas] = ['', []];
    };
    for (const event of events) {
      if (isDelta(event)) deltas.push(event);
      else {
        finishText();
        recent.push({ id: event.id, text: null });
      }
    }
    finishText();
    return { ...memory, recent: recent.concat(later) };
  }
}
