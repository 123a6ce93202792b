import { type Middleware, runMiddleware } from '../bus/middleware.js';
import { EventailError } from '../core/errors.js';
import type { Pacer } from '../core/pacer.js';
import type { AgentEvent } from '../events/event.js';
import { revalidateEvent } from '../events/validate.js';
import { type AdmissionContext, type Admitted, type Item, mapAdmitted } from './admission.js';
import { accepted, rejected } from './outcome.js';

async function screen(
  item: Admitted,
  layers: readonly Middleware[],
  context: AdmissionContext,
): Promise<Item> {
  let passed: AgentEvent | undefined;
  try {
    const keep = (event: AgentEvent) => {
      passed = revalidateEvent(event, context.limits, context.ownTypes);
    };
    await runMiddleware(layers, item.event, keep, context.onMiddlewareError);
    return passed ? { ...item, event: passed } : accepted('DROPPED', null);
  } catch (error) {
    if (error instanceof EventailError) return rejected(error);
    context.onMiddlewareError(error);
    return rejected(new EventailError('INTERNAL_SERVER_ERROR', 'A middleware failed on this event.'));
  }
}

/**
 * Runs a request's events through the middleware, in order, and replaces each by what became of it.
 * @param onHeld Called if a middleware keeps an event beyond the present turn of the event loop.
 */
export async function screenAll(
  items: Item[],
  context: AdmissionContext,
  pacer: Pacer,
  onHeld: () => void,
): Promise<void> {
  const { middleware, limits } = context;
  const [innermost] = middleware;
  const layers = innermost?.processRequest ? middleware.slice(1) : middleware;
  for (const [index, item] of items.entries()) {
    if ('status' in item || layers.length === 0) continue;
    const paused = pacer.pause();
    if (paused) await paused;
    const held = setImmediate(onHeld);
    items[index] = await screen(item, layers, context);
    clearImmediate(held);
  }
  const changed = await innermost?.processRequest?.(
    items.flatMap((item) => ('status' in item ? [] : item.event)),
  );
  if (!changed) return;
  let next = 0;
  // Own types are not checked again: an event that redaction has made unfit is kept, and reads as a `CustomEvent`.
  await mapAdmitted(items, pacer, (item) => ({
    ...item,
    event: revalidateEvent(changed[next++] as AgentEvent, limits),
  }));
}
