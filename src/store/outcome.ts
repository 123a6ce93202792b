import type { ErrorCode, EventailError } from '../core/errors.js';
import type { EventRecord } from '../event-system/index.js';

export type PublishStatus = 'STORED' | 'DUPLICATE' | 'DROPPED' | 'REJECTED';

/** What became of one submitted event. */
export interface Outcome {
  status: PublishStatus;
  /** Null when dropped or rejected. */
  event: EventRecord | null;
  code: ErrorCode | null;
  reason: string | null;
  /** The limit that rejected it, if one did. */
  limit: string | null;
}

export function accepted(status: Exclude<PublishStatus, 'REJECTED'>, event: EventRecord | null): Outcome {
  return { status, event, code: null, reason: null, limit: null };
}

export function rejected({ code, message, limit }: EventailError): Outcome {
  return { status: 'REJECTED', event: null, code, reason: message, limit: limit ?? null };
}

export interface OutcomeCounts {
  stored: number;
  duplicates: number;
  dropped: number;
  rejected: number;
}

const COUNTED_AS = {
  STORED: 'stored',
  DUPLICATE: 'duplicates',
  DROPPED: 'dropped',
  REJECTED: 'rejected',
} as const;

export function countOutcomes(outcomes: readonly Outcome[]): OutcomeCounts {
  const counts = { stored: 0, duplicates: 0, dropped: 0, rejected: 0 };
  for (const { status } of outcomes) counts[COUNTED_AS[status]]++;
  return counts;
}
