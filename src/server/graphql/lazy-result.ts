import type { ExecutionResult } from 'graphql';
import type { Answer } from './execution.js';
import type { JsonText } from './json-text.js';

/** The JSON of results whose `data` nobody has read or replaced. */
const unread = new WeakMap<ExecutionResult, JsonText>();

function stringify({ errors, data, extensions }: ExecutionResult): string {
  return JSON.stringify({ errors, data, extensions });
}

/**
 * An answer in the shape that Yoga and its plugins expect. The executor writes JSON text, which is usually sent as
 * it is, so `data` is parsed only if a plugin reads it. From then on the parsed value counts, with any changes.
 */
export function lazyResult({ errors, data: json }: Answer): ExecutionResult {
  if (json === undefined) return { errors };
  let parsed: ExecutionResult['data'];
  const result = {
    ...(errors.length > 0 && { errors }),
    get data() {
      if (unread.delete(result)) parsed = JSON.parse(json.toString());
      return parsed;
    },
    set data(value) {
      unread.delete(result);
      parsed = value;
    },
    stringify,
  };
  unread.set(result, json);
  return result;
}

/** The JSON of any result's data, or undefined if it has none. */
export function dataOf(result: ExecutionResult): JsonText | undefined {
  return unread.get(result) ?? JSON.stringify(result.data);
}
