import { z } from 'zod';
import { badInput, quote } from '../core/errors.js';
import { camelCase, type FieldKind } from './catalog.js';

type JsonSchema = z.core.JSONSchema.JSONSchema;

/** The type of a value in a payload: one of the catalog's kinds, a list, or an object with fields of its own. */
export type ValueType = { nullable: boolean } & (
  | { kind: FieldKind }
  | { kind: 'list'; item: ValueType }
  | { kind: 'object'; fields: PayloadField[] }
);

export interface PayloadField {
  /** Its key in `details`, such as `order_id`. */
  key: string;
  /** Its name in GraphQL, such as `orderId`. */
  name: string;
  type: ValueType;
  description: string | undefined;
}

export const GRAPHQL_NAME = /^(?!__)[A-Za-z_]\w*$/;
const INT_LIMIT = 2 ** 31;

/** Where a value lies in the option `events`. */
interface Place {
  /** Such as `events.refund_issued.order_id`, for errors. */
  path: string;
  /** The JSON Schema that `$ref`s point into. */
  root: JsonSchema;
  /** The `$ref`s that led here. One that comes up again belongs to a recursive type. */
  followed: readonly string[];
}

function scalarKind({ type, minimum = -Infinity, maximum = Infinity }: JsonSchema): FieldKind {
  if (type === 'string') return 'text';
  if (type === 'boolean') return 'boolean';
  if (type === 'number') return 'float';
  if (type === 'integer') return minimum >= -INT_LIMIT && maximum < INT_LIMIT ? 'int' : 'tokens';
  return 'json';
}

/** A union has a GraphQL type if its members, null aside, agree on one. */
function unionType(members: JsonSchema[], place: Place): ValueType {
  const types = members.filter(({ type }) => type !== 'null').map((member) => valueType(member, place));
  const nullable = types.length < members.length || types.some((type) => type.nullable);
  const [first] = types;
  const agree = types.length === 1 || types.every((type) => type.kind === first?.kind && isScalar(type));
  return first && agree ? { ...first, nullable } : { kind: 'json', nullable };
}

function isScalar({ kind }: ValueType): boolean {
  return kind !== 'list' && kind !== 'object';
}

function valueType(schema: JsonSchema, place: Place): ValueType {
  const { $ref, type, items, prefixItems, properties = {}, required = [] } = schema;
  if ($ref) {
    if (place.followed.includes($ref)) return { kind: 'json', nullable: true };
    const target = $ref === '#' ? place.root : place.root.$defs?.[$ref.replace('#/$defs/', '')];
    return valueType(target ?? {}, { ...place, followed: [...place.followed, $ref] });
  }
  const members = Array.isArray(type)
    ? type.map((each) => ({ ...schema, type: each }))
    : (schema.anyOf ?? schema.oneOf);
  if (members) return unionType(members, place);
  if (type === 'array' && !prefixItems)
    return { kind: 'list', item: valueType((items ?? {}) as JsonSchema, place), nullable: false };
  if (type === 'object' && Object.keys(properties).length > 0) {
    const fields = Object.entries(properties as Record<string, JsonSchema>).map(([key, property]) =>
      field(key, property, required.includes(key), { ...place, path: `${place.path}.${key}` }),
    );
    return { kind: 'object', fields: distinct(fields, place.path), nullable: false };
  }
  return { kind: scalarKind(schema), nullable: type === undefined || type === 'null' };
}

function field(key: string, schema: JsonSchema, isRequired: boolean, place: Place): PayloadField {
  const name = camelCase(key);
  if (!GRAPHQL_NAME.test(name))
    throw badInput(`${place.path}: GraphQL cannot name this field. Use letters, digits and "_".`);
  const type = valueType(schema, place);
  return {
    key,
    name,
    type: isRequired ? type : { ...type, nullable: true },
    description: schema.description,
  };
}

function distinct(fields: PayloadField[], path: string): PayloadField[] {
  const keys = new Map<string, string>();
  for (const { key, name } of fields) {
    if (keys.has(name))
      throw badInput(`${path}: ${quote(keys.get(name))} and ${quote(key)} would both be the field ${name}.`);
    keys.set(name, key);
  }
  return fields;
}

function toJsonSchema(schema: z.core.$ZodType, path: string): JsonSchema {
  try {
    return z.toJSONSchema(schema) as JsonSchema;
  } catch (error) {
    throw badInput(`${path}: GraphQL cannot express this field. ${(error as Error).message}.`);
  }
}

/** The payload fields of a zod object. It throws, and names the field, if GraphQL cannot express one. */
export function fieldsOf(object: z.core.$ZodObject, path: string): PayloadField[] {
  // Each field is converted by itself, since zod's error does not say which one it could not convert.
  const fields = Object.entries(object._zod.def.shape).map(([key, schema]) => {
    const place = `${path}.${key}`;
    const root = toJsonSchema(schema, place);
    return field(key, root, schema._zod.optout !== 'optional', { path: place, root, followed: [] });
  });
  if (fields.length === 0) throw badInput(`${path}: GraphQL cannot express a type without fields.`);
  return distinct(fields, path);
}
