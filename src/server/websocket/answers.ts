import type { Reservation } from '../../core/reservation.js';
import { peerOf } from '../backlog.js';
import { chunksOf, type JsonText } from '../graphql/json-text.js';
import type { ClientSocket } from './client-socket.js';

/** Sends a query's or mutation's `next` message. Its reservation shrinks to the message, and this resolves when that has drained. */
export async function sendAnswer(
  client: ClientSocket,
  id: string,
  json: JsonText,
  reservation: Reservation,
): Promise<void> {
  const { webSocket, socket } = client;
  const opening = `{"id":${JSON.stringify(id)},"type":"next","payload":`;
  const last = typeof json === 'string' ? `${opening}${json}}` : '}';
  if (typeof json === 'string' && client.sendInBurst(last)) return;
  client.uncork();
  // All fragments are queued in one step, since no other message may come between them.
  if (typeof json !== 'string')
    for (const part of [opening, ...chunksOf(json)]) webSocket.send(part, { binary: false, fin: false });
  const drained = new Promise((resolve) => webSocket.send(last, resolve));
  if (socket.writableLength === 0) return;
  reservation.resize(
    typeof json === 'string' ? last.length : Math.min(reservation.bytes, socket.writableLength),
  );
  reservation.waitFor(peerOf(socket));
  await drained;
}
