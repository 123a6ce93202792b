import type { JsonValue } from './json.js';
import { eachMember } from './large-values.js';

// Stored events hold these hashes, so the function is part of the store format.
// It runs as two 32-bit lanes in module variables, which allocates nothing per value.
let high = 0;
let low = 0;

function mix(word: number): void {
  high = Math.imul(high ^ word, 0x9e3779b1);
  high ^= high >>> 15;
  low = Math.imul(low ^ word, 0x85ebca77);
  low ^= low >>> 13;
}

function mixText(text: string): void {
  // This is `mix` for each character, on local variables, which can stay in registers.
  let first = high;
  let second = low;
  for (let at = 0; at < text.length; at++) {
    const word = text.charCodeAt(at);
    first = Math.imul(first ^ word, 0x9e3779b1);
    first ^= first >>> 15;
    second = Math.imul(second ^ word, 0x85ebca77);
    second ^= second >>> 13;
  }
  high = first;
  low = second;
  mix(~text.length);
}

function mixValue(value: JsonValue): void {
  if (typeof value === 'string') {
    mix(0x10001);
    mixText(value);
  } else if (typeof value !== 'object' || value === null) {
    mix(0x10002);
    mixText(String(value));
  } else if (Array.isArray(value)) {
    mix(0x10003);
    for (const item of value) mixValue(item);
    mix(0x10004);
  } else {
    // Entries are hashed apart and added up, so the order of keys plays no part.
    let highSum = high;
    let lowSum = low;
    for (const key of Object.keys(value)) {
      high = 1;
      low = 2;
      mixText(key);
      mixValue(value[key] as JsonValue);
      highSum = (highSum + high) | 0;
      lowSum = (lowSum + low) | 0;
    }
    high = highSum;
    low = lowSum;
    mix(0x10005);
  }
}

/** A positive 49-bit hash of a JSON value, the same for any order of keys. Not cryptographic. */
export function hashJson(value: JsonValue): number {
  high = 1;
  low = 2;
  mixValue(value);
  return result();
}

function result(): number {
  return (high >>> 15) * 2 ** 32 + (low >>> 0) + 1;
}

/** {@link mixValue} in steps. */
function* mixLarge(value: JsonValue): Generator<undefined, void> {
  if (typeof value !== 'object' || value === null) return mixValue(value);
  if (Array.isArray(value)) {
    mix(0x10003);
    yield* eachMember(value, mixValue, mixLarge);
    return mix(0x10004);
  }
  let [highSum, lowSum] = [high, low];
  const begin = (key: string) => {
    [high, low] = [1, 2];
    mixText(key);
  };
  const end = () => {
    [highSum, lowSum] = [(highSum + high) | 0, (lowSum + low) | 0];
  };
  yield* eachMember<JsonValue>(
    value,
    (member, key) => {
      begin(key);
      mixValue(member);
      end();
    },
    function* (member, key) {
      begin(key);
      yield* mixLarge(member);
      end();
    },
  );
  [high, low] = [highSum, lowSum];
  mix(0x10005);
}

/** Gives what {@link hashJson} gives, a slice at a time. */
export function* hashInSlices(value: JsonValue): Generator<undefined, number> {
  [high, low] = [1, 2];
  for (const _ of mixLarge(value)) {
    // Other hashes use the lanes meanwhile.
    const lanes = [high, low] as const;
    yield;
    [high, low] = lanes;
  }
  return result();
}
