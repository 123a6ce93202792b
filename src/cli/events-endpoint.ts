import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Command, Option } from 'commander';
import { type RemoteFlags, withRemoteOptions } from './remote.js';
import { printable } from './render/terminal.js';

/** How long a server that is restarting, or whose store is down, is waited for. */
const PATIENCE_MS = 60_000;
const TRANSIENT = [429, 502, 503, 504];

export interface EndpointFlags extends RemoteFlags {
  store?: string;
}

export interface Answer {
  status: number;
  text: string;
}

export function withEndpointOptions(command: Command): Command {
  return withRemoteOptions(command)
    .addOption(
      new Option('--store <store>', 'use this SQLite file or postgres:// URL, with no running server'),
    )
    .hook('preAction', () => {
      if (command.opts().store !== undefined && command.getOptionValueSource('url') === 'cli') {
        throw new Error('Give --url or --store, not both.');
      }
    });
}

/** The server's own words for an answer that is not a success. */
export function refusalOf({ status, text }: Answer): string {
  try {
    return JSON.parse(text).errors[0].message.toString();
  } catch {
    return `The server answered with status ${status}, and not as Eventail does. Check --url.`;
  }
}

/** The limit that an answer names, if any. */
export function limitOf({ text }: Answer): string | undefined {
  try {
    return JSON.parse(text).errors[0].extensions.limit;
  } catch {
    return undefined;
  }
}

export function causeOf(error: unknown): string {
  const { code, message } = ((error as Error).cause ?? error) as NodeJS.ErrnoException;
  return message || String(code);
}

/** A server's `/events`, and its route for traces. */
export class EventsEndpoint {
  #reached = false;

  constructor(
    private readonly remote: RemoteFlags,
    private readonly patienceMs = PATIENCE_MS,
  ) {}

  /**
   * Makes a request and reads its answer, again and again while the server is briefly away. An address
   * at which nothing has ever listened is more likely a mistake, and fails at once.
   */
  async request<T>(
    parameters: Record<string, string | undefined>,
    body: string | undefined,
    read: (response: Response) => Promise<T>,
    path: '/events' | '/v1/traces' = '/events',
  ): Promise<T> {
    const { url, token } = this.remote;
    const given = Object.entries(parameters).filter(
      (entry): entry is [string, string] => entry[1] !== undefined,
    );
    const headers = new Headers(token ? { authorization: `Bearer ${token}` } : {});
    if (body !== undefined)
      headers.set('content-type', path === '/events' ? 'application/x-ndjson' : 'application/json');
    const init = { method: body === undefined ? 'GET' : 'POST', headers, body };
    let deadline: number | undefined;
    for (let wait = 100; ; wait = Math.min(wait * 2, 2000)) {
      let problem: string;
      try {
        const response = await fetch(`${url}${path}?${new URLSearchParams(given)}`, init);
        this.#reached = true;
        if (!TRANSIENT.includes(response.status)) return await read(response);
        const answer = { status: response.status, text: await response.text() };
        problem = refusalOf(answer);
        // This lasts until someone makes room, and the user may be the one who can.
        if (!deadline && limitOf(answer) === 'indexBytes') console.error(printable(`Waiting: ${problem}`));
      } catch (error) {
        const { code = '' } = ((error as Error).cause ?? {}) as NodeJS.ErrnoException;
        this.#reached ||= ['UND_ERR_SOCKET', 'ECONNRESET', 'EPIPE'].includes(code);
        problem = `${causeOf(error)}.`;
        if (!this.#reached) {
          throw new Error(
            `Cannot reach ${url}: ${problem} Start it with "eventail serve", or give --url or --store.`,
          );
        }
      }
      deadline ??= Date.now() + this.patienceMs;
      if (Date.now() >= deadline)
        throw new Error(`Gave up on ${url} after ${this.patienceMs / 1000} s: ${problem}`);
      await sleep(wait);
    }
  }
}

/** Runs a job against the server at `--url`, or against one of its own on `--store`. */
export async function withEndpoint(
  { store, ...remote }: EndpointFlags,
  job: (endpoint: EventsEndpoint) => Promise<void>,
): Promise<void> {
  if (store === undefined) return job(new EventsEndpoint(remote));
  const { createServer } = await import('../server/server.js');
  // The token keeps the machine's other users out of a store that is private to its owner.
  const token = randomUUID();
  const server = await createServer({ store, token, port: 0, logLevel: 'error' });
  try {
    await job(new EventsEndpoint({ url: server.url, token }));
  } finally {
    await server.close();
  }
}
