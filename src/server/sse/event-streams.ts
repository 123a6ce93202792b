import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { pause } from '../../core/scheduler.js';
import type { Store } from '../../store/store.js';
import { principalOf } from '../access/access.js';
import type { Principal } from '../access/principal.js';
import { Backlog } from '../backlog.js';
import type { Operation, Refusal } from '../graphql/operation.js';
import type { Operations } from '../graphql/operations.js';
import type { Subscriptions } from '../graphql/subscriptions.js';
import { beginStream, EventStream, endStream } from './event-stream.js';

const PING_MS = 12_000;

// An `EventSource` reconnects whenever a stream ends, and gives up for good on any status but 200.
// Besides cursors, two event ids steer that.
/** Begin where the operation says. */
const AS_ASKED = 'start';
/** The subscription has failed, and no retry can mend it. The answer to this id is 204. */
const ENDED = 'ended';

function lastIdOf(request: IncomingMessage): string {
  return (request.headers['last-event-id'] as string | undefined) || AS_ASKED;
}

function end(response: ServerResponse, refusal: Refusal): void {
  const { code, limit } = refusal.errors[0]?.extensions ?? {};
  // After an expiry the client's last id stays a cursor, from which it can go on with a new token.
  const isRetryable =
    code === 'STORE_UNAVAILABLE' ||
    code === 'TOKEN_EXPIRED' ||
    limit === 'subscriptions' ||
    limit === 'tokenSubscriptions';
  endStream(response, refusal, isRetryable ? null : ENDED);
}

/** Answers with a stream that holds only a refusal. An `EventSource` could not read the reason for a status. */
export function refuseStream(refusal: Refusal, request: IncomingMessage, response: ServerResponse): void {
  if (lastIdOf(request) === ENDED) return void response.writeHead(204).end();
  beginStream(response, lastIdOf(request));
  end(response, refusal);
}

/** Serves subscriptions as server-sent events. */
export class EventStreams {
  readonly #open = new Set<EventStream>();
  readonly #timer = setInterval(() => {
    for (const stream of this.#open) stream.ping();
  }, PING_MS).unref();

  constructor(
    private readonly operations: Operations,
    private readonly subscriptions: Subscriptions,
    private readonly store: Store,
  ) {}

  /** Resolves when the response is over, or at once to a refusal that the caller is to send. */
  async serve(
    operation: Operation,
    request: IncomingMessage,
    response: ServerResponse,
  ): Promise<Refusal | null> {
    // After a restart all clients come back at once, and those who are in must still get their deliveries.
    await pause();
    const lastId = lastIdOf(request);
    if (lastId === ENDED) response.writeHead(204).end();
    if (lastId === ENDED || response.destroyed) return null;
    const stream = this.#streamOn(request, response, principalOf(operation.bearer), (error) => {
      close();
      end(response, this.operations.refuse(error));
    });
    const opened = this.subscriptions.open(operation, stream, lastId === AS_ASKED ? undefined : lastId);
    if ('errors' in opened) return opened;
    const close = () => {
      this.#open.delete(stream);
      opened.close();
    };
    this.#open.add(stream);
    beginStream(response, opened.start ?? lastId);
    await once(response, 'close').finally(close);
    return null;
  }

  /** Cuts every stream, upon which clients reconnect. */
  close(): void {
    clearInterval(this.#timer);
    for (const stream of this.#open) stream.cut();
  }

  #streamOn(
    request: IncomingMessage,
    response: ServerResponse,
    principal: Principal | null,
    fail: (error: unknown) => void,
  ): EventStream {
    const backlog = new Backlog(this.store.budget, request.socket);
    backlog.principal = principal;
    return new EventStream(response, backlog, (principal ?? this.store).limits.socketBufferBytes, fail);
  }
}
