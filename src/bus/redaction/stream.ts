import type { Envelope } from '../../events/event.js';

export const DELTA_TYPES = ['text_delta', 'reasoning_delta', 'input_delta', 'ui_text'];

/** Deltas that name no parent are one text only until one of these events of their agent. */
export const BREAK_TYPES = ['agent_start', 'turn_start', 'model_request', 'stream_start'];

/** The deltas that join into one text have all this in common. */
export type Stream = Pick<Envelope, 'type' | 'runId' | 'agentName' | 'parentEventId'>;

export function streamKey({ type, runId, agentName, parentEventId }: Stream): string {
  return JSON.stringify([type, runId, agentName, parentEventId]);
}

/** The streams that an event adds to or breaks off. */
export function streamsOf(event: Stream): Stream[] {
  if (DELTA_TYPES.includes(event.type)) return [event];
  if (!BREAK_TYPES.includes(event.type)) return [];
  const { runId, agentName } = event;
  return DELTA_TYPES.map((type) => ({ type, runId, agentName, parentEventId: null }));
}

/** An event of a stream. `text` is null for one that breaks the stream off. */
export interface Piece {
  id: string;
  text: string | null;
}

/** What a store knows of streams, including what other servers and earlier runs of this one stored. */
export interface StreamHistory {
  /** Resolves once all that has been committed can be read. */
  catchUp(): Promise<void>;
  /** Which of these ids are stored. */
  stored(ids: readonly string[]): Promise<Set<string>>;
  /**
   * A stream's last pieces after a position of the log, oldest first, and the position that they reach.
   * Earlier ones may be left out once there are `length` characters.
   */
  tail(stream: Stream, after: number, length: number): Promise<{ pieces: Piece[]; through: number }>;
}
