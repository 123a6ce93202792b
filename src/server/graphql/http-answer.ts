import type { ServerResponse } from 'node:http';
import { Readable } from 'node:stream';
import Negotiator from 'negotiator';
import { pause } from '../../core/scheduler.js';
import { reservationOf, writeAtPace } from '../request-budget.js';
import { chunksOf, type JsonText, type LongText } from './json-text.js';

/** How one result is sent: its headers, and the text around its JSON. */
export interface Format {
  headers: Record<string, string>;
  before: string;
  after: string;
}

const json = (type: string): Format => ({
  headers: { 'content-type': `${type}; charset=utf-8` },
  before: '',
  after: '',
});

export const PLAIN_JSON = json('application/json');
export const GRAPHQL_JSON = json('application/graphql-response+json');
const ONE_EVENT: Format = {
  headers: { 'content-type': 'text/event-stream', 'cache-control': 'no-cache' },
  before: 'event: next\ndata: ',
  after: '\n\nevent: complete\ndata:\n\n',
};

/** Where a client likes several equally, the first wins. */
const FORMATS = new Map([
  ['application/json; charset=utf-8', PLAIN_JSON],
  ['application/graphql-response+json; charset=utf-8', GRAPHQL_JSON],
]);
const EVENT_STREAM = 'text/event-stream; charset=utf-8';

function preferred(accept: string, types: string[]): string | undefined {
  return new Negotiator({ headers: { accept } }).mediaType(types);
}

/** The kind of JSON that an Accept header prefers, or else an event stream. Undefined if it takes neither. */
export function formatFor(accept: string | undefined): Format | undefined {
  if (!accept || accept === '*/*' || accept === 'application/json') return PLAIN_JSON;
  const type = preferred(accept, [...FORMATS.keys()]);
  if (type) return FORMATS.get(type);
  return preferred(accept, [EVENT_STREAM]) ? ONE_EVENT : undefined;
}

/** Whether an Accept header prefers a web page to any form of result, as a browser's does. */
export function prefersPage(accept: string | undefined): boolean {
  if (!accept?.includes('text/html')) return false;
  return preferred(accept, [...FORMATS.keys(), EVENT_STREAM, 'text/html']) === 'text/html';
}

/** A result as a Fetch response. A long body is read only if a plugin asks for it. */
export function toResponse(
  Class: typeof Response,
  { headers, before, after }: Format,
  result: JsonText,
  init: { status: number; headers: Record<string, string> | undefined },
): Response {
  const body =
    typeof result === 'string' ? before + result + after : Readable.from(whole(before, result, after));
  return new Class(body as BodyInit, { status: init.status, headers: { ...headers, ...init.headers } });
}

function* whole(before: string, result: LongText, after: string): Generator<Buffer> {
  yield Buffer.from(before + result.toString() + after);
}

/** Takes over the headers that plugins have added. The length is set by whatever writes the body. */
export function copyHeaders({ headers }: Response, response: ServerResponse): void {
  for (const [name, value] of headers)
    if (name !== 'set-cookie' && name !== 'content-length') response.setHeader(name, value);
  for (const cookie of headers.getSetCookie()) response.appendHeader('set-cookie', cookie);
}

/** Sends the status and body of a response that a plugin has made. */
export async function sendResponse(response: ServerResponse, { status, body }: Response): Promise<void> {
  response.statusCode = status;
  for await (const chunk of body ?? []) await writeAtPace(response, Buffer.from(chunk));
  response.end();
}

/** Sends a result. A long one goes at its client's pace, and gives its room back as it drains. */
export function sendResult(
  response: ServerResponse,
  { headers, before, after }: Format,
  status: number,
  result: JsonText,
): Promise<void> | undefined {
  if (typeof result === 'string') {
    const text = before + result + after;
    response.writeHead(status, { ...headers, 'content-length': Buffer.byteLength(text) }).end(text);
    return undefined;
  }
  const chunks = [Buffer.from(before), ...chunksOf(result), Buffer.from(after)].reverse();
  const bytes = chunks.reduce((sum, chunk) => sum + chunk.length, 0);
  response.writeHead(status, { ...headers, 'content-length': bytes });
  return sendChunks(response, chunks, bytes);
}

/** @param chunks Last first. */
async function sendChunks(response: ServerResponse, chunks: Buffer[], bytes: number): Promise<void> {
  const reservation = reservationOf(response.req);
  let unsent = bytes;
  for (let chunk = chunks.pop(); chunk && !response.destroyed; chunk = chunks.pop()) {
    reservation.resize(Math.min(reservation.bytes, unsent));
    await writeAtPace(response, chunk);
    unsent -= chunk.length;
    await pause();
  }
  response.end();
}
