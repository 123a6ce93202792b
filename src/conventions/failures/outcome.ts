import { CANCELS, FAILURE, PAUSES } from '../facts.js';
import { type Outcome, outcomeOfText } from './control-flow.js';
import { readable } from './readable.js';

export { CANCELLED, type Outcome, PAUSED } from './control-flow.js';

export const OUTCOME_FLAGS = { failed: FAILURE, paused: PAUSES, cancelled: CANCELS };

/** What an exception means for its span: a failure, a pause, a cancellation, or null for nothing. */
export function outcomeOfException(type: string | undefined, message: string | null): Outcome | null {
  return outcomeOfText(type, message, readable(message ?? ''));
}
