import { isUtf8 } from 'node:buffer';
import { type JsonObject, type JsonValue, setKey } from '../../core/json.js';
import { redactJsonText } from './json-text.js';
import { LabelledValues } from './labelled-values.js';
import { SecretNames } from './secret-names.js';
import { STREAMED_TEXT, WHOLE_TEXT } from './shapes.js';
import { matchesOf, merged, type Stretch } from './stretch.js';

export interface RedactionOptions {
  /** Further keys whose values are hidden, at any depth. Case and punctuation are ignored. */
  keys?: readonly string[];
  /** Further shapes to hide wherever they occur in text. */
  patterns?: readonly RegExp[];
  /** Default: `[REDACTED]`. */
  replacement?: string;
}

/** Text that is encoded more often than this is searched as it stands. */
const MAX_ENCODINGS = 32;
/** Base64 whose first byte is `{`, `[` or `"`. */
const BASE64_JSON = /^(?:e[w-z0-9+/]|W[w-z0-9+/]|I[g-v])[A-Za-z0-9+/]{6,}={0,2}$/;

/** Finds and hides the secrets in one value. It remembers nothing. */
export class Redactor {
  readonly replacement: string;
  readonly names: SecretNames;
  readonly #labelled: LabelledValues;
  readonly #patterns: RegExp[];

  constructor({ keys = [], patterns = [], replacement = '[REDACTED]' }: RedactionOptions) {
    this.replacement = replacement;
    this.names = new SecretNames(keys);
    this.#labelled = new LabelledValues(this.names);
    this.#patterns = patterns.map((each) => new RegExp(each, `${each.flags.replace(/[gy]/g, '')}g`));
  }

  object(source: JsonObject): JsonObject {
    const copy: JsonObject = {};
    for (const [key, value] of Object.entries(source)) {
      const isNumber = typeof value === 'number' || (typeof value === 'string' && /^\d+$/.test(value));
      const secret = value !== null && this.names.has(key, isNumber);
      setKey(copy, this.#text(key), secret ? this.replacement : this.#value(value));
    }
    return copy;
  }

  /** The secrets in a text as it stands, in order. `unfinished` says that more text may follow. */
  find(text: string, unfinished: boolean): Stretch[] {
    const found = this.#labelled.find(text, unfinished).concat(matchesOf(text, this.#patterns));
    for (const shape of unfinished ? STREAMED_TEXT : WHOLE_TEXT) {
      shape.lastIndex = 0;
      for (let match = shape.exec(text); match; match = shape.exec(text)) {
        const [start, end] = match.indices?.[1] ?? [0, 0];
        if (start < end) found.push({ start, end });
      }
    }
    return merged(found);
  }

  #value(value: JsonValue): JsonValue {
    if (typeof value === 'string') return this.#text(value);
    if (typeof value !== 'object' || value === null) return value;
    return Array.isArray(value) ? value.map((item) => this.#value(item)) : this.object(value);
  }

  #text(text: string, depth = 0): string {
    if (depth > MAX_ENCODINGS) return this.#prose(text);
    return this.#json(text, depth) ?? this.#base64(text, depth) ?? this.#prose(text);
  }

  #json(text: string, depth: number): string | undefined {
    return redactJsonText(text, {
      replacement: this.replacement,
      isSecret: (key, isNumber) => this.names.has(key, isNumber),
      inString: (inner) => this.#text(inner, depth + 1),
      matches: () => merged(matchesOf(text, this.#patterns)),
    });
  }

  /** OTLP's bytes become base64, and LangSmith sends its JSON as bytes. */
  #base64(text: string, depth: number): string | undefined {
    if (!BASE64_JSON.test(text)) return undefined;
    const bytes = Buffer.from(text, 'base64');
    if (!isUtf8(bytes)) return undefined;
    const decoded = bytes.toString();
    const redacted = this.#text(decoded, depth + 1);
    return redacted === decoded ? undefined : Buffer.from(redacted).toString('base64');
  }

  #prose(text: string): string {
    let [result, copied] = ['', 0];
    for (const { start, end, quote = '' } of this.find(text, false)) {
      result += text.slice(copied, start) + quote + this.replacement + quote;
      copied = end;
    }
    return result + text.slice(copied);
  }
}
