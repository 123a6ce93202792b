import type { AgentEvent } from '../events/event.js';

/** Passes an event inwards. It never throws, and returns a promise if something further in is asynchronous or fails. */
export type Next = (event: AgentEvent) => void | Promise<void>;

export interface Middleware {
  /** Call `next` once, with this event or a changed one, before returning or resolving. Not calling it drops the event. */
  process(event: AgentEvent, next: Next): unknown;
  /**
   * If the innermost middleware has this, a server calls it in place of `process`, with all the events of a
   * request that passed the others. It returns one event for each. If it rejects, the whole request fails.
   */
  processRequest?(events: readonly AgentEvent[]): Promise<AgentEvent[]>;
}

/** The event has been answered for by then, so this can only be reported. */
export class LateNextError extends Error {
  override readonly name = 'LateNextError';

  constructor() {
    super(
      'A middleware called next() after it had finished. Return or await the promise that leads to the call.',
    );
  }
}

export function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as PromiseLike<unknown> | undefined)?.then === 'function';
}

/** Runs an event through `layers`, last first, and into `end`. It stays synchronous if they all are. */
export function runMiddleware(
  layers: readonly Middleware[],
  event: AgentEvent,
  end: Next,
  onLate: (error: LateNextError) => void,
  index = layers.length - 1,
): void | Promise<void> {
  const layer = layers[index];
  if (!layer) return end(event);
  let [called, finished] = [false, false];
  let inner: void | Promise<void>;
  // This may be called from a timer or a callback, where throwing would end the process.
  const next: Next = (passed) => {
    if (finished) return onLate(new LateNextError());
    try {
      if (called) throw new Error('A middleware must call next() at most once.');
      called = true;
      inner = runMiddleware(layers, passed, end, onLate, index - 1);
    } catch (error) {
      inner = Promise.reject(error);
    }
    // The layer may not wait for this; its failure is picked up below, and must not go unhandled meanwhile.
    inner?.catch(() => {});
    return inner;
  };
  const finish = () => {
    finished = true;
    return inner;
  };
  const outer = layer.process(event, next);
  return isThenable(outer) ? Promise.resolve(outer).then(finish) : finish();
}
