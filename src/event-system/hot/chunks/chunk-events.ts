import type { Key } from '../../columns/order.js';
import type { BodyRef } from '../../header.js';
import type { Meter, Task } from '../../task.js';
import type { Audience } from '../visibility/audience.js';

export type ChunkEvent = BodyRef & Key;

export interface ChunkEventsWanted {
  /** Default: all. */
  type?: 'text_delta' | 'reasoning_delta' | 'step';
  /** Only those whose text this sees. */
  audience?: Audience | undefined;
  meter?: Meter | undefined;
}

/**
 * Fetches the events in a span that have left memory, in no order; null if none have. The span's run must be up to
 * date. The chunks are chosen at once, so their events complete those that the tables have now.
 */
export type ChunkEvents = (span: number, wanted: ChunkEventsWanted) => Task<ChunkEvent[]> | null;
