import { isObject, type JsonObject } from '../core/json.js';
import type { Body } from '../events/event.js';
import { shortHash } from './failures/cause.js';
import { PRODUCERS } from './producers/index.js';
import { type Producer, TRACE_KINDS } from './producers/producer.js';

/** The conventions of the stored spans that are in memory, by their `metadata.otel`. */
const applied = new WeakMap<object, OwnConventions>();

/** The conventions that a span is to be read by; undefined for the built-in ones alone. */
export function conventionsOf(otel: JsonObject): OwnConventions | undefined {
  return applied.get(otel);
}

function asSource(_key: string, value: unknown): unknown {
  return typeof value === 'function' || value instanceof RegExp ? String(value) : value;
}

/** Told that a function of a user's producer has thrown. `place` is its path in the option. */
export type ConventionFailure = (error: unknown, place: string) => void;

/**
 * A copy whose functions do not throw, since one odd span must not keep its batch from being stored, or a store from
 * opening. A function that fails gives no answer. If that is `isInternal`, the span counts as internal.
 */
function guarded(given: unknown, place: string, onFailure: ConventionFailure): unknown {
  if (Array.isArray(given)) return given.map((each, at) => guarded(each, `${place}[${at}]`, onFailure));
  if (typeof given === 'function') {
    let isReported = false;
    return (...values: unknown[]) => {
      try {
        return given(...values);
      } catch (error) {
        if (!isReported) onFailure(error, place);
        isReported = true;
        return place.endsWith('.isInternal') || undefined;
      }
    };
  }
  if (typeof given !== 'object' || given === null || given instanceof RegExp) return given;
  const entries = Object.entries(given).map(([key, each]) => [
    key,
    guarded(each, `${place}.${key}`, onFailure),
  ]);
  return Object.fromEntries(entries);
}

/** A word that is no kind is no answer. */
function withKnownKinds(producer: Producer): Producer {
  const { kind } = producer;
  if (!kind) return producer;
  return { ...producer, kind: (span) => [kind(span)].find((word) => word && TRACE_KINDS.includes(word)) };
}

/** A user's own producers, which are asked before the built-in ones. Each project of a server may have others. */
export class OwnConventions {
  /** A hash of their source text. What was derived under another is derived anew. */
  readonly id: number;
  readonly producers: Producer[];

  constructor(own: readonly Producer[], onFailure: ConventionFailure = () => {}) {
    this.id = shortHash(JSON.stringify(own, asSource));
    this.producers = [
      ...(guarded(own, 'conventions', onFailure) as Producer[]).map(withKnownKinds),
      ...PRODUCERS,
    ];
  }

  /**
   * Has a body read by these conventions from now on. A store calls this on each body that it takes in or
   * decodes, so the many readers of bodies need not know whose they are.
   */
  applyTo({ metadata: { otel } }: Body): void {
    if (isObject(otel)) applied.set(otel, this);
  }
}
