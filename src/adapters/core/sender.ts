import { headersOf } from '../../client/client.js';
import type { ClientError } from '../../client/errors.js';
import { endpointOf } from '../../client/http.js';
import { Outbox } from '../../client/outbox.js';
import { warnOfDelay } from '../../client/publisher.js';
import { untraced } from './open-telemetry.js';
import { senders } from './open-work.js';
import { watchProcessEnd } from './process-end.js';
import { report, safely } from './safely.js';

export interface ConnectionOptions {
  /** The server. Default: `EVENTAIL_URL`, else `http://127.0.0.1:4000`. */
  url?: string | URL | undefined;
  /** The server's write token. Default: `EVENTAIL_TOKEN`. */
  token?: string | undefined;
  /** Milliseconds that a process with nothing else to do waits for a server that is down. Default: 10,000. */
  graceMs?: number | undefined;
  /** Keeps a serverless function alive until a promise settles. Vercel's and Next's are found without it. */
  waitUntil?: ((promise: Promise<unknown>) => void) | undefined;
}

/** A way to the server for items of one kind, each as JSON. */
export interface Transport {
  /** Sends one batch, once. Resolves to the error, if any, of each item. */
  send(batch: string[]): Promise<(ClientError | null)[]>;
  /** Offers something to send in place of an item that the server refused, or that there is no room for. */
  replace?(json: string, error: ClientError): string | undefined;
  /** Ends the requests that are under way. */
  close(): void;
}

export const REQUEST_TIMEOUT_MS = 30_000;
export const FLUSH_MS = 5000;
/** The longest that a run's end is held up, on a host that freezes the process once it has answered. */
const FREEZING_HOST_MS = 2000;
/** Variables that AWS Lambda, and Google's Cloud Run and its functions, set. */
const FREEZING_HOSTS = ['AWS_LAMBDA_FUNCTION_NAME', 'K_SERVICE'];
const REQUEST_CONTEXTS = ['@vercel/request-context', '@next/request-context'];

export function connectionOf({ url, token }: ConnectionOptions): { endpoint: URL; headers: Headers } {
  return {
    endpoint: endpointOf(url || process.env.EVENTAIL_URL || 'http://127.0.0.1:4000'),
    headers: headersOf({ token: token ?? process.env.EVENTAIL_TOKEN }),
  };
}

function waitUntilOfHost(): ConnectionOptions['waitUntil'] {
  for (const name of REQUEST_CONTEXTS) {
    const request = Reflect.get(globalThis, Symbol.for(name))?.get?.();
    if (request?.waitUntil) return (promise) => request.waitUntil(promise);
  }
  return undefined;
}

/** Sends in the background and through outages, and sees to it that the end of the process loses nothing. */
export class Sender {
  /** The same for two senders that reach the same server with the same token. */
  readonly address: string;
  readonly #outbox: Outbox;
  #inOutage = false;

  constructor(
    private readonly transport: Transport,
    private readonly options: ConnectionOptions,
  ) {
    const { endpoint, headers } = connectionOf(options);
    this.address = `${endpoint} ${headers.get('authorization')}`;
    this.#outbox = new Outbox({
      // An outage alone must not keep a script alive: `beforeExit` decides how long to wait.
      unref: true,
      send: (batch) => untraced(() => transport.send(batch)),
      onDelay: (error) => {
        this.#inOutage = true;
        warnOfDelay(error);
      },
      onSettled: (error, json) => {
        this.#inOutage = false;
        if (!error || error.code === 'CLOSED') return;
        const replacement = safely(() => transport.replace?.(json, error));
        if (replacement) this.add(replacement);
        else report(`some events were not published. ${error.message}`);
      },
    });
    senders.add(this);
    watchProcessEnd();
  }

  add(json: string): void {
    const refusal = this.#outbox.add(json);
    if (refusal?.code !== 'BUFFER_FULL') return;
    const replacement = safely(() => this.transport.replace?.(json, refusal));
    if (replacement && replacement.length < json.length) this.add(replacement);
    else report('64 MiB of events are waiting for the server, so newer ones are dropped.');
  }

  /** Resolves to whether nothing was left to send within that time. It never rejects. */
  async flush(timeoutMs = FLUSH_MS): Promise<boolean> {
    const time = new AbortController();
    // Unlike the timer of AbortSignal.timeout, this one keeps the process alive.
    const timer = setTimeout(() => time.abort(), timeoutMs);
    // Refusals have been reported one by one.
    while (this.#outbox.size > 0 && !time.signal.aborted)
      await this.#outbox.flush(time.signal).catch(() => {});
    clearTimeout(timer);
    return this.#outbox.size === 0;
  }

  /** Whether the process may be frozen once it has answered, and waiting for the server can help. */
  get mayFreeze(): boolean {
    return !this.#inOutage && FREEZING_HOSTS.some((name) => process.env[name]);
  }

  /** Asks the platform to keep the process alive until `done` has settled and all is sent. False if it cannot. */
  keepAliveUntil(done?: Promise<void>): boolean {
    const waitUntil = this.options.waitUntil ?? waitUntilOfHost();
    waitUntil?.(done ? done.then(() => this.flush()) : this.flush());
    return waitUntil !== undefined;
  }

  /** To be called when a run ends. Where the process would be frozen next, it returns something to wait for. */
  beforeFreezing(): Promise<unknown> | undefined {
    return !this.keepAliveUntil() && this.mayFreeze ? this.flush(FREEZING_HOST_MS) : undefined;
  }

  async beforeExit(): Promise<void> {
    if (this.#outbox.size === 0 || (await this.flush(this.options.graceMs ?? 10_000))) return;
    this.close();
  }

  /** Gives up on what is still unsent. */
  close(): void {
    const { size } = this.#outbox;
    if (size > 0) report(`gave up on ${size} unsent events, since the server cannot be reached.`);
    senders.delete(this);
    this.#outbox.close();
    this.transport.close();
  }
}
