import { connect } from 'node:net';
import { SERIAL_DIGITS } from './events.mjs';
import { EVENTS } from './subscriber.mjs';

const MARK = Buffer.from('"serial":"');
const MARKED = MARK.length + SERIAL_DIGITS;
// Every socket reads into the same memory, after room for the end of its last read.
const memory = Buffer.allocUnsafeSlow(MARKED + 1024 * 1024);

/** Follows all events over server-sent events, and fails unless each is the next by its serial number. */
export class SseSubscriber {
  received = 0;
  #rest = Buffer.alloc(MARKED);

  constructor(audience, source) {
    const { port } = audience.server;
    const callback = (length) => this.#read(memory.subarray(0, MARKED + length));
    Object.assign(this, { audience, source });
    const socket = connect({ host: '127.0.0.1', port, onread: { buffer: memory.subarray(MARKED), callback } })
      .on('error', (error) => audience.fail(error))
      .on('end', () => audience.fail(new Error('The server ended a stream.')));
    const path = `/graphql?query=${encodeURIComponent(EVENTS)}`;
    const request = `GET ${path} HTTP/1.1\r\nHost: 127.0.0.1:${port}\r\nAccept: text/event-stream\r\n\r\n`;
    this.sent = new Promise((resolve) => socket.write(request, resolve));
    this.socket = { close: () => socket.destroy() };
  }

  #read(bytes) {
    bytes.set(this.#rest);
    // A number that lay wholly in the last read has been counted, and could only begin at 0.
    let at = bytes.indexOf(MARK, 1);
    for (; at >= 0 && at + MARKED <= bytes.length; at = bytes.indexOf(MARK, at + MARKED)) {
      let serial = 0;
      for (let digit = at + MARK.length; digit < at + MARKED; digit++)
        serial = serial * 10 + bytes[digit] - 48;
      if (serial !== this.received)
        this.audience.fail(new Error(`A stream got event ${serial} when ${this.received} was due.`));
      this.received++;
      this.audience.add();
    }
    bytes.copy(this.#rest, 0, bytes.length - MARKED);
  }
}
