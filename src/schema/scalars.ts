import { GraphQLError, Kind, type ValueNode } from 'graphql';
import { quote } from '../core/errors.js';
import { isObject } from '../core/json.js';
import { formatTime, parseTime } from '../core/time.js';
import type { Builder } from './builder.js';

/** A literal as the JSON value that a variable would give: an integer beyond 2^53 becomes its digits. */
function literalValue(node: ValueNode, variables?: Readonly<Record<string, unknown>> | null): unknown {
  switch (node.kind) {
    case Kind.INT:
      return Number.isSafeInteger(Number(node.value)) ? Number(node.value) : node.value;
    case Kind.FLOAT:
      return Number(node.value);
    case Kind.NULL:
      return null;
    case Kind.LIST:
      return node.values.map((item) => literalValue(item, variables));
    case Kind.OBJECT:
      return Object.fromEntries(
        node.fields.map(({ name, value }) => [name.value, literalValue(value, variables)]),
      );
    case Kind.VARIABLE:
      return variables?.[node.name.value];
    default:
      return node.value;
  }
}

const asIs = {
  serialize: (value: unknown) => value,
  parseValue: (value: unknown) => value,
  parseLiteral: literalValue,
};

/** A number or a boolean is taken as its text, as it is in an event's metadata. */
function parseLabels(value: unknown): Record<string, string> {
  const example = 'such as {"user": "u1"}';
  if (!isObject(value))
    throw new GraphQLError(`Labels are an object of strings, ${example}, not ${quote(value)}.`);
  const entries = Object.entries(value).map(([key, given]) => {
    if (typeof given === 'object' && given !== null)
      throw new GraphQLError(`The label ${quote(key)} must be a string, not ${quote(given)}.`);
    // An unset variable or a null is as blank as an empty string, and those who refuse blanks must see it.
    return [key, String(given ?? '')];
  });
  return Object.fromEntries(entries);
}

/** Adds the scalars, which fields refer to by name. */
export function addScalars(builder: Builder): void {
  builder.scalarType('JSON', { description: 'Any JSON value.', ...asIs });

  builder.scalarType('Labels', {
    description: 'An object of strings, such as `{"user": "u1", "release": "1.4.0"}`.',
    serialize: (value) => value,
    parseValue: parseLabels,
    parseLiteral: (node, variables) => parseLabels(literalValue(node, variables)),
  });

  builder.scalarType('TimestampInput', {
    description:
      'ISO 8601 text, or an epoch number in seconds, milliseconds, microseconds or nanoseconds. ' +
      "Text without a zone is in the server's zone. A number under 10^9 is a monotonic clock in seconds.",
    ...asIs,
  });

  builder.scalarType('DateTime', {
    description: 'An RFC 3339 time with a zone. It is written in UTC with six decimals.',
    serialize: formatTime,
    parseValue(value) {
      if (typeof value === 'string' && /:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)$/i.test(value)) {
        return parseTime(value, 'UTC', 'DateTime');
      }
      throw new GraphQLError(
        `A DateTime is a time with a zone, such as "2026-01-31T09:30:00Z", not ${quote(value)}.`,
      );
    },
  });

  builder.scalarType('SafeInt', {
    description: 'A whole number up to 2^53 - 1, as a JSON number.',
    serialize: (value) => value,
  });

  builder.scalarType('Cursor', {
    description:
      'An opaque place in a list. The event and head cursors of one log sort as strings, so a client can drop repeats. Those of scoped tokens sort among themselves.',
    serialize: (value) => value,
    parseValue(value) {
      if (typeof value === 'string') return value;
      throw new GraphQLError(`A Cursor is a string that this server gave you, not ${quote(value)}.`);
    },
  });
}
