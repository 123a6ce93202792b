// What an app needs to mount the server. It is apart from the listeners, whose types would need those of `ws`.
import { IncomingMessage, type ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';

export type RequestHandler = (request: IncomingMessage, response: ServerResponse, next?: () => void) => void;
export type UpgradeHandler = (request: IncomingMessage, socket: Duplex, head: Buffer) => void;

/**
 * A request that counts as an upgrade only if it asks for a websocket. Java's HttpClient and `curl --http2`
 * offer HTTP/2 on every plain request, and Node would hand all those to the upgrade listener, unanswered.
 */
export class ServerRequest extends IncomingMessage {
  // Only declared, since Node's constructor sets `upgrade` before a subclass's fields exist.
  declare private offersUpgrade: boolean;

  get upgrade(): boolean {
    return (
      this.offersUpgrade && (this.method === 'CONNECT' || /^websocket$/i.test(this.headers.upgrade ?? ''))
    );
  }

  set upgrade(offered: boolean) {
    this.offersUpgrade = offered;
  }
}
