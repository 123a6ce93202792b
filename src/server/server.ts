import { once } from 'node:events';
import { createServer as createHttpServer, type IncomingMessage, type Server } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import { badInput } from '../core/errors.js';
import { acceptFirst } from './accept-first.js';
import { type Eventail, openEventail } from './eventail.js';
import { ServerRequest } from './handlers.js';
import { createLogger } from './logger.js';
import { readOptions, type ServerOptions, type Settings } from './options.js';

export interface EventailServer extends Omit<Eventail, 'handleRequest' | 'handleUpgrade'> {
  /** Such as `http://127.0.0.1:4000`, followed by `basePath`. GraphQL is at `/graphql` below it. */
  readonly url: string;
}

async function listen(server: Server, { host, port }: Settings): Promise<string> {
  try {
    await once(server.listen({ host: host.replace(/^\[|\]$/g, ''), port, backlog: 4096 }), 'listening');
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    throw badInput(
      code === 'EADDRINUSE'
        ? `Port ${port} is in use. Choose another with --port.`
        : `Cannot listen: ${message}.`,
    );
  }
  const address = server.address() as AddressInfo;
  return `http://${address.family === 'IPv6' ? `[${address.address}]` : address.address}:${address.port}`;
}

/** Makes webhooks link to where the server listens, unless the options say better or that is no one address. */
function linkTo(origin: string, { projects, host, basePath }: Settings): void {
  if (/^(?:0\.0\.0\.0|\[?::\]?)$/.test(host)) return;
  for (const project of projects) project.publicUrl ??= origin + basePath;
}

/** Opens the store and starts to listen. Resolves when the server is ready. */
export async function createServer(options: ServerOptions = {}): Promise<EventailServer> {
  const settings = readOptions(options);
  const logger = createLogger(settings.logLevel);
  const { host, port } = settings;
  // A webhook that is behind begins to post before the server listens.
  if (port !== 0) linkTo(`http://${isIPv6(host) ? `[${host}]` : host}:${port}`, settings);
  const eventail = await openEventail(settings, logger);
  // The timeout is longer than the idle time of common proxies, which would otherwise reuse a connection as it closes.
  const http: Server = createHttpServer({
    IncomingMessage: ServerRequest as typeof IncomingMessage,
    keepAliveTimeout: 75_000,
  });
  http.on('request', acceptFirst(http, eventail.handleRequest)).on('upgrade', eventail.handleUpgrade);

  async function close(): Promise<void> {
    http.close();
    await eventail.close().finally(() => http.closeAllConnections());
  }

  const origin = await listen(http, settings).catch(async (error) => {
    await close();
    throw error;
  });
  linkTo(origin, settings);
  const url = origin + settings.basePath;
  logger.info({ url }, 'Ready');
  return {
    url,
    bus: eventail.bus,
    get subscriptionCount() {
      return eventail.subscriptionCount;
    },
    publish: eventail.publish,
    project: eventail.project,
    close,
  };
}
