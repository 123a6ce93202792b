import { badInput, quote } from '../core/errors.js';
import { asText, type JsonObject, type JsonValue } from '../core/json.js';
import {
  camelCase,
  catalogEntry,
  FIELDS,
  type FieldKind,
  type FieldName,
  type FieldValues,
} from './catalog.js';
import type { AgentEvent, Payload, TypedEvent } from './event.js';

const DECIMAL = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;
const NO_NUMBER = /^(?:|-?NaN|-?Infinity)$/;
const BOOLEANS = new Map([
  ['true', true],
  ['false', false],
  ['1', true],
  ['0', false],
]);

function readNumber(value: JsonValue): number | null | undefined {
  if (typeof value === 'number') return value;
  if (typeof value !== 'string') return undefined;
  const text = value.trim();
  if (NO_NUMBER.test(text)) return null;
  return DECIMAL.test(text) && Number.isFinite(Number(text)) ? Number(text) : undefined;
}

function readWhole(value: JsonValue, below: number): number | null | undefined {
  const number = readNumber(value);
  return number == null || (Number.isInteger(number) && Math.abs(number) < below) ? number : undefined;
}

/** Each reader returns undefined for a value that its kind cannot take. */
const READERS: { [Kind in FieldKind]: (value: JsonValue) => FieldValues[Kind] | null | undefined } = {
  text: asText,
  json: (value) => value,
  float: readNumber,
  int: (value) => readWhole(value, 2 ** 31),
  tokens: (value) => readWhole(value, 2 ** 53),
  boolean: (value) => (typeof value === 'boolean' ? value : BOOLEANS.get(asText(value).trim().toLowerCase())),
};

const EXPECTED = {
  int: 'a whole number below 2^31',
  tokens: 'a whole number below 2^53',
  float: 'a number',
  boolean: 'true or false',
};

const CAMEL = new Map(Object.keys(FIELDS).map((name) => [name, camelCase(name)]));

function rawField(details: JsonObject, name: FieldName): JsonValue | undefined {
  return details[name] ?? details[CAMEL.get(name) as string];
}

type FieldValue<Name extends FieldName> = FieldValues[(typeof FIELDS)[Name][0]];

/** A typed field under either spelling of its key; null if it is absent or unreadable. */
export function readField<Name extends FieldName>(details: JsonObject, name: Name): FieldValue<Name> | null {
  const value = rawField(details, name);
  return value == null ? null : ((READERS[FIELDS[name][0]](value) ?? null) as FieldValue<Name> | null);
}

/** Throws if one of the type's catalog fields holds a value that its kind cannot take. */
export function checkFields(type: string, details: JsonObject): void {
  for (const name of catalogEntry(type)?.fields ?? []) {
    const [kind] = FIELDS[name];
    if (kind === 'text' || kind === 'json') continue;
    const value = rawField(details, name);
    if (value != null && READERS[kind](value) === undefined) {
      throw badInput(`"details.${name}" of ${type} must be ${EXPECTED[kind]}, not ${quote(value)}.`);
    }
  }
}

const derivedPayloads = new WeakSet<object>();

/** Whether a value was made by {@link withPayload}, and so says nothing that its event's details do not. */
export function isDerivedPayload(value: unknown): boolean {
  return derivedPayloads.has(value as object);
}

export function withPayload<Type extends string>(event: AgentEvent<Type>): TypedEvent<Type> {
  const fields = catalogEntry(event.type)?.fields;
  const payload = fields
    ? Object.fromEntries(fields.map((name) => [CAMEL.get(name), readField(event.details, name)]))
    : event.details;
  derivedPayloads.add(payload);
  return { ...event, payload: payload as Payload<Type> };
}

/** What a failure says of itself: its `error`, else the text that it carries instead. */
export function failureMessage(details: JsonObject): string | null {
  for (const name of ['error', 'output', 'message', 'result', 'response', 'response_text'] as const) {
    const value = rawField(details, name);
    if (value != null && value !== '') return asText(value).trim();
  }
  return null;
}
