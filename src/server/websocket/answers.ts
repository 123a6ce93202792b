import type { Claim } from '../../core/claim.js';
import { peerOf } from '../backlog.js';
import { chunksOf, type JsonText } from '../graphql/json-text.js';
import type { ClientSocket } from './client-socket.js';

/** Sends a query's or mutation's `next` message. Its claim shrinks to the message, and this resolves when that has drained. */
export async function sendAnswer(
  client: ClientSocket,
  id: string,
  json: JsonText,
  claim: Claim,
): Promise<void> {
  const { webSocket, socket } = client;
  const opening = `{"id":${JSON.stringify(id)},"type":"next","payload":`;
  let last = '}';
  // All fragments are queued in one step, since no other message may come between them.
  if (typeof json === 'string') last = `${opening}${json}}`;
  else for (const part of [opening, ...chunksOf(json)]) webSocket.send(part, { binary: false, fin: false });
  const drained = new Promise((resolve) => webSocket.send(last, resolve));
  if (socket.writableLength === 0) return;
  claim.resize(typeof json === 'string' ? last.length : Math.min(claim.bytes, socket.writableLength));
  claim.waitFor(peerOf(socket));
  await drained;
}
