import { crc32 } from 'node:zlib';
import { BodyPack, BodyPacker } from './body-pack.js';
import type { NewEntry, NewRow, Row } from './log.js';

// A database takes about as long over a small row as over a large one, so the entries of a commit share rows.
//
// A row has the position of its last entry. Its header has a line for each entry. Its body is a zero byte, a CRC-32
// of the rest, and a `BodyPack`. An entry that is erased from the middle of a row leaves an empty line and an empty
// body. A row of one entry has that entry's body as it is, which is also the only kind of row in formats 1 and 2.

/** Reading one entry reads its whole row, so a row ends at one of these. A larger body has a row to itself. */
const ROW_ENTRIES = 256;
const ROW_BYTES = 256 * 1024;

const PACK_AT = 5;
/** It yields after about this many bytes of bodies. */
const STEP_BYTES = 256 * 1024;
/** What each body of a pack with a wrong checksum reads as. It is no JSON, so nobody takes it for an event's. */
const DAMAGED = Buffer.from('damaged');

interface RowEntry {
  header: string;
  body: string | Buffer;
}

/** Bodies by their index. */
export type BodyList = Pick<BodyPack, 'count' | 'bytesOf'>;

export function bodiesOf(body: Buffer): BodyList {
  if (body[0] !== 0) return { count: 1, bytesOf: () => body };
  const pack = body.subarray(PACK_AT);
  if (pack.length > 0 && body.readUInt32LE(1) === crc32(pack)) return new BodyPack(pack);
  return { count: ROW_ENTRIES, bytesOf: () => DAMAGED };
}

/** The body of the entry that lies `back` positions before a row's own; null if the row has none there. */
export function bodyAt(bodies: BodyList, back: number): Buffer | null {
  const body = back >= 0 && back < bodies.count ? bodies.bytesOf(bodies.count - 1 - back) : null;
  return body?.length ? body : null;
}

/** A row's headers, which are empty for erased entries, and the position of the first. */
export function headersOf({ position, header }: Row<'header'>): { first: number; headers: string[] } {
  const headers = header.split('\n');
  return { first: position - headers.length + 1, headers };
}

/** Holds one body at a time, as UTF-8, in which a character of a string takes up to three bytes. */
const scratch = Buffer.allocUnsafeSlow(3 * ROW_BYTES);

class RowWriter {
  readonly #headers: string[] = [];
  readonly #packer: BodyPacker;
  #headerBytes = 0;

  constructor(expectedBytes: number) {
    this.#packer = new BodyPacker(Math.min(expectedBytes, ROW_BYTES));
  }

  get isFull(): boolean {
    return this.#headers.length >= ROW_ENTRIES || this.#headerBytes + this.#packer.bytes >= ROW_BYTES;
  }

  add({ header, body }: RowEntry): void {
    this.#headers.push(header);
    this.#headerBytes += header.length;
    this.#packer.add(typeof body === 'string' ? scratch.subarray(0, scratch.write(body)) : body);
  }

  finish(position: number): NewRow {
    const body = this.#packer.finish(PACK_AT);
    body[0] = 0;
    body.writeUInt32LE(crc32(body.subarray(PACK_AT)), 1);
    return { position, header: this.#headers.join('\n'), body };
  }
}

/** The rows for entries that take the positions after `head`. It yields to offer a pause. */
export function* toRows(head: number, entries: readonly NewEntry[]): Generator<undefined, NewRow[]> {
  const rows: NewRow[] = [];
  const mayShare = (index: number) =>
    index < entries.length && (entries[index] as NewEntry).body.length <= ROW_BYTES;
  let left = entries.reduce((sum, { body }) => sum + body.length, 0);
  let pauseAt = left - STEP_BYTES;
  let writer: RowWriter | undefined;
  for (let index = 0; index < entries.length; index++) {
    const entry = entries[index] as NewEntry;
    const position = head + 1 + index;
    if (mayShare(index) && mayShare(index + 1)) writer ??= new RowWriter(left);
    if (writer) writer.add(entry);
    else rows.push({ position, header: entry.header, body: entry.body });
    if (writer && (writer.isFull || !mayShare(index + 1))) {
      rows.push(writer.finish(position));
      writer = undefined;
    }
    left -= entry.body.length;
    if (left > pauseAt) continue;
    pauseAt = left - STEP_BYTES;
    yield;
  }
  return rows;
}

/**
 * A row written anew from the entries that stay, so that nothing of the others is in its pool; null if none stays.
 * It yields to offer a pause.
 */
export function* rowWithout(
  row: Row<'header' | 'body'>,
  isGone: (position: number) => boolean,
): Generator<undefined, NewRow | null> {
  const { first, headers } = headersOf(row);
  const stays = (header: string, index: number) => header !== '' && !isGone(first + index);
  const [from, to] = [headers.findIndex(stays), headers.findLastIndex(stays)];
  if (from < 0) return null;
  const bodies = bodiesOf(row.body);
  const bodyOf = (index: number) => bodyAt(bodies, headers.length - 1 - index) ?? DAMAGED;
  if (from === to)
    return { position: first + to, header: headers[to] as string, body: bodyOf(to).toString() };
  const writer = new RowWriter(row.body.length);
  for (let index = from; index <= to; index++, yield) {
    const header = headers[index] as string;
    writer.add(stays(header, index) ? { header, body: bodyOf(index) } : { header: '', body: '' });
  }
  return writer.finish(first + to);
}
