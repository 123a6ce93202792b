import { factsOf } from '../../src/conventions/index.js';
import { DEFAULT_LIMITS as limits } from '../../src/core/limits.js';
import { now } from '../../src/core/time.js';
import { validateEvent } from '../../src/events/validate.js';

/** Adds an event to a read model, with no store around it. */
export function addEvent(model, input) {
  const event = validateEvent(input, { limits });
  model.add({
    ...event,
    ...factsOf(event),
    position: model.head + 1,
    receivedAt: now(),
    bodyBytes: 0,
    clockZero: null,
  });
}
