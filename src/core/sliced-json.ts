import { badInput } from './errors.js';
import { setKey } from './json.js';
import {
  BACKSLASH,
  CLOSE_ARRAY,
  CLOSE_OBJECT,
  COLON,
  COMMA,
  JsonScanner,
  OPEN_ARRAY,
  OPEN_OBJECT,
  QUOTE,
  SPACE,
} from './json-scanner.js';
import type { Limits } from './limits.js';
import { paced } from './pacer.js';
import { checkShape, parseJson } from './parse-json.js';

/** About how much text is parsed in one step. */
const PIECE_BYTES = 64 * 1024;
/** A string is parsed in pieces too once it has proved longer than this. */
const LONG_STRING_BYTES = 16 * PIECE_BYTES;
const LETTER_U = 0x75;

type Container = unknown[] | Record<string, unknown>;

/** An array or object whose end has not been reached. */
interface Open {
  start: number;
  /** Where its members begin that have not been parsed. */
  unparsed: number;
  /** Where its latest member begins. */
  member: number;
  /** The members parsed so far. A small container has none: it is parsed as a part of the one around it. */
  value: Container | undefined;
  /** The latest member's value, if that was large and has been built. */
  child: Built | undefined;
}

interface Built {
  start: number;
  end: number;
  value: Container | string;
}

const utf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });
const invalid = (at: number) => badInput(`This is not valid JSON near byte ${at}.`);

/** Where a piece of a string may end: at the closing quote, or else outside any escape and any character's bytes. */
function endOfPiece(bytes: Uint8Array, from: number): number {
  const stop = Math.min(bytes.length, from + PIECE_BYTES);
  let at = from;
  while (at < stop && bytes[at] !== QUOTE)
    at += bytes[at] !== BACKSLASH ? 1 : bytes[at + 1] === LETTER_U ? 6 : 2;
  while (((bytes[at] ?? 0) & 0xc0) === 0x80) at++;
  return at;
}

/** Finds where members end, and gives runs of them to {@link parseJson}, which does all checking of the syntax. */
class Parser {
  readonly #open: Open[] = [];
  #root: Built | undefined;
  #containers = 0;
  readonly #scanner: JsonScanner;

  constructor(
    private readonly bytes: Uint8Array,
    /** Null for text that `JSON.stringify` wrote, which needs no guard. */
    private readonly limits: Limits | null,
  ) {
    this.#scanner = new JsonScanner(bytes);
  }

  *parse(): Generator<undefined, unknown> {
    const { length } = this.bytes;
    const scanner = this.#scanner;
    for (; scanner.at < length && length > PIECE_BYTES; yield) {
      this.#scan(Math.min(length, scanner.at + PIECE_BYTES));
      const { at, inString, lastQuote } = scanner;
      if (inString && at - lastQuote > LONG_STRING_BYTES && this.#beginsValue(lastQuote)) {
        scanner.at = yield* this.#longString(lastQuote);
        scanner.inString = false;
      }
    }
    if (this.#open.length > 0) throw badInput('This is not valid JSON: it ends too soon.');
    const root = this.#root;
    if (!root) return this.#parse(this.#text(0, length));
    if (this.#parse(this.#without(root, 0, length)) !== null) throw invalid(0);
    return root.value;
  }

  #scan(stop: number): void {
    const scanner = this.#scanner;
    for (let byte = scanner.next(stop); byte; byte = scanner.next(stop)) {
      const at = scanner.at - 1;
      if (byte === COMMA) this.#endMember(at);
      else if (byte === OPEN_ARRAY || byte === OPEN_OBJECT) this.#begin(at);
      else if (byte === CLOSE_ARRAY || byte === CLOSE_OBJECT) this.#end(at);
    }
  }

  #begin(start: number): void {
    const depth = this.#open.push({
      start,
      unparsed: start + 1,
      member: start + 1,
      value: undefined,
      child: undefined,
    });
    if (this.limits) checkShape(depth, ++this.#containers, this.limits);
  }

  #endMember(at: number): void {
    const open = this.#open.at(-1);
    if (!open) throw invalid(at);
    if (open.child || at - open.unparsed > PIECE_BYTES) this.#parseThrough(open, at);
    open.member = at + 1;
  }

  #end(at: number): void {
    const open = this.#open.pop();
    // In ASCII, each closing bracket is two after its opening one.
    if (!open || this.bytes[open.start] !== (this.bytes[at] as number) - 2) throw invalid(at);
    if (!open.value && !open.child) return;
    this.#attach({ start: open.start, end: at + 1, value: this.#parseThrough(open, at) });
  }

  /** Whether the string at `start` is a value and no key. */
  #beginsValue(start: number): boolean {
    const open = this.#open.at(-1);
    if (!open || this.bytes[open.start] === OPEN_ARRAY) return true;
    let before = start - 1;
    while ((this.bytes[before] as number) <= SPACE) before--;
    return this.bytes[before] === COLON;
  }

  /** Builds the string whose opening quote is at `start`. Returns where it ends. */
  *#longString(start: number): Generator<undefined, number> {
    let [value, at] = ['', start + 1];
    for (; this.bytes[at] !== QUOTE; yield) {
      if (at >= this.bytes.length) throw badInput('This is not valid JSON: it ends too soon.');
      const end = endOfPiece(this.bytes, at);
      value += this.#parse(`"${this.#text(at, end)}"`, at - 1);
      at = end;
    }
    this.#attach({ start, end: at + 1, value });
    return at + 1;
  }

  #attach(built: Built): void {
    const parent = this.#open.at(-1);
    if (parent ? parent.child : this.#root) throw invalid(built.start);
    if (parent) parent.child = built;
    else this.#root = built;
  }

  /** Adds the unparsed members before `at` to the container's value. */
  #parseThrough(open: Open, at: number): Container {
    const { child, unparsed, member } = open;
    const isArray = this.bytes[open.start] === OPEN_ARRAY;
    open.value ??= isArray ? [] : {};
    const { value } = open;
    const add = (text: string, start: number, replacement?: Built['value']) => {
      const members = this.#members(isArray ? `[${text}]` : `{${text}}`, start);
      if (Array.isArray(value)) for (const item of members as unknown[]) value.push(replacement ?? item);
      else for (const [key, item] of Object.entries(members)) setKey(value, key, replacement ?? item);
    };
    if (!child) add(this.#text(unparsed, at), unparsed);
    if (child && member > unparsed) add(this.#text(unparsed, member - 1), unparsed);
    if (child) add(this.#without(child, member, at), member, child.value);
    open.child = undefined;
    open.unparsed = at + 1;
    return value;
  }

  #members(text: string, start: number): Container {
    // Nothing between two commas would pass for an empty container.
    if (text.slice(1, -1).trim() === '') throw invalid(start);
    return this.#parse(text, start - 1) as Container;
  }

  #parse(text: string, offset = 0): unknown {
    return this.limits ? parseJson(text, this.limits, offset) : JSON.parse(text);
  }

  /** The text of a range, with null in the place of a value that is built already. */
  #without(built: Built, from: number, to: number): string {
    return `${this.#text(from, built.start)} null ${this.#text(built.end, to)}`;
  }

  #text(from: number, to: number): string {
    try {
      return utf8.decode(this.bytes.subarray(from, to));
    } catch {
      throw badInput('The body is not UTF-8 text.');
    }
  }
}

/** Gives what {@link parseJson} gives for the text of these bytes, less a byte order mark, a slice at a time. */
export function parseJsonInSlices(bytes: Uint8Array, limits: Limits): unknown | Promise<unknown> {
  const hasMark = bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf;
  return paced(new Parser(hasMark ? bytes.subarray(3) : bytes, limits).parse());
}

/** The work of parsing in slices. Without limits it gives what `JSON.parse` gives, for text that `JSON.stringify` wrote. */
export function parseText(text: string | Uint8Array, limits: Limits | null): Generator<undefined, unknown> {
  return new Parser(typeof text === 'string' ? Buffer.from(text) : text, limits).parse();
}
