import type { ServerResponse } from 'node:http';
import { pause } from '../../core/scheduler.js';
import { claimOf, writeAtPace } from '../request-budget.js';
import { chunksOf, type JsonText } from './json-text.js';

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

const FORMATS = new Map([
  ['*/*', PLAIN_JSON],
  ['application/*', PLAIN_JSON],
  ['application/json', PLAIN_JSON],
  ['application/graphql-response+json', GRAPHQL_JSON],
  ['text/*', ONE_EVENT],
  ['text/event-stream', ONE_EVENT],
]);

/** The first kind of JSON that an Accept header names, or else an event stream. Undefined if it takes neither. */
export function formatFor(accept: string | undefined): Format | undefined {
  let stream: Format | undefined;
  for (const range of (accept || '*/*').toLowerCase().split(',')) {
    const [type = '', ...parameters] = range.split(';');
    if (parameters.some((parameter) => /^\s*charset=(?!"?utf-8)/.test(parameter))) continue;
    const format = FORMATS.get(type.trim());
    if (format === ONE_EVENT) stream = format;
    else if (format) return format;
  }
  return stream;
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
  const claim = claimOf(response.req);
  let unsent = bytes;
  for (let chunk = chunks.pop(); chunk && !response.destroyed; chunk = chunks.pop()) {
    claim.resize(Math.min(claim.bytes, unsent));
    await writeAtPace(response, chunk);
    unsent -= chunk.length;
    await pause();
  }
  response.end();
}
