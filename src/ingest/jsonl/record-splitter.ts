import { type Limits, limitExceeded } from '../../core/limits.js';
import { endOfString } from '../../core/parse-json.js';
import { parseLine, parseRecord } from './parse-record.js';

/** Where a record begins: its line, and its number if it is an item of an array. Both count from 1. */
export interface Place {
  line: number;
  item?: number | undefined;
}

export type JsonRecord = Place &
  ({ value: unknown; containers: number; error?: undefined } | { error: string });

/** Undefined offers a pause, while a long record is parsed. */
export type Records = Generator<JsonRecord | undefined>;

interface OpenRecord extends Place {
  /** The indentation of its first line. */
  indent: number;
  isObject: boolean;
  depth: number;
  /** The objects and arrays in it. */
  containers: number;
  inString: boolean;
  escaped: boolean;
  /** The last character outside strings that is not blank. */
  previous: string;
  /** Its text in earlier chunks. */
  text: string;
  /** The first of its later lines that could be the next record instead. */
  rival?: { offset: number; line: number; indent: number };
}

const BLANK = ' \t\uFEFF';
const CONTINUES = '}]",';
const CUT_OFF = 'This is not valid JSON: it ends before all its strings and brackets are closed.';

/**
 * Splits text, in chunks of any size, into JSON values: lines, pretty-printed objects and the items of
 * top-level arrays. Brackets decide where a record ends, so valid JSON reads rightly in any layout. Only
 * after a record has proved bad does indentation decide where the next begins. No text is scanned more than twice.
 */
export class RecordSplitter {
  #line = 1;
  #indent = 0;
  #atLineStart = true;
  #afterReturn = false;
  #array: { line: number; items: number } | undefined;
  #open: OpenRecord | undefined;
  /** After a bad record, lines indented further than this are the rest of it. */
  #skipAbove = -1;

  constructor(private readonly limits: Limits) {}

  push(chunk: string): Records {
    const text = this.#afterReturn && chunk[0] === '\n' ? chunk.slice(1) : chunk;
    if (chunk) this.#afterReturn = chunk.endsWith('\r');
    return this.#scan(text.includes('\r') ? text.replace(/\r\n?/g, '\n') : text, false);
  }

  *end(): Records {
    yield* this.#scan('\n', false);
    while (this.#open) yield* this.#fail(this.#open, '', CUT_OFF);
    if (this.#array && this.#skipAbove < 0) {
      yield { line: this.#array.line, error: 'This array is never closed, so the text may be cut off.' };
    }
  }

  /** On a second pass, which is over text that a bad record swallowed, every rival line begins a record. */
  *#scan(text: string, secondPass: boolean): Records {
    let from = 0;
    for (let at = 0; at < text.length; ) {
      const open = this.#open;
      if (!open) {
        at = from = this.#seek(text, at);
        // Most records are whole lines, which the parser reads faster than their ends can be found.
        const beginsLine = text[at] === '{' && (at === 0 || text[at - 1] === '\n');
        const lineEnd = beginsLine ? text.indexOf('\n', at) : -1;
        const whole = lineEnd > at && parseLine(text.slice(at, lineEnd), this.limits);
        if (!whole) continue;
        const { line, item } = this.#open as OpenRecord;
        this.#open = undefined;
        at = from = lineEnd;
        yield { line, item, containers: whole.containers, value: whole.value };
        continue;
      }
      const { end, broken } = this.#follow(open, text, at, from, secondPass);
      const tail = text.slice(from, end);
      at = from = end;
      if (open.text.length + tail.length > this.limits.requestBytes) {
        const { message } = limitExceeded(this.limits, 'requestBytes', 'This record is too large');
        yield* this.#fail(open, tail, message);
      } else if (broken) yield* this.#fail(open, tail, CUT_OFF);
      else if (broken === false) yield* this.#finish(open, tail);
      else open.text += tail;
    }
  }

  /** Moves past what lies between records, and opens the next one if the text holds its beginning. */
  #seek(text: string, start: number): number {
    for (let at = start; at < text.length; at++) {
      const char = text[at] as string;
      if (this.#takeBlank(char)) continue;
      const first = this.#atLineStart;
      this.#atLineStart = false;
      if (this.#skipAbove >= 0) {
        if (!first || this.#indent > this.#skipAbove || char === '"') continue;
        this.#skipAbove = -1;
        if (char === '}') continue;
        // The bad record took its array's closing bracket with it.
        if (char === '[') this.#array = undefined;
      }
      if (char === '[' && !this.#array) {
        this.#array = { line: this.#line, items: 0 };
        // An item on the bracket's line has its fellows one column further in.
        this.#indent++;
      } else if (char === ']' && this.#array) this.#array = undefined;
      else if (char !== ',') {
        this.#open = {
          line: this.#line,
          item: this.#array && ++this.#array.items,
          indent: this.#indent,
          isObject: char === '{',
          depth: 0,
          containers: 0,
          inString: false,
          escaped: false,
          previous: '',
          text: '',
        };
        return at;
      }
    }
    return text.length;
  }

  #takeBlank(char: string): boolean {
    if (char === '\n') {
      this.#line++;
      this.#indent = 0;
      this.#atLineStart = true;
      return true;
    }
    if (!BLANK.includes(char)) return false;
    if (this.#atLineStart && char <= ' ') this.#indent++;
    return true;
  }

  /** Reads on in the open record. `broken` is undefined if the text ends first. */
  #follow(open: OpenRecord, text: string, start: number, from: number, secondPass: boolean) {
    let toLineEnd = '';
    for (let at = start; at < text.length; at++) {
      const char = text[at] as string;
      if (char === '\n' && !open.isObject && (open.depth <= 0 || !this.#array))
        return { end: at, broken: false };
      if (open.inString) {
        if (char === '\n') return { end: at, broken: true };
        open.inString = open.escaped || char !== '"';
        open.escaped = !open.escaped && char === '\\';
        continue;
      }
      if (char <= ' ' && this.#takeBlank(char)) continue;
      if (this.#atLineStart && this.#indent <= open.indent && !CONTINUES.includes(char)) {
        if (secondPass || (char === '{' && !':[,'.includes(open.previous))) return { end: at, broken: true };
        open.rival ??= { offset: open.text.length + at - from, line: this.#line, indent: this.#indent };
      }
      this.#atLineStart = false;
      if (this.#array && open.depth <= 0 && (char === ',' || char === ']')) return { end: at, broken: false };
      open.previous = char;
      if (char === '"') {
        // Most of a record is strings. One that ends on its line, and in this chunk, is skipped in one step.
        if (at >= toLineEnd.length) toLineEnd = text.slice(0, text.indexOf('\n', at) + 1 || undefined);
        const end = endOfString(toLineEnd, at);
        if (end < toLineEnd.length) at = end;
        else open.inString = true;
      } else if (char === '{' || char === '[') {
        open.depth++;
        open.containers++;
      } else if ((char === '}' || char === ']') && --open.depth === 0 && open.isObject) {
        return { end: at + 1, broken: false };
      }
    }
    return { end: text.length, broken: undefined };
  }

  *#finish(open: OpenRecord, tail: string): Records {
    const { line, item, containers } = open;
    const result = yield* parseRecord(open.text + tail, line, this.limits);
    if (result.error !== undefined && open.rival) return yield* this.#fail(open, tail, CUT_OFF);
    this.#open = undefined;
    // A stray bracket ends a pretty-printed record early, and its remains must not pass for records.
    if (result.error !== undefined && this.#line > line) this.#skipAbove = open.indent;
    yield result.error === undefined
      ? { line, item, containers, value: result.value }
      : { line, item, error: result.error };
  }

  *#fail(open: OpenRecord, tail: string, error: string): Records {
    const { line, item, rival } = open;
    this.#open = undefined;
    this.#skipAbove = open.indent;
    yield { line, item, error: rival ? CUT_OFF : error };
    if (!rival) return;
    this.#line = rival.line;
    this.#indent = rival.indent;
    this.#atLineStart = true;
    yield* this.#scan((open.text + tail).slice(rival.offset), true);
  }
}
