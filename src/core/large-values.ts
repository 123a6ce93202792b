import type { JsonValue } from './json.js';

/** About how many values are copied, hashed or written in one step. */
const STEP_VALUES = 4096;
/** This many characters take about as long as one value. */
const VALUE_LENGTH = 64;
/** Counting goes no deeper, so that it ends on a value that contains itself. */
const COUNTED_DEPTH = 256;

type Work<T = void> = Generator<undefined, T>;

/** Adds a value's weight to `count`, and stops once that is more than a step. */
function weigh(value: unknown, count: number, depth: number): number {
  if (typeof value === 'string') return count + 1 + value.length / VALUE_LENGTH;
  let sum = count + 1;
  if (typeof value !== 'object' || value === null || depth > COUNTED_DEPTH) return sum;
  if (Array.isArray(value)) {
    for (let at = 0; at < value.length && sum <= STEP_VALUES; at++) sum = weigh(value[at], sum, depth + 1);
    return sum;
  }
  for (const key in value) {
    sum = weigh((value as Record<string, unknown>)[key], sum, depth + 1);
    if (sum > STEP_VALUES) break;
  }
  return sum;
}

/** Whether a value is too much for one step. It looks at no more than a step's worth. */
export function isLargeValue(value: unknown): boolean {
  return weigh(value, 0, 0) > STEP_VALUES;
}

/** {@link weigh} for a value that `toJson` would only copy. Any other is infinite, as is one with more than `levels`. */
function weighPlain(value: unknown, count: number, levels: number): number {
  if (typeof value === 'string') return count + 1 + value.length / VALUE_LENGTH;
  if (value === null || typeof value === 'boolean') return count + 1;
  if (typeof value === 'number' && Number.isFinite(value) && !Object.is(value, -0)) return count + 1;
  if (typeof value !== 'object' || levels === 0) return Number.POSITIVE_INFINITY;
  let sum = count + 1;
  if (Array.isArray(value)) {
    for (let at = 0; at < value.length && sum <= STEP_VALUES; at++)
      sum = weighPlain(value[at], sum, levels - 1);
    return sum;
  }
  if (Object.getPrototypeOf(value) !== Object.prototype) return Number.POSITIVE_INFINITY;
  for (const key in value) {
    sum = weighPlain((value as Record<string, unknown>)[key], sum, levels - 1);
    if (sum > STEP_VALUES) break;
  }
  return sum;
}

/** Whether a value is JSON data as it stands, has no more than `levels`, and is not too much for one step. */
export function isSmallJson(value: unknown, levels: number): value is JsonValue {
  return weighPlain(value, 0, levels) <= STEP_VALUES;
}

/** Goes through the members of an array or object in order, and offers a pause after each step's worth. */
export function* eachMember<T>(
  container: readonly T[] | Readonly<Record<string, T>>,
  small: (member: T, key: string) => void,
  large: (member: T, key: string) => Work,
): Work {
  const keys = Array.isArray(container) ? undefined : Object.keys(container);
  const { length } = keys ?? (container as T[]);
  for (let at = 0, spent = STEP_VALUES; at < length; at++) {
    if (spent >= STEP_VALUES) {
      spent = 0;
      yield;
    }
    const key = keys?.[at];
    const member = (container as Record<string, T>)[key ?? at] as T;
    const weight = weigh(member, 0, 0);
    spent += weight;
    if (weight <= STEP_VALUES) small(member, key ?? '');
    else yield* large(member, key ?? '');
  }
}

/** Gives `write` the text of `JSON.stringify(value)`, a piece at a time. */
export function* writeJson(value: JsonValue, write: (piece: string) => void): Work {
  if (typeof value === 'string') return yield* writeString(value, write);
  if (typeof value !== 'object' || value === null) return write(JSON.stringify(value));
  const isArray = Array.isArray(value);
  const pieces = [isArray ? '[' : '{'];
  let [comma, length] = ['', 0];
  const flush = () => {
    write(pieces.splice(0).join(''));
    length = 0;
  };
  const add = (key: string, json: string) => {
    const piece = isArray ? comma + json : `${comma}${JSON.stringify(key)}:${json}`;
    comma = ',';
    pieces.push(piece);
    length += piece.length;
    if (length > STEP_VALUES * 8) flush();
  };
  yield* eachMember<JsonValue>(
    value,
    (member, key) => {
      if (member !== undefined || isArray) add(key, JSON.stringify(member ?? null));
    },
    (member, key) => {
      add(key, '');
      flush();
      return writeJson(member, write);
    },
  );
  pieces.push(isArray ? ']' : '}');
  flush();
}

function* writeString(text: string, write: (piece: string) => void): Work {
  write('"');
  for (let at = 0; at < text.length; yield) {
    let end = at + STEP_VALUES * VALUE_LENGTH;
    // The halves of a surrogate pair stay together.
    if ((text.codePointAt(end - 1) ?? 0) > 0xffff) end++;
    write(JSON.stringify(text.slice(at, end)).slice(1, -1));
    at = end;
  }
  write('"');
}
