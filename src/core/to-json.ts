import { badInput } from './errors.js';
import { isObject, type JsonObject, type JsonValue, setKey } from './json.js';
import { eachMember } from './large-values.js';
import { type Limits, limitExceeded } from './limits.js';

/** A deep copy as JSON data. Numbers that JSON or JavaScript cannot carry become strings. */
export function toJson(value: unknown, field: string, limits: Limits, depth = 1): JsonValue {
  switch (typeof value) {
    case 'string':
    case 'boolean':
      return value;
    case 'number':
      return Number.isFinite(value) ? value + 0 : String(value); // adding 0 turns -0 into 0
    case 'bigint':
      return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
    case 'undefined':
      return null;
    case 'object':
      break;
    default:
      throw badInput(`"${field}" holds a ${typeof value}, which JSON cannot carry.`);
  }
  if (value === null) return null;
  if (depth > limits.jsonDepth) {
    throw limitExceeded(limits, 'jsonDepth', `"${field}" is nested too deeply, or contains itself`);
  }
  const next = depth + 1;
  if (Array.isArray(value) || value instanceof Set) {
    return [...value].map((item) => toJson(item, field, limits, next));
  }
  if ('toJSON' in value && typeof value.toJSON === 'function') {
    return toJson(value.toJSON(), field, limits, next);
  }
  if (value instanceof Error) return String(value);
  const source = (value instanceof Map ? Object.fromEntries(value) : value) as Record<string, unknown>;
  const copy: JsonObject = {};
  for (const key of Object.keys(source)) {
    if (source[key] !== undefined) setKey(copy, key, toJson(source[key], field, limits, next));
  }
  return copy;
}

/** Gives what {@link toJson} gives. Arrays and plain objects are copied a slice at a time. */
export function* toJsonInSlices(
  value: unknown,
  field: string,
  limits: Limits,
  depth = 1,
): Generator<undefined, JsonValue> {
  const isPlain =
    isObject(value) &&
    typeof value.toJSON !== 'function' &&
    [Object.prototype, null].includes(Object.getPrototypeOf(value));
  if (!(isPlain || Array.isArray(value)) || depth > limits.jsonDepth)
    return toJson(value, field, limits, depth);
  const copy: JsonValue[] | JsonObject = isPlain ? {} : [];
  const add = (key: string, member: JsonValue) =>
    Array.isArray(copy) ? copy.push(member) : setKey(copy, key, member);
  yield* eachMember(
    value as unknown[],
    (member, key) => {
      if (member !== undefined || !isPlain) add(key, toJson(member, field, limits, depth + 1));
    },
    function* (member, key) {
      add(key, yield* toJsonInSlices(member, field, limits, depth + 1));
    },
  );
  return copy;
}
