import type { ExecutionResult } from 'graphql';
import type { Answer } from './execution.js';
import type { JsonText } from './json-text.js';

function stringify({ errors, data, extensions }: ExecutionResult): string {
  return JSON.stringify({ errors, data, extensions });
}

/**
 * An answer in the shape that Yoga and its plugins expect. The executor writes JSON text, which is usually sent as
 * it is, so `data` is parsed only if a plugin reads it. From then on the parsed value counts, with any changes.
 */
class LazyResult implements ExecutionResult {
  declare errors?: Answer['errors'];
  declare data: ExecutionResult['data'] & {};
  readonly stringify = stringify;
  /** Set until `data` is read or replaced. */
  #unread: JsonText | undefined;

  /** Each result has it as its own property, since plugins copy results by spreading them. */
  static readonly #DATA: PropertyDescriptor & ThisType<LazyResult> = {
    enumerable: true,
    configurable: true,
    get() {
      this.data = JSON.parse(String(this.#unread));
      return this.data;
    },
    set(value) {
      this.#unread = undefined;
      Object.defineProperty(this, 'data', { value, writable: true });
    },
  };

  constructor(json: JsonText, errors: Answer['errors']) {
    this.#unread = json;
    if (errors.length > 0) this.errors = errors;
    Object.defineProperty(this, 'data', LazyResult.#DATA);
  }

  static unreadOf(result: object): JsonText | undefined {
    return #unread in result ? result.#unread : undefined;
  }
}

export function lazyResult({ errors, data }: Answer): ExecutionResult {
  return data === undefined ? { errors } : new LazyResult(data, errors);
}

/** The JSON of any result's data, or undefined if it has none. */
export function dataOf(result: ExecutionResult): JsonText | undefined {
  return LazyResult.unreadOf(result) ?? JSON.stringify(result.data);
}
