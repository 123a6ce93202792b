import { factsOf } from '../../src/conventions/index.js';
import { DEFAULT_LIMITS as limits } from '../../src/core/limits.js';
import { now } from '../../src/core/time.js';
import { validateEvent } from '../../src/events/validate.js';

/** Adds an event to the tables, with no store around it. */
export function addEvent(tables, input) {
  const event = validateEvent(input, { limits });
  tables.add({
    ...event,
    ...factsOf(event),
    position: tables.head + 1,
    receivedAt: now(),
    bodyBytes: 0,
    clockZero: null,
  });
}
