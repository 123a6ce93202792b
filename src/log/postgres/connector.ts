import { Socket } from 'node:net';
import pg from 'pg';
import { NO_TLS, NOT_ADMITTED, outage, refuse } from './errors.js';
import { type Transport, transports } from './tls.js';
import { oneOf, type Server, type Settings, type StoreUrl } from './url.js';

const IS_STANDBY = 'SELECT pg_is_in_recovery() AS unfit';
const IS_READ_ONLY = `SELECT current_setting('transaction_read_only')::boolean AS unfit`;

/** Failures after which the same host is not tried in another way. */
const UNREACHABLE = ['connect', 'getaddrinfo'];

const unbound = () =>
  refuse('channel_binding=require needs TLS and a scram-sha-256 password, and the server offers less.');

/** How much a failure says of what to mend. Declined TLS says least, since the next try may go without. */
function weight(error: unknown): number {
  const { code, message, syscall } = error as NodeJS.ErrnoException;
  if (message === NO_TLS) return 1;
  if (code === NOT_ADMITTED) return 2;
  return syscall ? 0 : 3;
}

/** Ends a connection before it gives its password to a server that cannot prove that it is the far end of the TLS. */
function demandChannelBinding({ connection }: pg.Client): void {
  let proven = false;
  const stop = () => connection.stream.destroy(unbound());
  connection
    .on('authenticationCleartextPassword', stop)
    .on('authenticationMD5Password', stop)
    .on('authenticationSASL', ({ mechanisms }) => mechanisms.includes('SCRAM-SHA-256-PLUS') || stop())
    .on('authenticationSASLFinal', () => {
      proven = true;
    })
    .on('authenticationOk', () => proven || stop());
}

/** Opens connections as libpq does: it tries each host, in each way that the sslmode allows, until one can write. */
export class Connector {
  readonly timeoutMs: number;
  readonly #settings: Settings;
  readonly #binding: 'disable' | 'prefer' | 'require';
  readonly #fitness: string;
  readonly #sockets = new Set<Socket>();
  /** The one that answered last comes first, so that a dead host delays only one connection. */
  #servers: Server[];
  #closed = false;

  constructor({ servers, settings, timeoutMs }: StoreUrl) {
    this.timeoutMs = timeoutMs;
    this.#servers = servers;
    this.#settings = settings;
    const { channel_binding = 'prefer', target_session_attrs = 'any' } = settings;
    this.#binding = oneOf('channel_binding', channel_binding, ['disable', 'prefer', 'require']);
    // A store needs to write, so even `any` passes over a standby.
    const target = oneOf('target_session_attrs', target_session_attrs, ['any', 'primary', 'read-write']);
    this.#fitness = target === 'read-write' ? IS_READ_ONLY : IS_STANDBY;
  }

  get closed(): boolean {
    return this.#closed;
  }

  async connect(): Promise<pg.Client> {
    const failures: unknown[] = [];
    for (const server of this.#servers) {
      // Each host has its share of the timeout, so that a silent one leaves time for the next.
      const deadline = AbortSignal.timeout(Math.floor(this.timeoutMs / this.#servers.length));
      for (const transport of transports(server.host, this.#settings)) {
        try {
          const client = await this.#attempt(server, transport, deadline);
          if (!client) {
            failures.push(
              outage('the server is a standby, or read-only. Add the primary to the hosts in the URL.'),
            );
            break;
          }
          this.#servers = [server, ...this.#servers.filter((other) => other !== server)];
          return client;
        } catch (error) {
          failures.push(error);
          if (deadline.aborted || UNREACHABLE.includes((error as { syscall: string }).syscall)) break;
        }
      }
    }
    throw failures.reduce((best, each) => (weight(each) > weight(best) ? each : best));
  }

  /** It waits for no answer, since the database may be silent. */
  close(): void {
    this.#closed = true;
    for (const socket of this.#sockets) socket.destroy();
  }

  /** Returns nothing if the server cannot write. */
  async #attempt(server: Server, ssl: Transport, deadline: AbortSignal): Promise<pg.Client | undefined> {
    if (this.#closed) throw refuse('it is closed.');
    const socket = new Socket();
    const client = new pg.Client({
      connectionString: server.connectionString,
      ssl,
      enableChannelBinding: Boolean(ssl) && this.#binding !== 'disable',
      fallback_application_name: 'eventail',
      query_timeout: this.timeoutMs,
      stream: () => socket,
    });
    this.#sockets.add(socket.once('close', () => this.#sockets.delete(socket)));
    // A connection's error also fails whatever uses it, and is handled there. Unheard, it would end the process.
    client.on('error', () => {});
    if (this.#binding === 'require') demandChannelBinding(client);
    const expire = () => socket.destroy();
    deadline.addEventListener('abort', expire);
    try {
      await client.connect();
      if (!(await client.query(this.#fitness)).rows[0].unfit) return client;
      void client.end();
      return undefined;
    } catch (error) {
      socket.destroy();
      throw deadline.aborted
        ? outage('it did not answer within the timeout. Check the host, port and firewall.')
        : error;
    } finally {
      deadline.removeEventListener('abort', expire);
    }
  }
}
