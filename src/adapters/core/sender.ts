import type { ClientError } from '../../client/errors.js';
import { Outbox, type Pipe } from '../../client/outbox.js';
import { warnOfDelay } from '../../client/publisher.js';
import { nodeProcess } from '../../core/node-process.js';
import type { Connection, ServerOptions } from './connection.js';
import { Lease } from './lease.js';
import { reportLoss } from './losses.js';
import { untraced } from './open-telemetry.js';
import type { Details } from './outcome.js';
import { postBlocking } from './post-blocking.js';
import { safely } from './safely.js';
import { shared } from './shared.js';

export interface ConnectionOptions extends ServerOptions {
  /** Milliseconds that a process with nothing else to do waits for a server that is down. Default: 10,000. */
  graceMs?: number | undefined;
  /** Keeps a serverless function alive until a promise settles. Vercel's and Next's are found without it. */
  waitUntil?: ((promise: Promise<unknown>) => void) | undefined;
}

/** A way to the server for items of one kind, each as JSON. */
export interface Transport {
  readonly connection: Connection;
  /** The route that takes the items. */
  readonly endpoint: URL;
  /** The request for one batch. */
  bodyOf(batch: string[]): string;
  /** Sends one batch, once. Resolves to the error, if any, of each item. */
  send(batch: string[]): Promise<(ClientError | null)[]>;
  /** A faster way, which is used whenever it can take a batch. */
  readonly pipe?: Pipe;
  /** Offers something to send in place of an item that the server refused, or that there is no room for. */
  replace?(json: string, error: ClientError): string | undefined;
  /** Ends the requests that are under way. */
  close(): void;
}

/** A source that gathers its items for a while before it adds them. */
export interface Source {
  /** Adds what it has gathered. */
  gather(): Promise<void>;
  /** Adds that at once, and ends what is open, since the process is ending. `error` is given if it failed. */
  abort(error: string | undefined): void;
}

export const REQUEST_TIMEOUT_MS = 30_000;
export const FLUSH_MS = 5000;
/** The longest that a run's end is held up, on a host that freezes the process once it has answered. */
const FREEZING_HOST_MS = 2000;
/** Variables that AWS Lambda, and Google's Cloud Run and its functions, set. */
const FREEZING_HOSTS = ['AWS_LAMBDA_FUNCTION_NAME', 'K_SERVICE'];
const REQUEST_CONTEXTS = ['@vercel/request-context', '@next/request-context'];

/** The senders of this process that are not closed. */
export const senders = shared('senders', () => new Set<Sender>());

/** The leases of this process, one for each server and token. */
const leases = shared('leases', () => new Map<string, Lease>());

function waitUntilOfHost(): ConnectionOptions['waitUntil'] {
  for (const name of REQUEST_CONTEXTS) {
    const request = Reflect.get(globalThis, Symbol.for(name))?.get?.();
    if (request?.waitUntil) return (promise) => request.waitUntil(promise);
  }
  return undefined;
}

/** Edge runtimes cut off what a request has begun when that request is over, so one poll cannot serve several there. */
function canShareRequests(): boolean {
  return nodeProcess() !== undefined && globalThis.navigator?.userAgent !== 'Cloudflare-Workers';
}

function reportUnsent(count: number): void {
  if (count > 0) reportLoss(`gave up on ${count} unsent events, since the server cannot be reached.`);
}

/** Sends in the background and through outages, and, once `watchProcessEnd` is called, at the end of the process. */
export class Sender {
  /** The same for two senders that reach the same server with the same token. */
  readonly address: string;
  readonly #outbox: Outbox;
  #inOutage = false;
  /** How many refused items were queued again in another form, behind those that a flush waits for. */
  #replaced = 0;

  constructor(
    private readonly transport: Transport,
    private readonly options: ConnectionOptions,
    private readonly source?: Source,
  ) {
    this.address = `${transport.endpoint} ${transport.connection.address}`;
    this.#outbox = new Outbox({
      // An outage alone must not keep a script alive: `beforeExit` decides how long to wait.
      unref: true,
      send: (batch) => untraced(() => transport.connection.authorized(() => transport.send(batch))),
      pipe: transport.pipe,
      onDelay: (error) => {
        this.#inOutage = true;
        warnOfDelay(error);
      },
      onSettled: (error, json) => {
        this.#inOutage = false;
        if (!error || error.code === 'CLOSED') return;
        const replacement = safely(() => transport.replace?.(json, error));
        if (!replacement) return reportLoss(`some events were not published. ${error.message}`);
        this.#replaced++;
        this.add(replacement);
      },
    });
    senders.add(this);
  }

  add(json: string): void {
    const refusal = this.#outbox.add(json);
    if (refusal?.code === 'CLOSED') reportLoss('events are dropped, since the server was given up on.');
    if (refusal?.code !== 'BUFFER_FULL') return;
    const replacement = safely(() => this.transport.replace?.(json, refusal));
    if (replacement && replacement.length < json.length) this.add(replacement);
    else reportLoss('64 MiB of events are waiting for the server, so newer ones are dropped.');
  }

  /** The lease under which to hold a new run. */
  lease(): Lease {
    const { connection } = this.transport;
    if (!canShareRequests()) return new Lease(connection);
    const { address } = connection;
    if (!leases.has(address)) leases.set(address, new Lease(connection));
    return leases.get(address) as Lease;
  }

  /** Calls `then` once all that was added before has left the queue, however long that takes. */
  afterSending(then: () => void): void {
    this.#outbox.flush().then(then, then);
  }

  get inOutage(): boolean {
    return this.#inOutage;
  }

  /** How long to wait for a server that is down. */
  get graceMs(): number {
    return this.options.graceMs ?? 10_000;
  }

  /** Resolves to whether all that was added before has left the queue within that time. It never rejects. */
  async flush(timeoutMs = FLUSH_MS): Promise<boolean> {
    if (this.source) await this.source.gather();
    const time = new AbortController();
    // Unlike the timer of AbortSignal.timeout, this one keeps the process alive.
    const timer = setTimeout(() => time.abort(), timeoutMs);
    let replaced: number;
    do {
      replaced = this.#replaced;
      // Refusals have been reported one by one.
      await this.#outbox.flush(time.signal).catch(() => {});
    } while (this.#replaced > replaced && !time.signal.aborted);
    clearTimeout(timer);
    return !time.signal.aborted;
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
    if (this.#outbox.size === 0 || (await this.flush(this.graceMs))) return;
    this.close();
  }

  /** Sends what is left without the event loop, at the very end of the process. `cause` is how open work ends. */
  sendBlocking(timeoutMs: number, cause: Details): void {
    this.source?.abort(cause.error as string | undefined);
    const batches = this.#outbox.unsent();
    if (batches.length === 0) return;
    const { connection, endpoint, bodyOf } = this.transport;
    connection.renew();
    const sent = postBlocking(endpoint, connection.headers, batches.map(bodyOf), timeoutMs);
    reportUnsent(batches.slice(sent).flat().length);
  }

  /** Gives up on what is still unsent. */
  close(): void {
    reportUnsent(this.#outbox.size);
    senders.delete(this);
    this.#outbox.close();
    this.transport.close();
  }
}
