import { IncomingMessage, type RequestListener, type Server, STATUS_CODES } from 'node:http';
import type { Duplex } from 'node:stream';
import { badInput, quote } from '../core/errors.js';
import type { Store } from '../store/store.js';
import { type Access, type Role, requireWrite } from './access/access.js';
import { expose } from './graphql/format-error.js';
import { STATUS, sendError } from './http.js';
import type { Logger } from './logger.js';
import { withinBudget } from './request-budget.js';
import type { Routes } from './routes/route.js';
import type { WebSockets } from './websocket/websockets.js';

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

function urlOf({ url = '/' }: IncomingMessage): URL {
  if (url.startsWith('/')) return new URL(`http://eventail${url}`);
  throw badInput('The request must name a path.');
}

/** Guards, routes and answers HTTP requests. */
export function requestListener(
  routes: Routes,
  access: Access,
  store: Store,
  logger: Logger,
): RequestListener {
  return async function (this: Server, request, response) {
    try {
      // A shutdown spares a connection that is busy just then, and its client could go on using it to the end.
      if (!this.listening) response.setHeader('connection', 'close');
      response.setHeader('x-content-type-options', 'nosniff');
      access.checkSource(request);
      const { origin } = request.headers;
      if (origin) response.setHeader('access-control-allow-origin', origin).setHeader('vary', 'Origin');
      const url = urlOf(request);
      const methods = routes[url.pathname] ?? routes[url.pathname.replace(/(?<=^\/[^/]+\/).*/, '*')];
      if (!methods) return sendError(response, badInput(`There is nothing at ${quote(url.pathname)}.`), 404);
      const route =
        methods[request.method === 'HEAD' && url.pathname !== '/graphql' ? 'GET' : (request.method ?? '')];
      const authorize = (needed: Role) => {
        const role = access.roleOf(request.headers.authorization);
        if (needed === 'write') requireWrite(role);
        return role;
      };
      // An `EventSource` cannot set headers.
      const inUrl =
        request.headers.accept?.includes('text/event-stream') && url.searchParams.get('access_token');
      const identify = () => access.identify(request.headers.authorization, inUrl || undefined);
      const exchange = { request, response, url, store, logger, authorize, identify };
      if (route) return await withinBudget(store.budget, response, () => route(exchange));
      const allowed = Object.keys(methods).join(', ');
      response.setHeader('allow', allowed);
      if (request.method !== 'OPTIONS')
        return sendError(response, badInput(`This path takes ${allowed}.`), 405);
      response.writeHead(204, {
        'access-control-allow-methods': allowed,
        'access-control-allow-headers': request.headers['access-control-request-headers'] ?? '',
        'access-control-max-age': '600',
      });
      response.end();
    } catch (error) {
      const exposed = expose(error, logger);
      // Once an answer has begun, only cutting it off tells the client that it is not whole.
      if (response.headersSent) response.destroy();
      else sendError(response, exposed);
    }
  };
}

/** Guards websocket upgrades. The token comes later, in the connection parameters. */
export function upgradeListener(webSockets: WebSockets, access: Access, logger: Logger) {
  return (request: IncomingMessage, socket: Duplex, head: Buffer) => {
    socket.on('error', () => socket.destroy());
    try {
      access.checkSource(request);
      if (urlOf(request).pathname !== '/graphql') throw badInput('The websocket is at /graphql.');
      webSockets.upgrade(request, socket, head);
    } catch (error) {
      const { code, message } = expose(error, logger);
      const head = `HTTP/1.1 ${STATUS[code]} ${STATUS_CODES[STATUS[code]]}\r\nConnection: close\r\nContent-Type: text/plain`;
      socket.end(`${head}\r\n\r\n${message}\n`, () => socket.destroy());
    }
  };
}
