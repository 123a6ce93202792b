import { DEFAULT_LIMITS } from '../../core/limits.js';
import type { Place } from '../../ingest/jsonl/record-splitter.js';

/** A request of this size keeps a live server busy only briefly. */
export const USUAL: Size = { uploads: 2000, bytes: DEFAULT_LIMITS.requestBytes / 8 };

export interface Size {
  uploads: number;
  bytes: number;
}

/** One event, span or log record as JSON; or why a record gave none. Both queue up, so that rejections are told in order. */
export interface Content {
  json?: string;
  error?: string;
  /** The error describes the whole file, so it is told only the first time. */
  once?: boolean;
  /** The OTLP request around a span or log record. Those of one scope share it. */
  wrapper?: { before: string; after: string };
  /** How a rejection names a span or log record. */
  label?: string;
  /** It is from the same record as the one before. They go in one request if they can, to share their thread. */
  continues?: boolean;
}

/** The query parameters of a request. Uploads go together only if they share this very object. */
export type Parameters = Record<string, string | undefined>;

/** The file that an upload is from. */
export interface Origin {
  /** For its events. Spans and log records take the uploader's. */
  parameters: Parameters;
  /** How a message names one of its lines. */
  locate(line: number): string;
}

/** Its JSON waits as bytes, which lie outside the heap and need no more work before they are sent. */
export type Upload = Place & Omit<Content, 'json'> & { origin: Origin; json: Buffer | undefined };

export function uploadOf({ line, item }: Place, origin: Origin, content: Content): Upload {
  const json = content.json === undefined ? undefined : Buffer.from(content.json);
  return { line, item, origin, ...content, json };
}

/** The uploads of one request. */
export interface Batch {
  uploads: Upload[];
  isOtlp: boolean;
  parameters: Parameters;
  body: Buffer<ArrayBuffer>;
}

const [LINE_END, COMMA] = [Buffer.from('\n'), Buffer.from(',')];

/** What one upload adds to a body. `open` is the OTLP request that the one before it lies in. */
function piecesOf({ json, wrapper }: Upload, open: Content['wrapper']): Buffer[] {
  if (!json) return [];
  if (!wrapper) return [json, LINE_END];
  if (wrapper === open) return [COMMA, json];
  return [Buffer.from(`${open ? `${open.after},` : '['}${wrapper.before}`), json];
}

/** Takes what fits in one request from the front of a queue. `most` is what the server is known to take. */
export function nextBatch(queue: readonly Upload[], most: Size): Batch {
  const first = queue.find(({ json }) => json !== undefined);
  const [isOtlp, parameters] = [first?.wrapper !== undefined, first?.origin.parameters ?? {}];
  const uploads: Upload[] = [];
  const body: Buffer[] = [];
  let bytes = 0;
  let open: Content['wrapper'];
  for (const upload of queue) {
    const { json, wrapper, continues, origin } = upload;
    const fits = isOtlp ? wrapper !== undefined : !wrapper && origin.parameters === parameters;
    if (json !== undefined && !fits) break;
    const pieces = piecesOf(upload, open);
    for (const piece of pieces) bytes += piece.length;
    const isPast = (size: Size) => uploads.length >= size.uploads || bytes > size.bytes;
    if (uploads.length > 0 && (isPast(most) || (!continues && isPast(USUAL)))) break;
    uploads.push(upload);
    body.push(...pieces);
    open = wrapper ?? open;
  }
  if (open) body.push(Buffer.from(`${open.after}]`));
  return { uploads, isOtlp, parameters, body: Buffer.concat(body) };
}
