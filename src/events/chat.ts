// A chat is stored beside its trace, as the app sent it to its user. These three types hold it, whatever the protocol.
// They are in no span's family and name no agent, so the trace reads the same with and without them.
import type { JsonObject, JsonValue } from '../core/json.js';

export const CHAT_TYPES = ['ui_turn', 'ui_chunks', 'ui_text'];

/** One item of a protocol's stream, such as an AI SDK `UIMessageChunk` or an AG-UI event. */
export type Chunk = { type: string } & Record<string, unknown>;

/** `ui_turn` begins a turn, or a further stage of one that had paused. */
export interface TurnDetails {
  protocol: string;
  /** What the user sent, in the protocol's own terms. */
  input: JsonValue;
}

/** A delta chunk without its text, and the key that the text belongs under. */
export interface DeltaTemplate {
  chunk: Chunk;
  field: string;
}

/** `ui_chunks` holds all chunks but deltas. */
export interface ChunksDetails {
  protocol: string;
  chunks: Chunk[];
  /** Begins a stream of deltas, which name this event as their parent. */
  opens?: DeltaTemplate;
}

/**
 * `ui_text` holds a delta. It has an event of its own so that redaction can search a stream as one text, and
 * leaves out what the template says so that it takes no more room than the trace's `text_delta`.
 */
export interface TextDetails {
  content: string;
  /** Only if it differs from the template's. */
  chunk?: Chunk;
}

/** What a reader of a chat takes from an event. */
export interface ChatEvent {
  id: string;
  type: string;
  runId: string | null;
  parentEventId: string | null;
  details: JsonObject;
  metadata: JsonObject;
}
