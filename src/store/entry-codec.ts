import { READING_VERSION } from '../conventions/index.js';
import type { JsonObject, JsonValue } from '../core/json.js';
import { parseText } from '../core/sliced-json.js';
import type { Header } from '../event-system/index.js';
import type { Body } from '../events/event.js';
import type { CommitTime } from './commit-clock.js';

// The text that logs store. docs/architecture.md describes it, and changing it needs a new FORMAT_VERSION.

/** Tells every server what was erased, without keeping any text of it. */
export interface Tombstone {
  position: number;
  /** The first position of each erased run. A server that has any of a run's events has that one. */
  runs: number[];
  /** Events without a run are erased up to this position. */
  runlessThrough: number;
  /** If retention did the erasing, the highest position that it took; else 0. */
  expiredThrough: number;
  /** If retention did the erasing, the `Traits` of the events. Format 1 had none. */
  traits?: number[] | undefined;
  /** The positions of single events without a run that are erased. */
  runless?: number[] | undefined;
  /** What it adds to the `Blocklist`: hashes of ids, and until when they count, in seconds since 1970. */
  blocks?: { runs: string; parents: string; until: number } | undefined;
  /** The delegates that it leaves without their parent. See `Orphans`. */
  orphans?: [firstPosition: number, ...hashes: number[]][] | undefined;
}

export interface StampedHeader extends Header, CommitTime {}

export interface StoredHeader extends StampedHeader {
  /** The version of the reading that derived its facts. Format 1 had none, and counts as 0. */
  reading: number;
}

/** The version stands before the JSON, so that a release that knows none fails on it and cannot misread it. */
export function encodeHeader(header: StampedHeader): string {
  const fields = [
    header.id,
    header.type,
    header.timestamp,
    header.receivedAt,
    header.bodyBytes,
    header.agentName,
    header.runId,
    header.threadId,
    header.parentEventId,
    header.name,
    header.flags,
    header.call,
    header.usage,
    header.cause,
    header.clockZero,
    header.extra,
    header.stampOffset,
  ];
  let length = fields.length;
  while (length > 5 && !fields[length - 1]) length--;
  return READING_VERSION + JSON.stringify(fields.slice(0, length));
}

export function encodeTombstone(tombstone: Omit<Tombstone, 'position'>): string {
  return JSON.stringify(tombstone);
}

export function decodeEntry(position: number, text: string): StoredHeader | Tombstone {
  if (text[0] === '{') return { ...JSON.parse(text), position };
  const start = text.indexOf('[');
  const fields = JSON.parse(text.slice(start));
  return {
    id: fields[0],
    type: fields[1],
    timestamp: fields[2],
    agentName: fields[5] ?? null,
    runId: fields[6] ?? null,
    threadId: fields[7] ?? null,
    parentEventId: fields[8] ?? null,
    position,
    receivedAt: fields[3],
    bodyBytes: fields[4],
    name: fields[9] ?? null,
    flags: fields[10] ?? 0,
    call: fields[11] ?? 0,
    usage: fields[12] ?? null,
    cause: fields[13] ?? 0,
    clockZero: fields[14] ?? null,
    extra: fields[15] ?? null,
    stampOffset: fields[16] ?? 0,
    reading: Number(text.slice(0, start)),
  };
}

export interface StoredBody extends Body {
  /** A hash of the input before defaults and middleware, to know a retry; 0 if no retry could name this event. */
  fingerprint: number;
}

export function bodyFields({ details, metadata }: Body, fingerprint: number): JsonValue {
  return [details, metadata, fingerprint];
}

export function encodeBody(body: Body, fingerprint: number): string {
  return JSON.stringify(bodyFields(body, fingerprint));
}

export function decodeBody(text: string): StoredBody {
  const [details, metadata, fingerprint] = JSON.parse(text);
  return { details, metadata, fingerprint };
}

/** About this much text is parsed in one step. */
const STEP_LENGTH = 256 * 1024;

/** Gives what {@link decodeBody} gives for each text, or null for none, a slice at a time. */
export function* decodeBodies(
  texts: readonly (string | null | undefined)[],
): Generator<undefined, (StoredBody | null)[]> {
  const bodies: (StoredBody | null)[] = [];
  let length = 0;
  for (const text of texts) {
    if (!text || text.length <= STEP_LENGTH) bodies.push(text ? decodeBody(text) : null);
    else {
      const [details, metadata, fingerprint] = (yield* parseText(text, null)) as [
        JsonObject,
        JsonObject,
        number,
      ];
      bodies.push({ details, metadata, fingerprint });
    }
    length += text?.length ?? 0;
    if (length < STEP_LENGTH) continue;
    length = 0;
    yield;
  }
  return bodies;
}
