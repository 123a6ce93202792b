import { isObject, type JsonObject, type JsonValue } from '../../core/json.js';
import type { Limits } from '../../core/limits.js';
import { parseJson } from '../../core/parse-json.js';
import { toJson } from '../../core/to-json.js';
import { readField } from '../../events/fields.js';
import { SOURCES, type SourceName } from './mapping.js';

interface Side {
  roles: unknown[];
  /** Where frameworks keep the text within a structure, a message or a part of one. */
  keys: string[];
}

const MESSAGE_KEYS = ['messages', 'parts', 'content', 'text'];
const PROMPT: Side = {
  roles: ['user', 'human'],
  keys: ['prompt', 'input', 'question', 'query', ...MESSAGE_KEYS],
};
const ANSWER: Side = { roles: ['assistant', 'ai', 'model'], keys: ['answer', 'output', ...MESSAGE_KEYS] };

/** Attributes cannot hold objects in most SDKs, so objects come as JSON text. Other text stays as it is. */
function parsed(value: JsonValue, limits: Limits): JsonValue {
  if (typeof value !== 'string' || !/^\s*[{["]/.test(value)) return value;
  try {
    return toJson(parseJson(value, limits), 'details', limits, 2);
  } catch {
    return value;
  }
}

/** The last text in a structure that this side said, or that names no speaker. */
function lastSaid(value: JsonValue | undefined, side: Side): string | undefined {
  if (typeof value === 'string') return value || undefined;
  let inner: (JsonValue | undefined)[] = [];
  if (Array.isArray(value)) inner = value.toReversed();
  else if (
    isObject(value) &&
    value.type !== 'reasoning' &&
    (!value.role || side.roles.includes(value.role))
  ) {
    inner = side.keys.map((key) => value[key]);
  }
  for (const item of inner) {
    const text = lastSaid(item, side);
    if (text) return text;
  }
  return undefined;
}

function spreadMessages(attributes: JsonObject, prefix: string): JsonValue[] {
  const messages: JsonValue[] = [];
  for (let index = 0; ; index++) {
    const role = attributes[`${prefix}${index}.message.role`] ?? null;
    const content = attributes[`${prefix}${index}.message.content`] ?? null;
    if (role === null && content === null) return messages;
    messages.push({ role, content });
  }
}

function convert(name: SourceName, value: JsonValue, limits: Limits): JsonValue | undefined {
  switch (SOURCES[name][0]) {
    case 'name':
      return typeof value === 'object' ? undefined : String(value).slice(0, limits.nameLength);
    case 'json':
      return parsed(value, limits);
    case 'said':
      return lastSaid(parsed(value, limits), name === 'message' ? PROMPT : ANSWER);
    case 'amount': {
      const amount = readField({ [name]: value }, name as 'cost');
      return amount !== null && amount >= 0 ? amount : undefined;
    }
  }
}

/** A value of the mapping. An attribute that does not fit its field is passed over, and stays in the metadata. */
export function readSource(attributes: JsonObject, name: SourceName, limits: Limits): JsonValue | undefined {
  for (const key of SOURCES[name].slice(1)) {
    const given = key.endsWith('.*') ? spreadMessages(attributes, key.slice(0, -1)) : attributes[key];
    const value = given == null || given === '' ? undefined : convert(name, given, limits);
    if (value !== undefined) return value;
  }
  return undefined;
}
