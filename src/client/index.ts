export type { EventType } from '../events/catalog.js';
export type { EventInput } from '../events/event.js';
export { type Client, type ClientOptions, createClient } from './client.js';
export type { Document, OperationRequest } from './documents.js';
export { ClientError, type ClientErrorCode } from './errors.js';
export { forwardTo } from './forward.js';
export type { SubscriptionIterator } from './iterate.js';
export type { Observer, Subscription } from './observe.js';
export type { ConnectionState } from './subscriptions.js';
