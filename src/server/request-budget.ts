import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Budget } from '../core/budget.js';
import { type Claim, cancelled } from '../core/claim.js';
import { peerOf } from './backlog.js';

const claims = new WeakMap<IncomingMessage, Claim>();

/** What a request holds of the budget, for its body and its answer together. */
export function claimOf(request: IncomingMessage): Claim {
  return claims.get(request) as Claim;
}

/** Runs a route with a claim that lasts until the route has returned and its answer has drained, whichever is later. */
export async function withinBudget(
  budget: Budget,
  response: ServerResponse,
  route: () => unknown,
): Promise<void> {
  // A pipelined request waits for the answer before it, which also keeps one connection's writes in order.
  if (!response.socket) await once(response, 'socket');
  const { req: request } = response;
  const claim = budget.claim();
  claims.set(request, claim);
  let open = !request.socket.destroyed;
  let returned = false;
  response.once('close', () => {
    open = false;
    if (returned) claim.release();
    else claim.cancel();
  });
  try {
    await route();
  } finally {
    returned = true;
    const unsent = open ? response.writableLength : 0;
    if (unsent === 0) claim.release();
    else {
      claim.resize(unsent);
      claim.waitFor(peerOf(request.socket));
    }
  }
}

/** Writes a part of an answer, and resolves when the client has room for more. It rejects if the client has left. */
export async function writeAtPace(response: ServerResponse, part: string | Buffer): Promise<void> {
  if (response.destroyed) throw cancelled();
  if (response.write(part)) return;
  const claim = claimOf(response.req);
  claim.waitFor(peerOf(response.req.socket));
  await new Promise<void>((resolve) => {
    const done = () => {
      response.off('drain', done).off('close', done);
      resolve();
    };
    response.on('drain', done).on('close', done);
  });
  claim.waitFor(null);
}
