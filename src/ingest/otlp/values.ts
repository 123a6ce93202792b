import { badInput, quote } from '../../core/errors.js';
import { isObject, type JsonObject, type JsonValue, setKey } from '../../core/json.js';

// Readers for OTLP's fields as protobuf decodes them, as the specification writes them in JSON, and as
// general protobuf tools do: base64 ids, enum names and snake-case keys. All give the same value.

export type Message = Record<string, unknown>;

/** A part of a request that is decoded when it is read, and anew each time, so that the request need not hold it. */
export interface Deferred {
  (): unknown;
  /** The same a slice at a time, if the part is large. */
  inSlices?(): Generator<undefined, unknown>;
}

export function resolve(value: unknown): unknown {
  return typeof value === 'function' ? value() : value;
}

interface Long {
  toBigInt(): bigint;
}

const snakeNames = new Map<string, string>();

/** A field, or undefined. A decoded message has its defaults on the prototype, where they do not count. */
export function field(message: Message, name: string): unknown {
  if (Object.hasOwn(message, name)) return resolve(message[name]) ?? undefined;
  let snake = snakeNames.get(name);
  if (!snake) {
    snake = name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
    snakeNames.set(name, snake);
  }
  return Object.hasOwn(message, snake) ? (resolve(message[snake]) ?? undefined) : undefined;
}

export function asMessage(value: unknown, name: string): Message {
  if (value == null) return {};
  if (isObject(value)) return value;
  throw badInput(`"${name}" must be an object, not ${quote(value)}.`);
}

export function child(message: Message, name: string): Message {
  return asMessage(field(message, name), name);
}

export function list(message: Message, name: string): unknown[] {
  const value = field(message, name) ?? [];
  if (Array.isArray(value)) return value;
  throw badInput(`"${name}" must be an array, not ${quote(value)}.`);
}

export function children(message: Message, name: string): Message[] {
  return list(message, name).map((item) => (isObject(item) ? item : asMessage(item, `${name}[]`)));
}

export function text(message: Message, name: string): string {
  const value = field(message, name) ?? '';
  if (typeof value !== 'object') return String(value);
  throw badInput(`"${name}" must be a string, not ${quote(value)}.`);
}

export function count(message: Message, name: string): number {
  return Number(text(message, name)) || 0;
}

/** An enum's name without its prefix, from its number or its name. Empty for the default. */
export function enumName(message: Message, name: string, names: readonly string[]): string {
  const value = text(message, name);
  const word = names[Number(value)] ?? value.toUpperCase().replace(/^(?:SPAN_KIND|STATUS_CODE)_/, '');
  return word === names[0] ? '' : word;
}

/** An id of this many bytes in lower-case hex. Empty if it is absent or all zeros, which means the same. */
export function hexId(message: Message, name: string, bytes: number): string {
  const value = field(message, name) ?? '';
  let hex: string | undefined;
  if (value instanceof Uint8Array) hex = Buffer.from(value).toString('hex');
  else if (typeof value !== 'string') hex = undefined;
  else if (/^[\da-f]*$/i.test(value)) hex = value.toLowerCase();
  else if (/^[\w+/-]+={0,2}$/.test(value)) hex = Buffer.from(value, 'base64').toString('hex');
  if (hex !== undefined && /^0*$/.test(hex)) return '';
  if (hex?.length === bytes * 2) return hex;
  const given = quote(value instanceof Uint8Array ? hex : value);
  throw badInput(`"${name}" must be ${bytes} bytes, in JSON as hex or base64, not ${given}.`);
}

/** The exact digits of a 64-bit integer, or undefined. Protobuf's are `Long` objects. */
function digitsOf(value: unknown): string | undefined {
  if (typeof value === 'number') return Number.isInteger(value) ? String(BigInt(value)) : undefined;
  const isLong = isObject(value) && typeof value.toBigInt === 'function';
  const digits = isLong ? String((value as unknown as Long).toBigInt()) : value;
  return typeof digits === 'string' && /^-?\d{1,20}$/.test(digits) ? digits : undefined;
}

/** Nanoseconds since 1970 as digits. Empty if absent. */
export function nanos(message: Message, name: string): string {
  const value = field(message, name) ?? 0;
  const digits = digitsOf(value);
  if (digits && digits[0] !== '-') return digits.replace(/^0+/, '');
  throw badInput(`"${name}" must be whole nanoseconds since 1970, not ${quote(value)}.`);
}

function scalar(value: unknown): JsonValue {
  return typeof value === 'number' && !Number.isFinite(value) ? String(value) : (value as JsonValue);
}

/** What is not a number where one is due is kept as it came. */
const VALUE_READERS: [string, (value: unknown) => JsonValue][] = [
  ['stringValue', scalar],
  ['boolValue', scalar],
  [
    'intValue',
    (value) => {
      const digits = digitsOf(value);
      return Number.isSafeInteger(Number(digits)) ? Number(digits) : scalar(digits ?? value);
    },
  ],
  [
    'doubleValue',
    (value) => (typeof value === 'string' && Number.isFinite(Number(value)) ? Number(value) : scalar(value)),
  ],
  ['arrayValue', (value) => list(asMessage(value, 'arrayValue'), 'values').map(anyValue)],
  ['kvlistValue', (value) => attributes(asMessage(value, 'kvlistValue'), 'values')],
  [
    'bytesValue',
    (value) => (value instanceof Uint8Array ? Buffer.from(value).toString('base64') : scalar(value)),
  ],
];

export function anyValue(value: unknown): JsonValue {
  if (!isObject(value)) return scalar(value ?? null);
  // Most are text. An empty one may be only a decoded message's default.
  if (typeof value.stringValue === 'string' && value.stringValue !== '') return value.stringValue;
  for (const [name, read] of VALUE_READERS) {
    const held = field(value, name);
    if (held !== undefined) return read(held);
  }
  return null;
}

/** A list of keys and typed values as a plain object. */
export function attributes(message: Message, name = 'attributes'): JsonObject {
  const object: JsonObject = {};
  for (const pair of children(message, name))
    setKey(object, typeof pair.key === 'string' ? pair.key : text(pair, 'key'), anyValue(pair.value));
  return object;
}

/** Leaves out empty fields, since protobuf and JSON differ in whether they send them. */
export function compact(fields: Record<string, JsonValue | undefined>): JsonObject {
  const object: JsonObject = {};
  for (const key in fields) {
    const value = fields[key];
    if (value && (typeof value !== 'object' || !isEmpty(value))) object[key] = value;
  }
  return object;
}

function isEmpty(container: object): boolean {
  return (Array.isArray(container) ? container : Object.keys(container)).length === 0;
}
