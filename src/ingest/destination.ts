import type { OwnConventions } from '../conventions/index.js';
import type { ErrorCode } from '../core/errors.js';
import type { Limits } from '../core/limits.js';
import type { Pacer } from '../core/pacer.js';
import type { Body, Envelope } from '../events/event.js';
import type { RawEvent } from './raw-event.js';

export interface StoredEvent extends Envelope {
  position: number;
  bodyBytes: number;
}

/** What became of one published event. */
export interface Published {
  status: 'STORED' | 'DUPLICATE' | 'DROPPED' | 'REJECTED';
  code: ErrorCode | null;
  reason: string | null;
}

/** The store, as the readers of traces and streams need it: what they add depends on what it holds. */
export interface Destination {
  limits: Limits;
  conventions?: OwnConventions | undefined;
  /** Paces the request that it serves. */
  pacer: Pacer;
  /** Waits until all that any server has acknowledged can be found. */
  catchUp(): Promise<void>;
  /** The stored events among these ids. */
  find(ids: readonly string[]): Promise<Map<string, StoredEvent>>;
  /** A page of a run's events in log order: the first after a position, or else the last, newest first. */
  eventsOf(runId: string, limit: number, after?: number): Promise<StoredEvent[]>;
  /** Reads bodies a few at a time. An event that has been erased meanwhile is left out. */
  withBodies(events: readonly StoredEvent[]): AsyncIterable<StoredEvent & Body>;
  /** One commit. An event that directly follows its parent is refused too if the parent's id conflicts. */
  publish(events: readonly RawEvent[]): Promise<Published[]>;
}
