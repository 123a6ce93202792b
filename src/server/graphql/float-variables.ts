import {
  type GraphQLSchema,
  type GraphQLType,
  getNamedType,
  isInputObjectType,
  type OperationDefinitionNode,
} from 'graphql';
import { isObject } from '../../core/json.js';
import { holdsFloat, variablesOf } from './variable-types.js';

function restore(value: unknown, declared: GraphQLType | undefined): unknown {
  if (value == null || !holdsFloat(declared)) return value;
  if (Array.isArray(value)) return value.map((item) => restore(item, declared));
  const type = getNamedType(declared);
  if (isInputObjectType(type) && isObject(value)) {
    const fields = type.getFields();
    return Object.fromEntries(
      Object.entries(value).map(([name, part]) => [name, restore(part, fields[name]?.type)]),
    );
  }
  return typeof value === 'string' && /^-?\d{16,}$/.test(value) ? Number(value) : value;
}

/**
 * The reader of requests turns whole numbers beyond 2^53 into strings, so that an event's ids stay exact. This turns
 * them back where the operation expects a `Float`, such as the 1e20 that `JSON.stringify` writes out in full.
 */
export function restoreFloats(
  schema: GraphQLSchema,
  operation: OperationDefinitionNode,
  given: Readonly<Record<string, unknown>>,
): Record<string, unknown> {
  const variables = { ...given };
  for (const { name, type, holdsFloat } of variablesOf(schema, operation))
    if (holdsFloat && Object.hasOwn(given, name)) variables[name] = restore(given[name], type);
  return variables;
}
