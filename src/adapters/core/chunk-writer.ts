import { v7 as uuidv7 } from 'uuid';
import type { Chunk, ChunksDetails, TextDetails } from '../../events/chat.js';
import type { EventInput } from '../../events/event.js';

const JOIN_MS = 50;
const SLOW_JOIN_MS = 250;
/** Chunks share an event up to this size, so that none is lost to the size of its neighbours. */
const BATCH_CHARACTERS = 64 * 1024;

export interface Delta {
  /** The same for all deltas that make one text. */
  stream: string;
  /** The chunk's key that holds the text. */
  field: string;
  /** Whether it may wait longer to be joined, since nobody reads along. */
  slow?: boolean;
}

export interface ChatProtocol {
  name: string;
  /** Undefined for a chunk that is no piece of a text. */
  deltaOf(chunk: Chunk): Delta | undefined;
}

interface Text {
  parentEventId: string;
  details: TextDetails;
  slow: boolean;
}

/** Turns a chat's chunks into events, in order. The first go at once, and those that follow closely go together. */
export class ChunkWriter {
  /** For each stream of deltas, the event that opened it and its template as JSON. */
  readonly #streams = new Map<string, { id: string; template: string }>();
  // At most one of these two waits at a time.
  #chunks: Chunk[] = [];
  #text: Text | undefined;
  #characters = 0;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #sentAt = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly protocol: ChatProtocol,
    private readonly publish: (event: EventInput) => void,
  ) {}

  /** Throws if the chunk cannot be written as JSON. */
  write(given: Chunk): void {
    const json = JSON.stringify(given);
    // A copy, since its sender may go on to change it.
    const chunk: Chunk = JSON.parse(json);
    const delta = this.protocol.deltaOf(chunk);
    if (delta && typeof chunk[delta.field] === 'string') this.#addDelta(chunk, delta);
    else {
      if (this.#text || this.#characters + json.length > BATCH_CHARACTERS) this.#send();
      this.#chunks.push(chunk);
      this.#characters += json.length;
    }
    const joinMs = this.#text?.slow ? SLOW_JOIN_MS : JOIN_MS;
    this.#timer ??= setTimeout(() => this.flush(), Math.max(this.#sentAt + joinMs - performance.now(), 0));
  }

  /** Publishes what waits. */
  flush(): void {
    this.#send();
    this.#sentAt = performance.now();
  }

  #addDelta(whole: Chunk, { stream, field, slow = false }: Delta): void {
    const { [field]: content, ...rest } = whole;
    const chunk = rest as Chunk;
    const template = JSON.stringify(chunk);
    let opened = this.#streams.get(stream);
    if (!opened) {
      if (this.#text) this.#send();
      opened = { id: this.#sendChunks({ chunk, field }), template };
      this.#streams.set(stream, opened);
    }
    const isPlain = template === opened.template;
    const waiting = this.#text;
    if (isPlain && waiting?.parentEventId === opened.id && !waiting.details.chunk) {
      waiting.details.content += content;
      return;
    }
    this.#send();
    const details = { content: content as string, ...(!isPlain && { chunk }) };
    this.#text = { parentEventId: opened.id, details, slow };
  }

  #send(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (this.#chunks.length > 0) this.#sendChunks();
    if (!this.#text) return;
    const { parentEventId, details } = this.#text;
    this.#text = undefined;
    this.publish({ id: uuidv7(), type: 'ui_text', parentEventId, details: { ...details } });
  }

  #sendChunks(opens?: ChunksDetails['opens']): string {
    const id = uuidv7();
    const details = { protocol: this.protocol.name, chunks: this.#chunks, opens } satisfies ChunksDetails;
    this.#chunks = [];
    this.#characters = 0;
    this.publish({ id, type: 'ui_chunks', details });
    return id;
  }
}
