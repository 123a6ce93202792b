import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Store } from '../../store/store.js';
import type { Role } from '../access/access.js';
import { Backlog } from '../backlog.js';
import type { Operation, Operations, Refusal } from '../graphql/operations.js';
import type { Subscriptions } from '../graphql/subscriptions.js';
import { EventStream } from './event-stream.js';

const PING_MS = 12_000;

// An `EventSource` reconnects whenever a stream ends, and gives up for good on any status but 200.
// Besides cursors, two event ids steer that.
/** Begin where the operation says. */
const AS_ASKED = 'start';
/** The subscription has failed, and no retry can mend it. The answer to this id is 204. */
const ENDED = 'ended';

function isRetryable({ errors: [error] }: Refusal): boolean {
  return error?.extensions.code === 'STORE_UNAVAILABLE' || error?.extensions.limit === 'subscriptions';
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
    role: Role,
    request: IncomingMessage,
    response: ServerResponse,
  ): Promise<Refusal | null> {
    const lastId = request.headers['last-event-id'] as string | undefined;
    if (response.destroyed) return null;
    if (lastId === ENDED) {
      response.writeHead(204).end();
      return null;
    }
    const end = (refusal: Refusal) => stream.end(refusal, isRetryable(refusal) ? null : ENDED);
    const { budget, limits } = this.store;
    const backlog = new Backlog(budget, request.socket);
    const stream: EventStream = new EventStream(response, backlog, limits.socketBufferBytes, (error) => {
      close();
      end(this.operations.refuse(error));
    });
    const opened = this.subscriptions.open(operation, role, stream, lastId === AS_ASKED ? undefined : lastId);
    const close = () => {
      this.#open.delete(stream);
      if ('close' in opened) opened.close();
    };
    if ('errors' in opened) {
      if (!lastId) return opened;
      // A client that is resuming could neither read a status's reason nor try again after it.
      stream.begin(lastId);
      end(opened);
      return null;
    }
    this.#open.add(stream);
    stream.begin(opened.start ?? (lastId || AS_ASKED));
    await once(response, 'close').finally(close);
    return null;
  }

  /** Cuts every stream, upon which clients reconnect. */
  close(): void {
    clearInterval(this.#timer);
    for (const stream of this.#open) stream.cut();
  }
}
