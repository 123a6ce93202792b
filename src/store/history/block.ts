import { pacedInBackground } from '../../core/pacer.js';
import { BodyPack, BodyPacker } from '../../log/body-pack.js';
import type { Blob, LogEntry } from '../../log/log.js';
import { newId, QUALITY, toBlob, toWords } from './blob.js';
import { toFilterBlob } from './filter-blobs.js';
import { FILTER_VERSION, filterOf } from './text-filter.js';

/** Some entries of a segment, as four blobs, so that each reader inflates only what it needs. */
export interface SealedBlock {
  entries: number;
  /** The size of its entries, and that of its bodies with repeats stored once. */
  rawBytes: number;
  packBytes: number;
  /** The ids of its blobs. */
  positions: number;
  headers: number;
  bodies: number;
  filter: number;
  /** Absent for version 1. */
  filterVersion?: number;
}

export const PARTS = ['positions', 'headers', 'bodies', 'filter'] as const;

export const blobsOf = (block: SealedBlock): number[] => PARTS.map((part) => block[part]);

/** A block, and those of its blobs that have yet to be stored. */
export interface NewBlock {
  block: SealedBlock;
  blobs: Blob[];
}

/** The first as a double, then the step to each next. Positions in a segment are less than 2^31 apart. */
export function encodePositions(positions: readonly number[]): Buffer {
  const first = Buffer.alloc(8);
  first.writeDoubleLE(positions[0] as number);
  const steps = positions.slice(1).map((position, at) => position - (positions[at] as number));
  return Buffer.concat([first, toWords(steps)]);
}

export function decodePositions(bytes: Buffer): Float64Array {
  const positions = new Float64Array(bytes.length / 4 - 1);
  positions[0] = bytes.readDoubleLE();
  for (let at = 1; at < positions.length; at++)
    positions[at] = (positions[at - 1] as number) + bytes.readInt32LE(4 + at * 4);
  return positions;
}

/** Headers are JSON, so none has a line break. */
export const encodeHeaders = (headers: readonly string[]) => Buffer.from(headers.join('\n'));
export const decodeHeaders = (bytes: Buffer) => bytes.toString().split('\n');

/** The headers of one block, each made into a string only when it is asked for. */
export class HeaderLines {
  readonly #starts = [0];

  constructor(private readonly content: Buffer) {
    for (let at = content.indexOf(10); at >= 0; at = content.indexOf(10, at + 1)) this.#starts.push(at + 1);
    this.#starts.push(content.length + 1);
  }

  get bytes(): number {
    return this.content.length + this.#starts.length * 8;
  }

  text(index: number): string {
    return this.content.toString('utf8', this.#starts[index], (this.#starts[index + 1] as number) - 1);
  }
}

/**
 * Compression gets about the same time for each byte that was sent. So it is thorough where repeats have left no more
 * than one byte in this many, and quick elsewhere.
 */
const THOROUGH_RATIO = 10;

export class BlockWriter {
  rawBytes = 0;
  largestBodyBytes = 0;
  readonly #positions: number[] = [];
  readonly #headers: string[] = [];
  #headerBytes = 0;
  readonly #packer = new BodyPacker();

  get entries(): number {
    return this.#positions.length;
  }

  get packBytes(): number {
    return this.#packer.bytes;
  }

  /** Its size before compression. */
  get bytes(): number {
    return this.#packer.bytes + this.#headerBytes;
  }

  add({ position, header }: LogEntry, body: Buffer): void {
    this.#positions.push(position);
    this.#headers.push(header);
    this.#headerBytes += header.length;
    this.rawBytes += header.length + body.length;
    this.largestBodyBytes = Math.max(this.largestBodyBytes, body.length);
    this.#packer.add(body);
  }

  async finish(): Promise<NewBlock> {
    const pack = this.#packer.finish();
    const isThorough = pack.length * THOROUGH_RATIO <= this.rawBytes;
    const blobs = await Promise.all([
      toBlob(encodePositions(this.#positions), newId('part'), QUALITY.quick),
      toBlob(encodeHeaders(this.#headers), newId('part'), isThorough ? QUALITY.data : QUALITY.quick),
      toBlob(pack, newId('part'), isThorough ? QUALITY.prose : QUALITY.quick),
      pacedInBackground(filterOf(new BodyPack(pack))).then(toFilterBlob),
    ]);
    const [{ id: positions }, { id: headers }, { id: bodies }, { id: filter }] = blobs;
    const { entries, rawBytes, packBytes } = this;
    const ids = { positions, headers, bodies, filter };
    return { block: { entries, rawBytes, packBytes, ...ids, filterVersion: FILTER_VERSION }, blobs };
  }
}
