import { type IncomingMessage, type Server, type ServerResponse, STATUS_CODES } from 'node:http';
import type { Duplex } from 'node:stream';
import { badInput, EventailError, quote } from '../core/errors.js';
import { DEFAULT_PROJECT } from '../core/project-name.js';
import { exporterToken, tokenInUrl } from './access/credentials.js';
import type { Sources } from './access/sources.js';
import { expose } from './graphql/format-error.js';
import type { RequestHandler, UpgradeHandler } from './handlers.js';
import { STATUS, sendError } from './http.js';
import type { Logger } from './logger.js';
import { type Projects, unknownProject } from './projects.js';
import { withinBudget } from './request-budget.js';
import { Exchange, type Routes } from './routes/route.js';
import type { WebSockets } from './websocket/websockets.js';

interface Parts {
  routes: Routes;
  webSockets: WebSockets;
  sources: Sources;
  projects: Projects;
  logger: Logger;
}

/** What a request's path asks for, below the base path. */
interface Target {
  /** Its path is the part below `/p/NAME`, if it has that. */
  url: URL;
  /** That name. */
  inPath: string | undefined;
  /** The path that was left out of `url`. */
  basePath: string;
}

const PROJECT_PATH = /^\/p\/([^/?]+)/;

const shuttingDown = () => new EventailError('STORE_UNAVAILABLE', 'The server is shutting down.');

/** A request's path and query. Express takes the path that a handler is mounted at out of `url`. */
function askedOf(request: IncomingMessage & { originalUrl?: string }): string {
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

function refuseUpgrade(socket: Duplex, { code, message }: EventailError, status = STATUS[code]): void {
  const head = `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\nContent-Type: text/plain`;
  socket.end(`${head}\r\n\r\n${message}\n`, () => socket.destroy());
}

/** Where HTTP requests and websocket upgrades come in. It guards and routes those below the base path, each to its project. */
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
    const target = this.#targetOf(request);
    // Without a base path, the app's own paths lie between Eventail's.
    if (next && !(target && (this.basePath || (this.#isListed(target) && this.#methodsAt(target.url)))))
      return next();
    this.#answer(request, response, target).catch((error) => {
      const exposed = expose(error, this.parts.logger);
      // Once an answer has begun, only cutting it off tells the client that it is not whole.
      if (response.headersSent) response.destroy();
      else sendError(response, exposed);
    });
  };

  /** The token comes later, in the connection parameters. */
  readonly handleUpgrade: UpgradeHandler = (request, socket, head) => {
    const { sources, webSockets, logger } = this.parts;
    const target = this.#targetOf(request);
    const isListed = !target || this.#isListed(target);
    const isOurs = target?.url.pathname === '/graphql' && (isListed || this.basePath !== '');
    const { server } = socket as { server?: Server };
    if (!isOurs && server && server.listenerCount('upgrade') > 1) return;
    socket.on('error', () => socket.destroy());
    try {
      sources.check(request);
      if (!isListed) return refuseUpgrade(socket, unknownProject(target.inPath as string), 404);
      if (!isOurs) throw badInput(`The websocket is at ${this.basePath}/graphql.`);
      if (this.#isClosing) throw shuttingDown();
      webSockets.upgrade(request, socket, head, target.inPath);
    } catch (error) {
      refuseUpgrade(socket, expose(error, logger));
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

  /** Null if the request lies outside the base path. */
  #targetOf(request: IncomingMessage): Target | null {
    const asked = askedOf(request);
    const below = asked.slice(this.basePath.length);
    if (!asked.startsWith(this.basePath) || !/^(?:$|[/?])/.test(below)) return null;
    const [prefix = '', inPath] = PROJECT_PATH.exec(below) ?? [];
    return {
      url: new URL(`http://eventail${below.slice(prefix.length)}`),
      inPath,
      basePath: this.basePath + prefix,
    };
  }

  #isListed({ inPath }: Target): boolean {
    return inPath === undefined || this.parts.projects.has(inPath);
  }

  #methodsAt({ pathname }: URL): Routes[string] | undefined {
    const { routes } = this.parts;
    return routes[pathname] ?? routes[pathname.replace(/(?<=^\/[^/]+\/).*/, '*')];
  }

  async #answer(request: IncomingMessage, response: ServerResponse, target: Target | null): Promise<unknown> {
    const { sources, projects } = this.parts;
    response.setHeader('x-content-type-options', 'nosniff');
    sources.check(request);
    const { origin } = request.headers;
    if (origin) response.setHeader('access-control-allow-origin', origin).setHeader('vary', 'Origin');
    const name = target
      ? (target.inPath ??
        projects.namedBy(exporterToken(request.headers) || tokenInUrl(request, target.url) || ''))
      : undefined;
    if (name !== undefined && !projects.has(name)) return sendError(response, unknownProject(name), 404);
    const slot = projects.named(name);
    if (slot.settings.authenticate && sources.isTrusted(request))
      response.setHeader('access-control-allow-credentials', 'true');
    // A shared cache would keep an answer to a request with a cookie, unlike one with a token.
    if (request.headers.cookie) response.setHeader('cache-control', 'private');
    if (this.#isClosing) {
      response.setHeader('connection', 'close');
      throw shuttingDown();
    }
    const [path = ''] = askedOf(request).split('?', 1);
    if (!path.startsWith('/')) throw badInput('The request must name a path.');
    const methods = target && this.#methodsAt(target.url);
    if (!target || !methods) return sendError(response, badInput(`There is nothing at ${quote(path)}.`), 404);
    const { url, basePath } = target;
    // The viewer finds its files and the API relative to its own address.
    if (path === basePath) return response.writeHead(308, { location: `${basePath}/${url.search}` }).end();
    const route =
      methods[request.method === 'HEAD' && url.pathname !== '/graphql' ? 'GET' : (request.method ?? '')];
    if (!route) return sendMethods(request, response, Object.keys(methods).join(', '));
    const isNamed = target.inPath !== undefined || slot.name !== DEFAULT_PROJECT;
    const exchange = new Exchange(request, response, { url, basePath, slot, isNamed }, projects);
    return withinBudget(slot.project?.store.budget ?? projects.memory.budget, response, () => {
      if (!response.destroyed)
        this.#responses.add(response.once('close', () => this.#responses.delete(response)));
      return route(exchange);
    });
  }
}
