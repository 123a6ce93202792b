import type { IncomingMessage, RequestListener, Server, ServerResponse } from 'node:http';
import { skipTurn } from '../core/scheduler.js';

/** Other work waits for a burst of connections for this long, and then gets a whole turn. */
const BURST_MS = 20;
/** If that turn was longer, the rest of the burst gets as much time as it took, up to this many times `BURST_MS`. */
const MOST_STRETCH = 10;

/**
 * Node accepts one connection in each turn of the event loop. A busy server's turns take many milliseconds, so the last
 * of 300 new connections would wait for seconds. This keeps the turns short for as long as each brings a connection:
 * requests are held, and the scheduler's work waits. Returns the listener to use in the place of `handle`.
 */
export function acceptFirst(server: Server, handle: RequestListener, burstMs = BURST_MS): RequestListener {
  /** Set during a burst. */
  let held: [IncomingMessage, ServerResponse][] | undefined;
  let burstEnd = 0;
  let accepted = false;
  /** True for the turn after a burst that was cut short. */
  let resting = false;

  function release(): void {
    for (const [request, response] of held?.splice(0) ?? []) {
      request.socket.off('end', release);
      if (!request.destroyed) handle(request, response);
    }
  }

  function beginBurst(ms: number): void {
    held = [];
    burstEnd = performance.now() + ms;
    setImmediate(afterTurn);
  }

  function afterTurn(): void {
    const [hasMore, now] = [accepted, performance.now()];
    accepted = false;
    if (hasMore && now < burstEnd) {
      setImmediate(afterTurn);
      return;
    }
    release();
    held = undefined;
    resting = hasMore;
    if (resting) setImmediate(afterRest, now);
  }

  function afterRest(began: number): void {
    resting = false;
    if (accepted) beginBurst(Math.min(Math.max(performance.now() - began, burstMs), burstMs * MOST_STRETCH));
    accepted = false;
  }

  server.on('connection', () => {
    accepted = true;
    if (held) skipTurn();
    else if (!resting) beginBurst(burstMs);
  });

  return (request, response) => {
    if (!held) return handle(request, response);
    held.push([request, response]);
    // A client may send its request and hang up, and Node discards an unread body when the socket closes.
    if (!request.socket.listeners('end').includes(release)) request.socket.on('end', release);
  };
}
