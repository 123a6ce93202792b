import {
  GraphQLError,
  type GraphQLInputType,
  type GraphQLList,
  type GraphQLSchema,
  getNullableType,
  isInputObjectType,
  isListType,
  isNonNullType,
  isScalarType,
  type OperationDefinitionNode,
  type VariableDefinitionNode,
} from 'graphql';
import { isObject } from '../../core/json.js';
import {
  type CoercedVariables,
  coerceInput,
  getVariableValues,
  hasDefault,
  setVariable,
} from '../../schema/variable-values.js';
import { invalidVariable } from './format-error.js';
import { type Variable, variablesOf } from './variable-types.js';

const MAX_ERRORS = 50;

type Check = (value: unknown) => boolean;
const checks = new WeakMap<GraphQLInputType, Check>();

/**
 * Tells whether coercion would accept a value and leave it as it is, as it does most events. That takes a fraction
 * of the time of coercing it. The check may throw where coercion would.
 */
function checkFor(declared: GraphQLInputType): Check {
  let check = checks.get(declared);
  if (check) return check;
  const type = getNullableType(declared);
  const mayBeNull = !isNonNullType(declared);
  if (isScalarType(type)) check = (value) => (value == null ? mayBeNull : type.parseValue(value) === value);
  else if (!isInputObjectType(type) || type.isOneOf) check = () => false;
  else {
    const fields = Object.values(type.getFields());
    const scalars = fields.filter((field) => isScalarType(getNullableType(field.type)));
    const byName = new Map(scalars.map((field) => [field.name, checkFor(field.type)]));
    const needed = fields.filter((field) => isNonNullType(field.type) || hasDefault(field));
    check = (value) => {
      if (!isObject(value)) return false;
      for (const name in value) if (!byName.get(name)?.(value[name])) return false;
      return needed.every(({ name }) => value[name] !== undefined);
    };
  }
  checks.set(declared, check);
  return check;
}

function passes(check: Check, value: unknown): boolean {
  try {
    return check(value);
  } catch {
    return false;
  }
}

/** graphql-js's coercion of variables, less those that need none. A list, such as a batch, is done an item at a time. */
export function* coerceVariables(
  schema: GraphQLSchema,
  operation: OperationDefinitionNode,
  given: Readonly<Record<string, unknown>>,
): Generator<undefined, CoercedVariables> {
  const lists: Variable[] = [];
  const unchanged: Variable[] = [];
  const others: VariableDefinitionNode[] = [];
  for (const variable of variablesOf(schema, operation)) {
    const value = Object.hasOwn(given, variable.name) ? given[variable.name] : undefined;
    if (Array.isArray(value) && isListType(getNullableType(variable.type))) lists.push(variable);
    else if (value !== undefined && passes(checkFor(variable.type), value)) unchanged.push(variable);
    else others.push(variable.node);
  }
  const values = getVariableValues(schema, others, given, { maxErrors: MAX_ERRORS });
  if (values.errors) return values;
  for (const variable of unchanged)
    setVariable(values.coerced, variable, given[variable.name], given[variable.name]);
  const errors: GraphQLError[] = [];
  for (const variable of lists) {
    const { node, name } = variable;
    const type = (getNullableType(variable.type) as GraphQLList<GraphQLInputType>).ofType;
    const coerced: unknown[] = [];
    setVariable(values.coerced, variable, given[name], coerced);
    const check = checkFor(type);
    for (const [index, item] of (given[name] as unknown[]).entries()) {
      try {
        coerced.push(
          passes(check, item)
            ? item
            : coerceInput(item, type, (message, path) => {
                const place = path.map((key) => (typeof key === 'number' ? `[${key}]` : `.${key}`)).join('');
                return new GraphQLError(invalidVariable(name, `${name}[${index}]${place}`, message), {
                  nodes: node,
                });
              }),
        );
      } catch (error) {
        if (errors.push(error as GraphQLError) >= MAX_ERRORS) return { errors };
      }
      if (index % 16 === 15) yield;
    }
  }
  return errors.length > 0 ? { errors } : values;
}
