import { createHash } from 'node:crypto';
import type { JsonObject } from '../core/json.js';
import { shortName } from '../events/short-name.js';
import { listOf, nameOf, type Value } from './values.js';

export type Label = [key: string, value: string];

const MOST_KEYS = 64;
const LENGTH = 256;
const DIGEST_LENGTH = 65;

function endsInDigest(text: string): boolean {
  return (
    text.length >= DIGEST_LENGTH &&
    text.at(-DIGEST_LENGTH) === '…' &&
    /^[\da-f]+$/.test(text.slice(1 - DIGEST_LENGTH))
  );
}

/**
 * A label's value as it is indexed. Past 256 characters, that is its beginning and a SHA-256 digest of the whole.
 * A text that only imitates this form is digested too, so two different texts never give the same value.
 */
export function labelValue(text: string): string {
  if (text.length <= LENGTH && !endsInDigest(text)) return text;
  const digest = createHash('sha256').update(text, 'utf16le').digest('hex');
  return `${shortName(text, LENGTH - DIGEST_LENGTH)}…${digest}`;
}

/** A string, number or boolean as text. An empty string says nothing, and must not take the place of a later value. */
export function labelText(value: Value): string | undefined {
  return value === undefined || value === '' || typeof value === 'object' ? undefined : String(value);
}

/** LangChain tags each step with its place in the graph. */
export const OWN_TAG = /^(?:(?:graph|seq):step:\d+|map:key:.*|langsmith:\w+)$/;

/** The tag `beta` is the label `tag:beta`, with the value true. Some producers join a list of tags by commas. */
export function tagLabels(tags: Value): JsonObject | undefined {
  const listed = typeof tags === 'string' ? tags.split(',', MOST_KEYS) : listOf(tags).slice(0, MOST_KEYS);
  const names = listed.flatMap((tag) => nameOf(tag)?.trim() || []).filter((tag) => !OWN_TAG.test(tag));
  return names.length > 0 ? Object.fromEntries(names.map((tag) => [`tag:${tag}`, true])) : undefined;
}

/** Adds the scalars at the top of `bag` whose keys are new. `user` always has room. */
export function addLabels(bag: JsonObject, labels?: Label[]): Label[] | undefined {
  const known = labels?.map(([key]) => key);
  let all = labels;
  for (const given in bag) {
    const text = labelText(bag[given]);
    if (text === undefined || given === '') continue;
    all ??= [];
    if (all.length >= MOST_KEYS && given !== 'user') continue;
    const key = labelValue(given);
    if (!known?.includes(key)) all.push([key, labelValue(text)]);
  }
  return all;
}
