import type { JsonObject } from '../core/json.js';
import { spanRole } from '../events/roles.js';
import { ownTitle } from './own-events.js';

export { answerOf, readContent, type SpanContent, titleOf } from './content.js';
export { factsOf, failureOf, READING_VERSION } from './event-facts.js';
export * from './facts.js';
export { errorPattern } from './failures/error-pattern.js';
export { labelValue } from './labels.js';
export type { Message, Part, Role } from './messages/message.js';
export { namesTool } from './own-facts.js';
export { readTraceSpan, type TraceSpanEvents } from './traces/span-details.js';
export { SPAN_LOG } from './traces/traced-events.js';

export const oldTitleOf = (type: string, details: JsonObject) => ownTitle(type, spanRole(type), details);
