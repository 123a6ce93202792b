import { type JsonObject, type JsonValue, setKey } from '../core/json.js';
import type { AgentEvent } from '../events/event.js';
import type { Middleware, Next } from './middleware.js';

export interface RedactionOptions {
  /** Further keys whose values are hidden, at any depth. Case and punctuation are ignored. */
  keys?: readonly string[];
  /** Further shapes to hide wherever they occur in text. */
  patterns?: readonly RegExp[];
  /** Default: `[REDACTED]`. */
  replacement?: string;
}

// Endings of key names, so "x-api-key" and "DB_PASSWORD" count, and "input_tokens" does not.
const SECRET_NAME =
  '(?:password|passwd|passphrase|secret|token|authorization|cookie|credentials?|(?:api|access|secret|private)[_-]?key)';
const SECRET_KEY = new RegExp(`${SECRET_NAME}$`);

// Each shape begins with fixed text and cannot fail after a long match, so matching takes linear time.
const SHAPES = [
  /-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----[\s\S]*?(?:-----END [A-Z ]{0,30}PRIVATE KEY-----|$)/g,
  /\b(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|AIza|hf_|npm_)[\w-]{16,}/g,
  /\b(?:AKIA|ASIA)[A-Z0-9]{16}\b/g,
  /(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/g,
];

// In these the first group is context, which stays.
const LABELLED = [
  /\b(Bearer )[\w.~+/=-]{12,}/gi,
  /(authorization\\?["']?[:=] ?\\?["']?(?:Basic|Token) )[\w.~+/=-]+/gi,
  /(:\/\/[^\s:/@]{0,200}:)[^\s/@]{1,200}(?=@)/g,
  new RegExp(`(${SECRET_NAME}\\\\?["']? ?[:=] ?\\\\?["'])[^"'\\n]+`, 'gi'),
  new RegExp(`(${SECRET_NAME}(?:=|: ))(?!Bearer |Basic |Token )[^\\s"'&,;\\\\]+`, 'gi'),
];

function plainKey(key: string): string {
  return key.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');
}

/** Hides credentials in `details` and `metadata`: common shapes in any text, and the values of telling keys. */
export class RedactionMiddleware implements Middleware {
  readonly #keys: Set<string>;
  readonly #shapes: RegExp[];
  readonly #replacement: string;

  constructor({ keys = [], patterns = [], replacement = '[REDACTED]' }: RedactionOptions = {}) {
    this.#keys = new Set(keys.map(plainKey));
    const global = patterns.map((each) => (each.global ? each : new RegExp(each, `${each.flags}g`)));
    this.#shapes = [...SHAPES, ...global];
    this.#replacement = replacement;
  }

  process(event: AgentEvent, next: Next): void | Promise<void> {
    return next({ ...event, details: this.#object(event.details), metadata: this.#object(event.metadata) });
  }

  #object(source: JsonObject): JsonObject {
    const copy: JsonObject = {};
    for (const [key, value] of Object.entries(source)) {
      const plain = plainKey(key);
      const secret = value !== null && (this.#keys.has(plain) || SECRET_KEY.test(plain));
      setKey(copy, this.#text(key), secret ? this.#replacement : this.#value(value));
    }
    return copy;
  }

  #value(value: JsonValue): JsonValue {
    if (typeof value === 'string') return this.#text(value);
    if (typeof value !== 'object' || value === null) return value;
    return Array.isArray(value) ? value.map((item) => this.#value(item)) : this.#object(value);
  }

  #text(source: string): string {
    let text = source;
    for (const shape of this.#shapes) text = text.replace(shape, () => this.#replacement);
    for (const shape of LABELLED) text = text.replace(shape, (_, label: string) => label + this.#replacement);
    return text;
  }
}
