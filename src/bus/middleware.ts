import type { AgentEvent } from '../events/event.js';

/** Passes an event inwards. It returns a promise only if something further in is asynchronous. */
export type Next = (event: AgentEvent) => void | Promise<void>;

export interface Middleware {
  /** Call `next` once, with this event or a changed one, before returning or resolving. Not calling it drops the event. */
  process(event: AgentEvent, next: Next): unknown;
}

/** Runs an event through `layers`, last first, and into `end`. It stays synchronous if they all are. */
export function runMiddleware(
  layers: readonly Middleware[],
  event: AgentEvent,
  end: Next,
  index = layers.length - 1,
): void | Promise<void> {
  const layer = layers[index];
  if (!layer) return end(event);
  let open = true;
  let inner: void | Promise<void>;
  const outer = layer.process(event, (passed) => {
    if (!open) throw new Error('A middleware must call next() at most once, and before it finishes.');
    open = false;
    inner = runMiddleware(layers, passed, end, index - 1);
    // The layer may not wait for this; its failure is picked up below, and must not go unhandled meanwhile.
    inner?.catch(() => {});
    return inner;
  });
  const finish = () => {
    open = false;
    return inner;
  };
  return outer instanceof Promise ? outer.then(finish) : finish();
}
