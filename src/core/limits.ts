import { type ErrorCode, EventailError } from './errors.js';
import { nodeProcess } from './node-process.js';

const MiB = 1024 * 1024;
/** Adapters load this file in Edge runtimes too, which tell no heap size. */
const HEAP_BYTES =
  nodeProcess()?.getBuiltinModule('node:v8').getHeapStatistics().heap_size_limit ?? 128 * MiB;

export interface Limits {
  /** Bytes of one event's `details` and `metadata`, as JSON. */
  eventBytes: number;
  /** Bytes of one request or websocket frame, also once unzipped. */
  requestBytes: number;
  /** Bytes of one OTLP request, also once unzipped. Exporters drop a batch that is refused for its size. */
  otlpBytes: number;
  /** Events in one request. */
  batchEvents: number;
  /** Levels of nesting in `details` or `metadata`. */
  jsonDepth: number;
  /** Objects and arrays in one piece of JSON. Each takes far more memory than its two characters. */
  jsonContainers: number;
  /** Values in one request. Each takes far more memory than its few characters. */
  jsonValues: number;
  /** Characters in an event's type, agent name or one of its ids. */
  nameLength: number;
  /** Items in one page. */
  pageSize: number;
  /** Lexical tokens in one GraphQL document. */
  queryTokens: number;
  /** Levels of nested fields in one operation. */
  queryDepth: number;
  /** Fields that one operation, or one delivery of a subscription, may resolve. */
  queryCost: number;
  /** Bytes of event bodies that one operation, or one delivery, may read into its answer. */
  responseBytes: number;
  /** Operations in flight on one websocket. */
  socketSubscriptions: number;
  /** Subscriptions on one server, over all transports. */
  subscriptions: number;
  /** Memory that open subscriptions keep for their documents and variables. Large ones may use half. */
  subscriptionBytes: number;
  /** Unsent bytes at which a websocket leaves the live stream and continues from its cursor. */
  socketBufferBytes: number;
  /** Bytes of the in-memory index, buffers included. Past it, writes are refused. */
  indexBytes: number;
  /** Bytes held for all requests, answers and deliveries together. Past it, work waits or is told to try again. */
  inFlightBytes: number;
  /** Bytes of event bodies kept in memory. */
  bodyCacheBytes: number;
  /** Operations that one scoped token may begin in a second, after a burst of five times as many. */
  tokenRate: number;
  /** Subscriptions of one scoped token, and also its websockets. */
  tokenSubscriptions: number;
  /** In place of `queryCost`, for a scoped token. */
  tokenQueryCost: number;
  /** Bytes of one answer to a scoped token, and of all its answers that are not yet sent. */
  tokenBytes: number;
  /** Milliseconds without a renewal or an event after which a run that is held under a lease is abandoned. */
  leaseMs: number;
  /** Milliseconds for which a consumer stays with a holder that has fallen silent, before another may take over. */
  consumerLeaseMs: number;
}

export const DEFAULT_LIMITS: Readonly<Limits> = {
  eventBytes: 8 * MiB,
  requestBytes: 32 * MiB,
  otlpBytes: 64 * MiB,
  batchEvents: 10_000,
  jsonDepth: 128,
  jsonContainers: 1_000_000,
  jsonValues: Math.floor(HEAP_BYTES / 200),
  nameLength: 1024,
  pageSize: 1000,
  queryTokens: 10_000,
  queryDepth: 20,
  queryCost: 500_000,
  responseBytes: 128 * MiB,
  socketSubscriptions: 200,
  subscriptions: 50_000,
  subscriptionBytes: Math.floor(HEAP_BYTES / 4),
  socketBufferBytes: MiB,
  // Most of the index lies outside the heap, so a full index leaves the heap room for requests.
  indexBytes: Math.floor(HEAP_BYTES * 0.75),
  inFlightBytes: Math.floor(HEAP_BYTES / 4),
  bodyCacheBytes: 64 * MiB,
  tokenRate: 20,
  tokenSubscriptions: 50,
  tokenQueryCost: 100_000,
  tokenBytes: 16 * MiB,
  leaseMs: 20_000,
  consumerLeaseMs: 10_000,
};

/** The error for something past a limit. `problem` is a sentence without its full stop. */
export function limitExceeded(limits: Limits, name: keyof Limits, problem: string): EventailError {
  return limitError('LIMIT_EXCEEDED', limits, name, problem);
}

/** The error for a limit that others have used up, so that the same request may succeed later. */
export function limitReached(limits: Limits, name: keyof Limits, problem: string): EventailError {
  return limitError('STORE_UNAVAILABLE', limits, name, problem);
}

function limitError(code: ErrorCode, limits: Limits, limit: keyof Limits, problem: string): EventailError {
  return new EventailError(code, `${problem}: the limit "${limit}" is ${limits[limit]}.`, { limit });
}
