import { type IncomingMessage, type Server, type ServerResponse, STATUS_CODES } from 'node:http';
import { badInput, EventailError, quote } from '../core/errors.js';
import type { Permission } from '../core/permissions.js';
import type { Store } from '../store/store.js';
import type { Access } from './access/access.js';
import { expose } from './graphql/format-error.js';
import type { RequestHandler, UpgradeHandler } from './handlers.js';
import { STATUS, sendError } from './http.js';
import type { Logger } from './logger.js';
import { withinBudget } from './request-budget.js';
import type { Routes } from './routes/route.js';
import type { WebSockets } from './websocket/websockets.js';

interface Parts {
  routes: Routes;
  webSockets: WebSockets;
  access: Access;
  store: Store;
  logger: Logger;
}

const shuttingDown = () => new EventailError('STORE_UNAVAILABLE', 'The server is shutting down.');

/** What a request asks for. Express takes the path that a handler is mounted at out of `url`. */
function targetOf(request: IncomingMessage & { originalUrl?: string }): string {
  return request.originalUrl ?? request.url ?? '/';
}

/** Answers a method that a path does not take, or a browser's preflight. */
function sendMethods(request: IncomingMessage, response: ServerResponse, allowed: string): void {
  response.setHeader('allow', allowed);
  if (request.method !== 'OPTIONS') {
    sendError(response, badInput(`This path takes ${allowed}.`), 405);
    return;
  }
  response.writeHead(204, {
    'access-control-allow-methods': allowed,
    'access-control-allow-headers': request.headers['access-control-request-headers'] ?? '',
    'access-control-max-age': '600',
  });
  response.end();
}

/** Where HTTP requests and websocket upgrades come in. It guards and routes those below the base path. */
export class Listeners {
  readonly #responses = new Set<ServerResponse>();
  #isClosing = false;

  constructor(
    private readonly basePath: string,
    private readonly parts: Parts,
  ) {}

  /** How many requests have yet to be answered in full. */
  get unanswered(): number {
    return this.#responses.size;
  }

  readonly handleRequest: RequestHandler = (request, response, next) => {
    const url = this.#urlOf(request);
    // Without a base path, the app's own paths lie between Eventail's.
    if (next && !(url && (this.basePath || this.#methodsAt(url)))) return next();
    this.#answer(request, response, url).catch((error) => {
      const exposed = expose(error, this.parts.logger);
      // Once an answer has begun, only cutting it off tells the client that it is not whole.
      if (response.headersSent) response.destroy();
      else sendError(response, exposed);
    });
  };

  /** The token comes later, in the connection parameters. */
  readonly handleUpgrade: UpgradeHandler = (request, socket, head) => {
    const { access, webSockets, logger } = this.parts;
    const isOurs = this.#urlOf(request)?.pathname === '/graphql';
    const { server } = socket as { server?: Server };
    if (!isOurs && server && server.listenerCount('upgrade') > 1) return;
    socket.on('error', () => socket.destroy());
    try {
      access.checkSource(request);
      if (!isOurs) throw badInput(`The websocket is at ${this.basePath}/graphql.`);
      if (this.#isClosing) throw shuttingDown();
      webSockets.upgrade(request, socket, head);
    } catch (error) {
      const { code, message } = expose(error, logger);
      const head = `HTTP/1.1 ${STATUS[code]} ${STATUS_CODES[STATUS[code]]}\r\nConnection: close\r\nContent-Type: text/plain`;
      socket.end(`${head}\r\n\r\n${message}\n`, () => socket.destroy());
    }
  };

  /** Refuses new requests and websockets from now on, so that their clients go elsewhere. */
  beginClosing(): void {
    this.#isClosing = true;
  }

  /** Cuts off the answers that are still under way. */
  close(): void {
    for (const response of this.#responses) response.destroy();
  }

  /** The request's URL without the base path, or null if it lies outside that. */
  #urlOf(request: IncomingMessage): URL | null {
    const target = targetOf(request);
    const rest = target.slice(this.basePath.length);
    const isBelow = target.startsWith(this.basePath) && /^(?:$|[/?])/.test(rest);
    return isBelow ? new URL(`http://eventail${rest}`) : null;
  }

  #methodsAt({ pathname }: URL): Routes[string] | undefined {
    const { routes } = this.parts;
    return routes[pathname] ?? routes[pathname.replace(/(?<=^\/[^/]+\/).*/, '*')];
  }

  async #answer(request: IncomingMessage, response: ServerResponse, url: URL | null): Promise<unknown> {
    const { basePath } = this;
    const { access, store, logger } = this.parts;
    response.setHeader('x-content-type-options', 'nosniff');
    access.checkSource(request);
    const { origin } = request.headers;
    if (origin) response.setHeader('access-control-allow-origin', origin).setHeader('vary', 'Origin');
    if (access.allowsCredentials(request)) response.setHeader('access-control-allow-credentials', 'true');
    // A shared cache would keep an answer to a request with a cookie, unlike one with a token.
    if (request.headers.cookie) response.setHeader('cache-control', 'private');
    if (this.#isClosing) {
      response.setHeader('connection', 'close');
      throw shuttingDown();
    }
    const [path = ''] = targetOf(request).split('?', 1);
    if (!path.startsWith('/')) throw badInput('The request must name a path.');
    // The viewer finds its files and the API relative to its own address.
    if (path === basePath) return response.writeHead(308, { location: `${basePath}/${url?.search}` }).end();
    const methods = url && this.#methodsAt(url);
    if (!url || !methods) return sendError(response, badInput(`There is nothing at ${quote(path)}.`), 404);
    const route =
      methods[request.method === 'HEAD' && url.pathname !== '/graphql' ? 'GET' : (request.method ?? '')];
    if (!route) return sendMethods(request, response, Object.keys(methods).join(', '));
    const authorize = (needed: Permission) => access.authorize(request, response, needed);
    // An `EventSource` cannot set headers.
    const inUrl =
      request.headers.accept?.includes('text/event-stream') && url.searchParams.get('access_token');
    const identify = () => access.identify(request, response, { inUrl: inUrl || undefined });
    const exchange = { request, response, url, basePath, store, logger, authorize, identify };
    return withinBudget(store.budget, response, () => {
      if (!response.destroyed)
        this.#responses.add(response.once('close', () => this.#responses.delete(response)));
      return route(exchange);
    });
  }
}
