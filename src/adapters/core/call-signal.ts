import type { Span } from './span.js';

/** Node may collect a timeout's signal that only `AbortSignal.any` refers to, and the time then never runs out. */
const sources = new WeakMap<AbortSignal, AbortSignal>();

/** A signal that is aborted when the caller's is, if there is one, or `own`. */
export function eitherOf(given: AbortSignal | null | undefined, own: AbortSignal): AbortSignal {
  if (!given) return own;
  const either = AbortSignal.any([given, own]);
  sources.set(either, given);
  return either;
}

/**
 * The signal to give a framework's call in place of its caller's. It is also aborted when the call's run is stopped.
 * A framework wants it before it reports the call, so it learns its run later, in `follow`.
 */
export class CallSignal {
  readonly signal: AbortSignal;
  readonly #stop = new AbortController();

  constructor(given?: AbortSignal | null) {
    this.signal = eitherOf(given, this.#stop.signal);
  }

  /** A stop that comes after the span's end aborts nothing. */
  follow(span: Span): this {
    span.onEnd(span.control.follow(this.#stop));
    return this;
  }
}
