import type { ErrorCode } from '../core/errors.js';
import type { PublishStatus } from '../store/outcome.js';

/** What became of one published event. */
export interface PublishResult {
  status: PublishStatus;
  /** These two are null when it was dropped or rejected. */
  id: string | null;
  cursor: string | null;
  /** These two are null unless it was rejected. */
  code: ErrorCode | null;
  reason: string | null;
  /** The name of the limit that rejected it, if one did. */
  limit: string | null;
}
