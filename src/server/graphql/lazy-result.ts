import type { ExecutionResult } from 'graphql';
import type { Answer } from './execution.js';
import type { JsonText } from './json-text.js';

/** The JSON of results whose `data` nobody has read or replaced. */
const unread = new WeakMap<ExecutionResult, JsonText>();

function stringify({ errors, data, extensions }: ExecutionResult): string {
  return JSON.stringify({ errors, data, extensions });
}

const LAZY_DATA: PropertyDescriptor & ThisType<ExecutionResult> = {
  enumerable: true,
  configurable: true,
  get() {
    this.data = JSON.parse(String(unread.get(this)));
    return this.data;
  },
  set(value) {
    unread.delete(this);
    Object.defineProperty(this, 'data', { value, writable: true });
  },
};

/**
 * An answer in the shape that Yoga and its plugins expect. The executor writes JSON text, which is usually sent as
 * it is, so `data` is parsed only if a plugin reads it. From then on the parsed value counts, with any changes.
 */
export function lazyResult({ errors, data: json }: Answer): ExecutionResult {
  if (json === undefined) return { errors };
  const result: ExecutionResult & { stringify: typeof stringify } = Object.defineProperty(
    errors.length > 0 ? { errors, stringify } : { stringify },
    'data',
    LAZY_DATA,
  );
  unread.set(result, json);
  return result;
}

/** The JSON of any result's data, or undefined if it has none. */
export function dataOf(result: ExecutionResult): JsonText | undefined {
  return unread.get(result) ?? JSON.stringify(result.data);
}
