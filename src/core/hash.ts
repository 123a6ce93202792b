import type { JsonValue } from './json.js';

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
  for (let at = 0; at < text.length; at++) mix(text.charCodeAt(at));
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
  return (high >>> 15) * 2 ** 32 + (low >>> 0) + 1;
}
