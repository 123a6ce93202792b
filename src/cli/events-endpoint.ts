import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Command, Option } from 'commander';
import type { Document } from '../client/documents.js';
import { fromServer, isOutage } from '../client/errors.js';
import type { OperationResult } from '../client/http.js';
import { printable } from '../render/terminal.js';
import { type RemoteFlags, withRemoteOptions } from './remote.js';

/** How long a server that is restarting, or whose store is down, is waited for. */
const PATIENCE_MS = 60_000;
const TRANSIENT = [429, 502, 503, 504];
/** A wait that has lasted this long is announced. */
const NOTICE_MS = 5000;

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

/** The error in an answer, if it is one of Eventail's. */
export function errorIn({ text }: Answer): { message: string; limit?: string } | undefined {
  try {
    const { message, extensions } = JSON.parse(text).errors[0];
    return extensions.code && { message: message.toString(), limit: extensions.limit };
  } catch {
    return undefined;
  }
}

function resultIn({ text }: Answer): OperationResult {
  try {
    return Object(JSON.parse(text));
  } catch {
    return {};
  }
}

/** The server's own words for an answer that is not a success. */
export function refusalOf(answer: Answer): string {
  const fallback = `The server answered with status ${answer.status}, and not as Eventail does. Check --url.`;
  return errorIn(answer)?.message ?? fallback;
}

/** The limit that an answer names, if any. */
export function limitOf(answer: Answer): string | undefined {
  return errorIn(answer)?.limit;
}

export function causeOf(error: unknown): string {
  const { code, message } = ((error as Error).cause ?? error) as NodeJS.ErrnoException;
  return message || String(code);
}

interface RequestOptions {
  path?: '/events' | '/v1/traces' | '/graphql';
  /** How long to wait for a server that is away. Default: a minute. */
  patienceMs?: number | undefined;
}

/** A server's `/events`, its route for traces and its queries, for jobs that should outlast a restart of it. */
export class EventsEndpoint {
  #reached = false;

  constructor(private readonly remote: RemoteFlags) {}

  /**
   * Makes a request and reads its answer, again and again while the server is away or `read` throws. An address
   * at which nothing has ever listened is more likely a mistake, and fails at once.
   */
  async request<T>(
    parameters: Record<string, string | undefined>,
    body: Buffer<ArrayBuffer> | string | undefined,
    read: (response: Response) => Promise<T>,
    { path = '/events', patienceMs = PATIENCE_MS }: RequestOptions = {},
  ): Promise<T> {
    const { url, token } = this.remote;
    const given = Object.entries(parameters).filter(
      (entry): entry is [string, string] => entry[1] !== undefined,
    );
    const headers = new Headers(token ? { authorization: `Bearer ${token}` } : {});
    if (body !== undefined)
      headers.set('content-type', path === '/events' ? 'application/x-ndjson' : 'application/json');
    const init = body === undefined ? { headers } : { method: 'POST', headers, body };
    let awaySince: number | undefined;
    let noticeMs = NOTICE_MS;
    for (let wait = 100; ; wait = Math.min(wait * 2, 2000)) {
      let problem: string;
      try {
        const response = await fetch(`${url}${path}?${new URLSearchParams(given)}`, init);
        this.#reached = true;
        if (!TRANSIENT.includes(response.status)) return await read(response);
        const answer = { status: response.status, text: await response.text() };
        problem = refusalOf(answer);
        // This lasts until someone makes room, and the user may be the one who can.
        if (!awaySince && limitOf(answer) === 'indexBytes') noticeMs = 0;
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
      awaySince ??= Date.now();
      const waitedMs = Date.now() - awaySince;
      if (waitedMs >= patienceMs)
        throw new Error(`Gave up on ${url} after ${patienceMs / 1000} s: ${problem}`);
      if (waitedMs >= noticeMs) {
        console.error(printable(`Waiting: ${problem}`));
        noticeMs = Number.POSITIVE_INFINITY;
      }
      await sleep(wait);
    }
  }

  /** Runs a query, and resolves to its data and the length of the answer's text. */
  async query<Data, Variables>(
    document: Document<Data, Variables>,
    variables: NoInfer<Variables>,
  ): Promise<{ data: Data; length: number }> {
    const read = async (response: Response) => {
      const answer = { status: response.status, text: await response.text() };
      const { data, errors } = resultIn(answer);
      const error = errors && fromServer(errors);
      if (error && isOutage(error)) throw new Error(error.message);
      return { answer, data: data as Data, error };
    };
    const body = JSON.stringify({ query: String(document), variables });
    const { answer, data, error } = await this.request({}, body, read, { path: '/graphql' });
    if (error || !data) throw error ?? new Error(refusalOf(answer));
    return { data, length: answer.text.length };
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
