import { randomBytes } from 'node:crypto';
import { connect } from 'node:net';

const [TEXT, CLOSE, PING, PONG] = [0x81, 0x88, 0x89, 0x8a];
/** The longest frame that can be read. */
const HEADROOM = 128 * 1024;
// Every socket reads into the same memory. What is left of a frame from a socket's last read is put
// into the headroom, just before the new bytes, so nothing else is ever copied.
const memory = Buffer.allocUnsafeSlow(HEADROOM + 1024 * 1024);
const readBuffer = memory.subarray(HEADROOM);

/** A websocket client that allocates nothing per message, so that it can keep up with any server. */
export class RawSocket {
  #socket;
  #rest = null;
  #upgraded = false;
  #listener;

  /** @param listener Has `onOpen()`, `onMessage(bytes, start, end)` and `onError(error)`. */
  constructor(port, listener) {
    this.#listener = listener;
    const callback = (length) => {
      try {
        this.#read(length);
      } catch (error) {
        listener.onError(error);
        this.close();
      }
    };
    this.#socket = connect({
      host: '127.0.0.1',
      port,
      noDelay: true,
      onread: { buffer: readBuffer, callback },
    })
      .on('error', (error) => listener.onError(error))
      .on('end', () => listener.onError(new Error('The server ended a connection.')));
    const request = [
      'GET /graphql HTTP/1.1',
      `Host: 127.0.0.1:${port}`,
      'Connection: Upgrade',
      'Upgrade: websocket',
      'Sec-WebSocket-Version: 13',
      'Sec-WebSocket-Protocol: graphql-transport-ws',
      `Sec-WebSocket-Key: ${randomBytes(16).toString('base64')}`,
    ];
    this.#socket.write(`${request.join('\r\n')}\r\n\r\n`);
  }

  send(message) {
    this.#write(TEXT, Buffer.from(JSON.stringify(message)));
  }

  /** Stops reading, but shows life so that the server keeps the connection. Returns the function that reads on. */
  stall() {
    const heartbeat = setInterval(() => this.#write(PONG, Buffer.alloc(0)), 5000).unref();
    this.#socket.pause();
    return () => {
      clearInterval(heartbeat);
      this.#socket.resume();
    };
  }

  close() {
    this.#socket.destroy();
  }

  /** A client must mask its frames. A key of zeros leaves the payload as it is. */
  #write(kind, payload) {
    const { length } = payload;
    const size = length < 126 ? [0x80 | length] : [0x80 | 126, length >> 8, length & 0xff];
    this.#socket.write(Buffer.concat([Buffer.from([kind, ...size, 0, 0, 0, 0]), payload]));
  }

  #read(length) {
    const end = HEADROOM + length;
    let at = HEADROOM;
    if (this.#rest) {
      at -= this.#rest.length;
      memory.set(this.#rest, at);
    }
    if (!this.#upgraded) at = this.#readUpgrade(at, end);
    if (this.#upgraded) at = this.#readFrames(at, end);
    this.#rest = at < end ? Buffer.from(memory.subarray(at, end)) : null;
  }

  #readUpgrade(at, end) {
    const text = memory.toString('latin1', at, end);
    const length = text.indexOf('\r\n\r\n');
    if (length < 0) return at;
    if (!text.startsWith('HTTP/1.1 101')) throw new Error(`The upgrade was refused: ${text}`);
    this.#upgraded = true;
    this.#listener.onOpen();
    return at + length + 4;
  }

  /** Returns where the first incomplete frame begins. */
  #readFrames(from, end) {
    let at = from;
    while (at + 2 <= end) {
      let length = memory[at + 1];
      const start = at + (length < 126 ? 2 : length === 126 ? 4 : 10);
      if (start > end) break;
      if (length === 126) length = (memory[at + 2] << 8) | memory[at + 3];
      else if (length === 127) length = Number(memory.readBigUInt64BE(at + 2));
      if (length > HEADROOM - 10) throw new Error(`A frame of ${length} bytes is too long for this client.`);
      if (start + length > end) break;
      const kind = memory[at];
      at = start + length;
      if (kind === TEXT) this.#listener.onMessage(memory, start, at);
      else if (kind === PING) this.#write(PONG, memory.subarray(start, at));
      else if (kind === CLOSE)
        throw new Error(`The server closed: ${memory.toString('utf8', start + 2, at)}`);
      else throw new Error(`A frame begins with the unexpected byte ${kind}.`);
    }
    return at;
  }
}
