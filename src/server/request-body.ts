import type { IncomingMessage } from 'node:http';
import type { Readable, Transform } from 'node:stream';
import zlib from 'node:zlib';
import { REQUEST_WEIGHT } from '../core/budget.js';
import { badInput, quote } from '../core/errors.js';
import { weighJson } from '../core/json-weight.js';
import { type Limits, limitExceeded } from '../core/limits.js';
import { paced } from '../core/pacer.js';
import { peerOf } from './backlog.js';
import { reservationOf } from './request-budget.js';

/** A connection's buffers hold this much anyway. It is read first, so a client that stalls early holds nothing. */
export const UNRESERVED_BYTES = 256 * 1024;

type CreateDecompressor = (options: { chunkSize: number }) => Transform;

/** By Content-Encoding. `zlib` is the OpenTelemetry Collector's other name for `deflate`. */
const DECOMPRESSORS = new Map<string, CreateDecompressor>([
  ['gzip', zlib.createGunzip],
  ['deflate', zlib.createInflate],
  ['zlib', zlib.createInflate],
]);
// Node has zstd from 22.15 on.
if ('createZstdDecompress' in zlib)
  DECOMPRESSORS.set('zstd', zlib.createZstdDecompress as CreateDecompressor);

/** Gathers a stream's chunks. `check` sees the total after each, and may throw, or return a promise to hold the stream. */
function gather(
  stream: Readable,
  check: (bytes: number) => Promise<void> | undefined,
  broken: string,
): Promise<Buffer[]> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let bytes = 0;
    const fail = (error: unknown) => {
      // The rest is discarded as it comes. Closing the socket now would cost the client our answer.
      stream.off('data', onData).resume();
      chunks.length = 0;
      reject(error);
    };
    const onData = (chunk: Buffer) => {
      bytes += chunk.length;
      chunks.push(chunk);
      try {
        if (check(bytes)?.then(() => stream.resume(), fail)) stream.pause();
      } catch (error) {
        fail(error);
      }
    };
    stream.on('data', onData);
    // The listeners outlive the reading, and must not keep the chunks.
    stream.once('end', () => resolve(chunks.splice(0)));
    stream.on('error', () => reject(badInput(broken)));
  });
}

function* join(chunks: Buffer[]): Generator<undefined, Buffer> {
  if (chunks.length === 1) return chunks[0] as Buffer;
  const whole = Buffer.allocUnsafe(chunks.reduce((sum, chunk) => sum + chunk.length, 0));
  let at = 0;
  for (const chunk of chunks.splice(0)) {
    at += chunk.copy(whole, at);
    yield;
  }
  return whole;
}

/** Reads a body from the connection. `reserve` makes room for the bytes so far. */
async function receive(
  request: IncomingMessage,
  reserve: (bytes: number) => Promise<void> | undefined,
  checkSize: (bytes: number) => void,
): Promise<Buffer> {
  const reservation = reservationOf(request);
  const declared = Number(request.headers['content-length'] ?? 0);
  checkSize(declared);
  const encoding = request.headers['content-encoding']?.toLowerCase() || 'identity';
  const createDecompressor = DECOMPRESSORS.get(encoding);
  if (encoding !== 'identity' && !createDecompressor) {
    const supported = [...DECOMPRESSORS.keys()].join(', ');
    throw badInput(`The Content-Encoding ${quote(encoding)} is not supported. Use ${supported} or none.`);
  }
  let watched = false;
  const reserveSent = (bytes: number) => {
    if (bytes <= UNRESERVED_BYTES) return reserve(bytes);
    if (!watched) reservation.waitFor(peerOf(request.socket));
    watched = true;
    return reserve(Math.max(bytes, declared));
  };
  let chunks = await gather(request, reserveSent, 'The request ended before its body did.');
  reservation.waitFor(null);
  if (createDecompressor) {
    const decompressor = createDecompressor({ chunkSize: 64 * 1024 });
    for (const chunk of chunks) decompressor.write(chunk);
    chunks = await gather(decompressor.end(), reserve, `The body is not valid ${encoding}.`).finally(() =>
      decompressor.destroy(),
    );
  }
  return paced(join(chunks));
}

/** The body that a parser of the surrounding app, such as `express.json()`, has read and left in `request.body`. */
function parsedBody({ body, headers }: IncomingMessage & { body?: unknown }): Buffer {
  if (Buffer.isBuffer(body)) return body;
  if (typeof body === 'string') return Buffer.from(body);
  if (body !== undefined && /json/i.test(headers['content-type'] ?? ''))
    return Buffer.from(JSON.stringify(body));
  throw badInput(
    'The app that Eventail is mounted in has read this body and not kept it. Send it as application/json, or mount Eventail before the body parsers.',
  );
}

/**
 * A request's body, unzipped. Room for it, and for what it will become, is reserved in the budget as it is read.
 * It is refused as soon as it passes the limit, zipped or not.
 */
export async function readBody(
  request: IncomingMessage,
  limits: Limits,
  limit: 'requestBytes' | 'otlpBytes' = 'requestBytes',
): Promise<Buffer> {
  const reservation = reservationOf(request);
  const checkSize = (bytes: number) => {
    if (bytes > limits[limit]) throw limitExceeded(limits, limit, 'The request is too large');
  };
  const reserve = (bytes: number) => {
    checkSize(bytes);
    return bytes > UNRESERVED_BYTES ? reservation.reserve(bytes * REQUEST_WEIGHT) : undefined;
  };
  const body = request.readableEnded ? parsedBody(request) : await receive(request, reserve, checkSize);
  checkSize(body.length);
  // An OTLP request is read a part at a time, so its values are never all in memory.
  await reservation.reserve(
    limit === 'otlpBytes' ? body.length * REQUEST_WEIGHT : await weighJson(body, limits),
  );
  return body;
}
