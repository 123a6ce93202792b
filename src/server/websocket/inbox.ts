import type { Duplex } from 'node:stream';
import type { WebSocket } from 'ws';
import { type Budget, REQUEST_WEIGHT } from '../../core/budget.js';
import { isObject } from '../../core/json.js';
import { weighJson } from '../../core/json-weight.js';
import { type Limits, limitExceeded } from '../../core/limits.js';
import { Mutex, type Ticket } from '../../core/mutex.js';
import type { Reservation } from '../../core/reservation.js';
import { pause } from '../../core/scheduler.js';
import { parseJsonInSlices } from '../../core/sliced-json.js';
import { peerOf } from '../backlog.js';
import { UNRESERVED_BYTES } from '../request-body.js';

/** A message up to this size is small work, whatever it holds. */
const QUICK_BYTES = 8 * 1024;

/** A message that is being handled, with its room in the budget, which lasts until the handling ends. */
export interface Message {
  reservation: Reservation;
  /** Its place among this socket's writes. */
  ticket: Ticket;
}

/** The key under which a payload has its message. */
const MESSAGE = Symbol('message');

type Payload = { [MESSAGE]?: Message };

/** The message that brought a `subscribe` message's payload. */
export function messageOf(payload: object): Message {
  return (payload as Payload)[MESSAGE] as Message;
}

function maySubscribe(message: unknown): boolean {
  const query = isObject(message) && isObject(message.payload) && message.payload.query;
  return typeof query === 'string' && query.includes('subscription');
}

/** Reads one websocket's messages within the budget, and hands them on in order. */
export class Inbox {
  readonly #parsing = new Mutex();
  readonly #writing = new Mutex();
  /** The message that is arriving: its bytes so far, and its reservation once it is large. */
  #bytes = 0;
  #reservation: Reservation | undefined;
  #holds = 0;

  /**
   * @param budgetOf The server's budget, or once the client's project is known, that project's share.
   * @param ownLimits The client's, if they are smaller than the server's.
   * @param handle Takes a parsed message, and resolves when it is dealt with.
   */
  constructor(
    private readonly webSocket: WebSocket,
    private readonly socket: Duplex,
    private readonly budgetOf: () => Budget,
    private readonly ownLimits: () => Limits | undefined,
    private readonly handle: (message: unknown) => Promise<void>,
    private readonly fail: (error: unknown) => void,
  ) {
    // This listener must see a chunk before `ws` does, which may complete a message with it.
    socket.prependListener('data', (chunk: Buffer) => this.#arrive(chunk.length));
    webSocket.on('message', (data: Buffer) => void this.#receive(data));
    // Pings and pongs are no part of a message.
    const forget = (data: Buffer) => {
      if (!this.#reservation) this.#bytes = Math.max(0, this.#bytes - data.length - 6);
    };
    webSocket.on('ping', forget).on('pong', forget);
    socket.once('close', () => this.#reservation?.release());
  }

  /** Reads nothing more from the client until a promise settles. */
  hold(until: Promise<unknown>): void {
    if (this.#holds++ === 0) this.webSocket.pause();
    const resume = () => --this.#holds === 0 && this.webSocket.resume();
    until.then(resume, resume);
  }

  #arrive(bytes: number): void {
    this.#bytes += bytes;
    if (this.#bytes <= UNRESERVED_BYTES) return;
    const limits = this.ownLimits();
    if (limits && this.#bytes > limits.requestBytes) {
      this.fail(limitExceeded(limits, 'requestBytes', 'The message is too large'));
      // The rest of the message would be read in full before the client's own close frame.
      this.webSocket.pause();
      this.socket.end(() => this.socket.destroy());
      return;
    }
    if (!this.#reservation) {
      this.#reservation = this.budgetOf().reservation();
      this.#reservation.waitFor(peerOf(this.socket));
    }
    const room = this.#reservation.reserve(this.#bytes * REQUEST_WEIGHT);
    if (room) this.hold(room.catch(this.fail));
  }

  async #receive(data: Buffer): Promise<void> {
    const reservation = this.#reservation ?? this.budgetOf().reservation();
    this.#reservation = undefined;
    this.#bytes = 0;
    reservation.waitFor(null);
    const parsing = this.#parsing.take();
    const ticket = this.#writing.take();
    const reading = this.#read(data, reservation, parsing);
    // Behind a message that takes time or waits for room, no more must pile up.
    if (data.length > QUICK_BYTES || this.budgetOf().waiting > 0) this.hold(reading);
    try {
      const message = await reading;
      if (isObject(message) && isObject(message.payload))
        (message.payload as Payload)[MESSAGE] = { reservation, ticket };
      const handling = this.handle(message);
      parsing.end();
      await handling;
    } catch (error) {
      // The socket is closed before the next message is read, so that none is handled behind one that was lost.
      this.fail(error);
    } finally {
      parsing.end();
      finish({ reservation, ticket });
    }
  }

  async #read(data: Buffer, reservation: Reservation, parsing: Ticket): Promise<unknown> {
    await parsing.ready;
    await reservation.reserve(await weighJson(data, this.budgetOf().limits));
    const message = await parseJsonInSlices(data, this.budgetOf().limits);
    // After a restart all clients subscribe at once, and those who are in must still get their deliveries. The wait
    // is here so that no later message overtakes: a query must not see a state from before the subscription began.
    const paused = maySubscribe(message) ? pause() : undefined;
    if (paused) this.hold(paused);
    await paused;
    return message;
  }
}

/** Ends a message before its handling does, as for a subscription, which may last for days. */
export function finish({ reservation, ticket }: Message): void {
  ticket.end();
  reservation.release();
}
