import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Budget } from '../core/budget.js';
import { cancelled, type Reservation } from '../core/reservation.js';
import { peerOf } from './backlog.js';

const reservations = new WeakMap<IncomingMessage, Reservation>();

/** What a request holds of the budget, for its body and its answer together. */
export function reservationOf(request: IncomingMessage): Reservation {
  return reservations.get(request) as Reservation;
}

/** Runs a route with a reservation that lasts until the route has returned and its answer has drained, whichever is later. */
export async function withinBudget(
  budget: Budget,
  response: ServerResponse,
  route: () => unknown,
): Promise<void> {
  // A pipelined request waits for the answer before it, which also keeps one connection's writes in order.
  if (!response.socket) await once(response, 'socket');
  const { req: request } = response;
  const reservation = budget.reservation();
  reservations.set(request, reservation);
  let open = !request.socket.destroyed;
  let returned = false;
  response.once('close', () => {
    open = false;
    if (returned) reservation.release();
    else reservation.cancel();
  });
  try {
    await route();
  } finally {
    returned = true;
    const unsent = open ? response.writableLength : 0;
    if (unsent === 0) reservation.release();
    else {
      reservation.resize(unsent);
      reservation.waitFor(peerOf(request.socket));
    }
  }
}

/** Writes a part of an answer, and resolves when the client has room for more. It rejects if the client has left. */
export async function writeAtPace(response: ServerResponse, part: string | Buffer): Promise<void> {
  if (response.destroyed) throw cancelled();
  if (response.write(part)) return;
  const reservation = reservationOf(response.req);
  reservation.waitFor(peerOf(response.req.socket));
  await new Promise<void>((resolve) => {
    const done = () => {
      response.off('drain', done).off('close', done);
      resolve();
    };
    response.on('drain', done).on('close', done);
  });
  reservation.waitFor(null);
}
