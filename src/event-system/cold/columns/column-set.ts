import type { Task } from '../../task.js';

// A column set is named columns of numbers, the texts that they refer to, and a few facts about the whole. Its bytes
// are the length of a JSON head, that head, and then each column in the narrowest integers that hold it, or as
// doubles.

const ARRAYS = { 1: Uint8Array, 2: Uint16Array, 4: Uint32Array, 8: Float64Array };
type Numbers = Uint16Array | Uint32Array | Int32Array | Float64Array;
const ALIGNMENT = 8;

interface Layout {
  length: number;
  /** Bytes for each value; 0 if all are the same. */
  width: 0 | keyof typeof ARRAYS;
  /** Added to each stored value. */
  base: number;
  /** Whether a stored 0 stands for NaN. */
  hasGaps: boolean;
  /** If set, each value is stored as its step from the one before, and this comes before the first. */
  start?: number;
}

interface Head<About> {
  about: About;
  texts: (string | null)[];
  columns: Record<string, Layout>;
}

const aligned = (bytes: number) => Math.ceil(bytes / ALIGNMENT) * ALIGNMENT;

function rangeOf(values: Float64Array) {
  let [least, most, hasGaps, isWhole] = [Infinity, -Infinity, false, true];
  for (let at = 0; at < values.length; at++) {
    const value = values[at] as number;
    if (value < least) least = value;
    if (value > most) most = value;
    if (Number.isNaN(value)) hasGaps = true;
    else isWhole &&= Number.isSafeInteger(value);
  }
  return least > most ? { least: 1, most: 0, hasGaps, isWhole } : { least, most, hasGaps, isWhole };
}

function encode(given: readonly number[], inSteps: boolean): [Layout, Uint8Array] {
  const values = Float64Array.from(given);
  const { length } = values;
  let range = rangeOf(values);
  const start = inSteps && range.isWhole && !range.hasGaps && range.least >= 0 ? values[0] : undefined;
  if (start !== undefined) {
    for (let at = length - 1; at > 0; at--) values[at] = (values[at] as number) - (values[at - 1] as number);
    values[0] = 0;
    range = rangeOf(values);
  }
  const { least, most, hasGaps, isWhole } = range;
  const base = least - Number(hasGaps);
  if (!isWhole || most - base >= 2 ** 32)
    return [{ length, width: 8, base: 0, hasGaps: false, start }, new Uint8Array(values.buffer)];
  const width = ([0, 1, 2, 4] as const).find((bytes) => most - base < 2 ** (8 * bytes)) ?? 4;
  // An integer array stores NaN as 0.
  for (let at = 0; at < length; at++) values[at] = (values[at] as number) - base;
  const bytes = new Uint8Array(width ? new ARRAYS[width](values).buffer : new ArrayBuffer(0));
  return [{ length, width, base, hasGaps, start }, bytes];
}

export class ColumnSetWriter<Name extends string> {
  readonly #numbers = new Map<string | null, number>([[null, 0]]);
  readonly #columns = new Map<Name, number[]>();

  /** @param rising The columns whose neighbours are close to each other. */
  constructor(private readonly rising: readonly Name[] = []) {}

  /** The number that stands for a text; 0 for null. */
  text(text: string | null): number {
    const known = this.#numbers.get(text);
    return known ?? this.#numbers.set(text, this.#numbers.size).size - 1;
  }

  /** To add values to. */
  column(name: Name): number[] {
    if (!this.#columns.has(name)) this.#columns.set(name, []);
    return this.#columns.get(name) as number[];
  }

  /** Adds a value to each of some columns. */
  add(row: Partial<Record<Name, number>>): void {
    for (const name in row) this.column(name).push(row[name] as number);
  }

  *finish(about: unknown = null): Task<Buffer> {
    const head: Head<unknown> = { about, texts: [...this.#numbers.keys()], columns: {} };
    const parts: Uint8Array[] = [];
    for (const [name, values] of this.#columns) {
      const [layout, bytes] = encode(values, this.rising.includes(name));
      head.columns[name] = layout;
      parts.push(bytes);
      yield;
    }
    const json = Buffer.from(JSON.stringify(head));
    const length = Buffer.alloc(ALIGNMENT);
    length.writeUInt32LE(json.length);
    return Buffer.concat(
      [length, json, ...parts].flatMap((part) => [part, Buffer.alloc(aligned(part.length) - part.length)]),
    );
  }
}

/** Reads a column set. A column is decoded when it is asked for, and one that was never written is empty. */
export class ColumnSet<Name extends string, About = null> {
  readonly about: About;
  readonly texts: readonly (string | null)[];
  /** About the memory that it takes once its columns are decoded. */
  readonly bytes: number;
  readonly #content: Uint8Array;
  readonly #places: Record<string, Layout & { offset?: number }>;
  readonly #decoded = new Map<string, Float64Array>();

  constructor(content: Buffer) {
    const length = content.readUInt32LE();
    const head: Head<About> = JSON.parse(content.toString('utf8', ALIGNMENT, ALIGNMENT + length));
    ({ about: this.about, texts: this.texts } = head);
    this.#content = content.byteOffset % ALIGNMENT === 0 ? content : new Uint8Array(content);
    this.bytes = content.length + length + head.texts.length * 32;
    let offset = ALIGNMENT + aligned(length);
    this.#places = head.columns;
    for (const layout of Object.values(this.#places)) {
      layout.offset = offset;
      offset += aligned(layout.length * layout.width);
      this.bytes += layout.length * 8;
    }
  }

  /** The number that stands for a text; -1, which no column holds, if it has none. */
  find(text: string): number {
    return this.texts.indexOf(text);
  }

  /** False if a column is empty, or has only NaN. */
  hasValues(name: Name): boolean {
    const place = this.#places[name];
    return place !== undefined && !(place.width === 0 && place.hasGaps);
  }

  /** The same array each time. */
  column(name: Name): Float64Array {
    let values = this.#decoded.get(name);
    if (!values) {
      values = this.decode(name, Float64Array);
      this.#decoded.set(name, values);
    }
    return values;
  }

  /** A column in an array of its own, of a type that can hold its values. */
  decode<Values extends Numbers>(name: Name, Type: new (length: number) => Values): Values {
    const place = this.#places[name];
    if (!place) return new Type(0);
    const { width, offset = 0, base, hasGaps, start, length } = place;
    const { buffer, byteOffset } = this.#content;
    const values = new Type(length);
    if (width === 0 && start === undefined) return values.fill(hasGaps ? Number.NaN : base) as Values;
    if (width !== 0) values.set(new ARRAYS[width](buffer as ArrayBuffer, byteOffset + offset, length));
    if (start !== undefined) {
      for (let at = 0, sum = start; at < length; at++) values[at] = sum += (values[at] as number) + base;
    } else if (base !== 0 || hasGaps) {
      for (let at = 0; at < length; at++)
        values[at] = hasGaps && values[at] === 0 ? Number.NaN : (values[at] as number) + base;
    }
    return values;
  }
}
