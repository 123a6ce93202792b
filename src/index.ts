export type { WebhookMessage } from './alerts/message.js';
export { EventBus, type EventBusOptions, type Handler } from './bus/event-bus.js';
export { FilterMiddleware } from './bus/filter-middleware.js';
export { LoggingMiddleware } from './bus/logging-middleware.js';
export type { Middleware, Next } from './bus/middleware.js';
export { RedactionMiddleware, type RedactionOptions } from './bus/redaction-middleware.js';
export type { Convention } from './conventions/index.js';
export { type ErrorCode, EventailError } from './core/errors.js';
export type { JsonObject, JsonValue } from './core/json.js';
export { DEFAULT_LIMITS, type Limits } from './core/limits.js';
export type { Permission } from './core/permissions.js';
export type { SpanFilter } from './event-system/index.js';
export { type EventQuery, EventSystem, type EventSystemOptions } from './event-system/index.js';
export { CATALOG, type EventType } from './events/catalog.js';
export type {
  AgentEvent,
  EventInput,
  EventSchemas,
  Payload,
  TypedEvent,
} from './events/event.js';
export { formatEvent } from './events/format.js';
export type { BuiltInTypes, Extend } from './schema/extension.js';
export type { Authenticate, Identity } from './server/access/sign-in.js';
export type { ConsumerOptions, RuleOptions, WebhookOptions } from './server/alert-options.js';
export {
  createEventail,
  type Eventail,
  type EventailProject,
  type PublishResult,
} from './server/eventail.js';
export { ServerRequest } from './server/handlers.js';
export type { EventailOptions, ServerOptions } from './server/options.js';
export type { ProjectOptions } from './server/project-options.js';
export { createServer, type EventailServer } from './server/server.js';
