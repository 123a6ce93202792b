import { UPLOADED_IMAGE } from '../../conventions/producers/open-llmetry.js';
import type { Group } from './request.js';

const PATH = /^\/v2\/traces\/([\da-f]{1,39})\/spans\/([\da-f]{1,20})\/images(?:\/([\w.+-]{1,200}))?$/i;

export interface ImagePlace {
  traceId: string;
  spanId: string;
  /** Absent while the SDK is only asking where to upload. */
  name: string | undefined;
}

/** The span and the image that a path of OpenLLMetry's names. Undefined for any other path. */
export function readImagePath(path: string): ImagePlace | undefined {
  const [, traceId, spanId, name] = PATH.exec(path) ?? [];
  if (!traceId || !spanId) return undefined;
  // The SDK for JavaScript writes ids in hex, and that for Python as decimal numbers.
  const isHex = (traceId.length === 32 && spanId.length === 16) || /\D/.test(traceId + spanId);
  const hex = (id: string, digits: number) => (isHex ? id : BigInt(id).toString(16).padStart(digits, '0'));
  return { traceId: hex(traceId, 32), spanId: hex(spanId, 16), name };
}

/** An image as a log record of its span, so that it is stored, limited and erased as the span's other content is. */
export function imageAsLog({ traceId, spanId, name }: ImagePlace & { name: string }, base64: string): Group {
  const uri = `data:image/${name.slice(name.lastIndexOf('.') + 1)};base64,${base64}`;
  const values = Object.entries({ name, uri }).map(([key, text]) => ({ key, value: { stringValue: text } }));
  const record = { traceId, spanId, eventName: UPLOADED_IMAGE, body: { kvlistValue: { values } } };
  return { signal: 'logs', items: [record], resource: {}, scope: {} };
}
