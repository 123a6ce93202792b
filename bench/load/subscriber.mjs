import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { SERIAL_DIGITS } from './events.mjs';
import { RawSocket } from './raw-socket.mjs';

/** One graphql-transport-ws subscription on a socket of its own. */
export class Subscriber {
  id = randomUUID();
  /** Resolves when the subscription has been sent. */
  sent;
  #onSent;

  /** @param onResult Is given the data of each result. */
  constructor(server, payload, { onResult, onError, token }) {
    Object.assign(this, { server, payload, onResult, token });
    this.sent = new Promise((resolve, reject) => {
      this.#onSent = resolve;
      this.onError = (error) => {
        reject(error);
        onError(error);
      };
    });
    this.socket = new RawSocket(server.port, this);
  }

  onOpen() {
    this.socket.send({
      type: 'connection_init',
      payload: this.token && { authorization: `Bearer ${this.token}` },
    });
  }

  onMessage(bytes, start, end) {
    const text = bytes.toString('utf8', start, end);
    const { type, id, payload } = JSON.parse(text);
    if (type === 'connection_ack') {
      this.socket.send({ id: this.id, type: 'subscribe', payload: this.payload });
      this.#onSent();
    } else if (type === 'ping') {
      this.socket.send({ type: 'pong', payload });
    } else if (type === 'next' && !payload.errors && (id === this.id || this.server.sharesIds)) {
      this.onResult(payload.data);
    } else {
      throw new Error(`The subscription ${this.id} got an unexpected message: ${text.slice(0, 500)}`);
    }
  }
}

const FIELDS = ['id', 'type', 'timestamp', 'agentName', 'runId', 'details'];
export const EVENTS = `subscription ($filter: EventFilter) { events(filter: $filter) { ${FIELDS.join(' ')} } }`;
/** What follows the serial number in a message. */
const TAIL = '"}}}}}'.length;
const PARSE_EVERY = 1000;

/** Follows the events of one `EventSource`, and fails unless each is the next by its serial number. */
export class EventSubscriber extends Subscriber {
  received = 0;

  constructor(audience, source) {
    const { runId, threadId, token } = source;
    // A scoped token sees only its own thread, so it needs no filter.
    const variables = !token && (runId || threadId) ? { filter: { runId, threadId } } : {};
    super(
      audience.server,
      { query: EVENTS, variables },
      { onResult: ({ events }) => this.#check(events), onError: (error) => audience.fail(error), token },
    );
    this.source = source;
    this.audience = audience;
  }

  /** Parses a message only now and then, or if it does not end with the number that is due. */
  onMessage(bytes, start, end) {
    let serial = 0;
    for (let at = end - TAIL - SERIAL_DIGITS; at < end - TAIL; at++) serial = serial * 10 + bytes[at] - 48;
    if (serial === this.received && serial % PARSE_EVERY !== 0) this.count();
    else super.onMessage(bytes, start, end);
  }

  #check(event) {
    const serial = Number(event.details.serial);
    if (serial !== this.received)
      throw new Error(`A subscriber got event ${serial} when ${this.received} was due.`);
    assert.deepEqual(Object.keys(event), FIELDS);
    if (this.source.runId) assert.equal(event.runId, this.source.runId);
    this.count();
  }

  count() {
    this.received++;
    this.audience.add();
  }
}
