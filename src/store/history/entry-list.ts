import type { LogEntry } from '../../log/log.js';
import { type BodyList, bodyAt } from '../../log/rows.js';
import { outlineOf } from './header-outline.js';

/** It yields after this many entries. */
const SLICE_ENTRIES = 8192;

/** The entries from one index of a list until another. */
export type Range = [from: number, until: number];

/**
 * The entries that a segment is made of. They stay in the rows and blocks that they were read from, their *sources*,
 * and the list has only numbers for each: a hundred thousand objects would keep the garbage collector busy.
 */
export class EntryList {
  /** The size of all headers and bodies. */
  rawBytes = 0;
  /** The sum of each run's largest body. No entries that are added can make {@link sharedBytes} more than this. */
  largestBytes = 0;
  /** By source, its headers as lines. */
  readonly #headers: string[] = [];
  /** By source, once they have been read. */
  readonly bodies: (BodyList | undefined)[] = [];

  readonly positions: number[] = [];
  readonly #sources: number[] = [];
  /** Where its line starts, and how many lines come after it. */
  readonly #starts: number[] = [];
  readonly #linesAfter: number[] = [];
  readonly #bodyBytes: number[] = [];
  readonly #runs: number[] = [];

  /** Runs are numbered in the order in which they are met. The entries without a run count as one. */
  readonly #runNumbers = new Map<string | undefined, number>();
  readonly #threadOfRun: (string | undefined)[] = [];
  readonly #largestOfRun: number[] = [];

  get length(): number {
    return this.positions.length;
  }

  /**
   * Returns the number of the source.
   * @param positionOf Is asked about each line that is not empty, in order. Null leaves it out.
   */
  addSource(headers: string, positionOf: (linesAfter: number) => number | null): number {
    const source = this.#headers.push(headers) - 1;
    this.bodies.push(undefined);
    const lines = headers.split('\n');
    for (let line = 0, start = 0; line < lines.length; line++) {
      const header = lines[line] as string;
      const linesAfter = lines.length - 1 - line;
      const position = header ? positionOf(linesAfter) : null;
      if (position !== null) {
        this.positions.push(position);
        this.#sources.push(source);
        this.#starts.push(start);
        this.#linesAfter.push(linesAfter);
        this.#note(header);
      }
      start += header.length + 1;
    }
    return source;
  }

  entry(index: number): LogEntry {
    const headers = this.#headers[this.#sources[index] as number] as string;
    const start = this.#starts[index] as number;
    const end = this.#linesAfter[index] === 0 ? headers.length : headers.indexOf('\n', start);
    return { position: this.positions[index] as number, header: headers.slice(start, end) };
  }

  /** Null if it was erased before its source's bodies were read. */
  body(index: number): Buffer | null {
    const bodies = this.bodies[this.#sources[index] as number];
    return bodies ? bodyAt(bodies, this.#linesAfter[index] as number) : null;
  }

  /**
   * The indexes of each thread's entries, or of each run's that has none. Each run's are in the order of the ranges.
   * It yields to offer a pause.
   */
  *groups(ranges: readonly Range[]): Generator<undefined, number[][]> {
    const byKey = new Map<string | number, number[]>();
    const byRun = new Array<number[] | undefined>(this.#threadOfRun.length);
    for (const [from, until] of ranges) {
      for (let index = from; index < until; index++) {
        const run = this.#runs[index] as number;
        let group = byRun[run];
        if (!group) {
          const key = this.#threadOfRun[run] ?? run;
          group = byRun[run] = byKey.get(key) ?? [];
          byKey.set(key, group);
        }
        group.push(index);
        if (index % SLICE_ENTRIES === 0) yield;
      }
    }
    return [...byKey.values()];
  }

  /**
   * About how many bytes are saved by sealing the entries from an index on together with those before it. A thread
   * that has entries on both sides is likely to repeat the smaller of its largest bodies on each.
   */
  *sharedBytes(border: number): Generator<undefined, number> {
    let shared = 0;
    for (const group of yield* this.groups([[0, this.length]])) {
      let [before, after] = [0, 0];
      for (const index of group) {
        const bytes = this.#bodyBytes[index] as number;
        if (index < border) before = Math.max(before, bytes);
        else after = Math.max(after, bytes);
      }
      shared += Math.min(before, after);
    }
    return shared;
  }

  #note(header: string): void {
    const { bodyBytes, run, thread } = outlineOf(header);
    let number = this.#runNumbers.get(run);
    if (number === undefined) {
      number = this.#threadOfRun.push(undefined) - 1;
      this.#runNumbers.set(run, number);
      this.#largestOfRun.push(0);
    }
    const growth = bodyBytes - (this.#largestOfRun[number] as number);
    if (growth > 0) {
      this.#largestOfRun[number] = bodyBytes;
      this.largestBytes += growth;
    }
    if (run && thread) this.#threadOfRun[number] ??= thread;
    this.#runs.push(number);
    this.#bodyBytes.push(bodyBytes);
    this.rawBytes += header.length + bodyBytes;
  }
}
