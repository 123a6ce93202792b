import { badInput } from '../../core/errors.js';
import { setKey } from '../../core/json.js';
import {
  CLOSE_ARRAY,
  CLOSE_OBJECT,
  JsonScanner,
  OPEN_ARRAY,
  OPEN_OBJECT,
  QUOTE,
  SPACE,
} from '../../core/json-scanner.js';
import type { Limits } from '../../core/limits.js';
import { parseJson } from '../../core/parse-json.js';
import { parseText } from '../../core/sliced-json.js';
import { outlineCounter } from './request.js';
import type { Deferred, Message } from './values.js';

/** The keys that lead from a request down to its lists of spans and log records, and the keys of those lists. */
const BRANCH = /^(?:trace|result|batches|(?:resource|scope|instrumentation_?library)_?(?:spans|logs))$/i;
const LEAVES = /^(?:spans|log_?records)$/i;
const MAX_DEPTH = 12;
const STEP_BYTES = 64 * 1024;

const code = (char: string) => char.charCodeAt(0);
const utf8 = new TextDecoder('utf-8', { fatal: true });

class OutlineReader {
  #at: number;
  #pauseAt = STEP_BYTES;
  readonly #count: () => void;
  readonly #scanner: JsonScanner;
  /** How many brackets are open in the value that is being skipped. */
  #depth = 0;

  constructor(
    private readonly bytes: Buffer,
    private readonly limits: Limits,
  ) {
    this.#at = bytes.toString('utf8', 0, 3) === '\uFEFF' ? 3 : 0;
    this.#scanner = new JsonScanner(bytes);
    this.#count = outlineCounter(limits);
  }

  *read(): Generator<undefined, unknown> {
    if (this.bytes.length === 0) return {};
    const outline = yield* this.#value('branch', 0);
    if ((yield* this.#peek()) !== undefined) throw this.#unexpected();
    return outline;
  }

  *#value(kind: 'branch' | 'leaves' | 'leaf', depth: number): Generator<undefined, unknown> {
    this.#count();
    const first = yield* this.#peek();
    if (first === OPEN_ARRAY && kind !== 'leaf' && depth < MAX_DEPTH) {
      const items: unknown[] = [];
      while (yield* this.#hasNext(']', items.length === 0)) {
        items.push(yield* this.#value(kind === 'leaves' ? 'leaf' : kind, depth + 1));
      }
      return items;
    }
    if (first === OPEN_OBJECT && kind === 'branch' && depth < MAX_DEPTH) {
      const message: Message = {};
      for (let count = 0; yield* this.#hasNext('}', count === 0); count++) {
        if ((yield* this.#peek()) !== QUOTE) throw this.#unexpected();
        const key = (yield* this.#skip())() as string;
        yield* this.#take(':');
        const inner = BRANCH.test(key) ? 'branch' : LEAVES.test(key) ? 'leaves' : 'leaf';
        setKey(message, key, yield* this.#value(inner, depth + 1));
      }
      return message;
    }
    const leaf = yield* this.#skip();
    return kind === 'leaf' ? leaf : leaf();
  }

  /** Moves past the bracket or comma before the next member, or past the closing bracket if there is none. */
  *#hasNext(closing: string, isFirst: boolean): Generator<undefined, boolean> {
    if (isFirst) this.#at++;
    if ((yield* this.#peek()) === code(closing)) {
      this.#at++;
      return false;
    }
    if (!isFirst) yield* this.#take(',');
    return true;
  }

  *#take(char: string): Generator<undefined, void> {
    if ((yield* this.#peek()) !== code(char)) throw this.#unexpected();
    this.#at++;
  }

  /** The next byte that is not blank. */
  *#peek(): Generator<undefined, number | undefined> {
    for (; ; this.#at++) {
      if (this.#stepIsOver()) yield;
      const byte = this.bytes[this.#at];
      if (byte === undefined || byte > SPACE) return byte;
    }
  }

  #stepIsOver(): boolean {
    if (this.#at < this.#pauseAt) return false;
    this.#pauseAt = this.#at + STEP_BYTES;
    return true;
  }

  /** Moves to the end of a key or value, by its quotes and brackets alone. */
  *#skip(): Generator<undefined, Deferred> {
    const start = this.#at;
    this.#scanner.at = start;
    while (!this.#scanStep()) {
      if (this.#at >= this.bytes.length) throw this.#unexpected();
      if (this.#stepIsOver()) yield;
    }
    return this.#defer(start, this.#at);
  }

  /** Returns whether it reached the end in this step. */
  #scanStep(): boolean {
    const scanner = this.#scanner;
    const stop = Math.min(this.#pauseAt, this.bytes.length);
    for (let byte = scanner.next(stop); byte; byte = scanner.next(stop)) {
      if (byte === OPEN_OBJECT || byte === OPEN_ARRAY) this.#depth++;
      else if (this.#depth === 0) {
        this.#at = scanner.at - 1;
        return true;
      } else if (byte === CLOSE_OBJECT || byte === CLOSE_ARRAY) this.#depth--;
    }
    this.#at = scanner.at;
    return false;
  }

  #defer(start: number, end: number): Deferred {
    const part: Deferred = () => parseJson(decode(this.bytes.subarray(start, end)), this.limits);
    if (end - start > 4 * STEP_BYTES)
      part.inSlices = () => parseText(this.bytes.subarray(start, end), this.limits);
    return part;
  }

  #unexpected(): Error {
    const problem = this.#at < this.bytes.length ? `byte ${this.#at + 1} is unexpected` : 'it is cut off';
    return badInput(`This is not valid JSON for an OTLP request: ${problem}.`);
  }
}

function decode(bytes: Uint8Array): string {
  try {
    return utf8.decode(bytes);
  } catch {
    throw badInput('The body is not UTF-8 text.');
  }
}

/**
 * Reads the outline of an OTLP request in JSON. Each span, log record, resource and scope in it is left
 * {@link Deferred}, since parsing 64 MiB at once would hold up the server for a second.
 */
export function readJsonOutline(body: Buffer, limits: Limits): Generator<undefined, unknown> {
  return new OutlineReader(body, limits).read();
}
