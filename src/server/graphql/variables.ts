import {
  coerceInputValue,
  GraphQLError,
  type GraphQLInputType,
  type GraphQLList,
  getNullableType,
  getVariableValues,
  isListType,
  type OperationDefinitionNode,
  typeFromAST,
} from 'graphql';
import { schema } from '../../schema/schema.js';
import { invalidVariable } from './format-error.js';

const MAX_ERRORS = 50;

type Coerced = ReturnType<typeof getVariableValues>;

/** graphql-js's coercion of variables, except that a list, such as a batch, is done an item at a time. */
export function* coerceVariables(
  operation: OperationDefinitionNode,
  given: Readonly<Record<string, unknown>>,
): Generator<undefined, Coerced> {
  const definitions = operation.variableDefinitions ?? [];
  const lists = definitions.flatMap((node) => {
    const name = node.variable.name.value;
    const type = Array.isArray(given[name]) && getNullableType(typeFromAST(schema, node.type));
    return isListType(type) ? { node, name, type: (type as GraphQLList<GraphQLInputType>).ofType } : [];
  });
  const withEmptyLists = { ...given, ...Object.fromEntries(lists.map(({ name }) => [name, []])) };
  const values = getVariableValues(schema, definitions, withEmptyLists, { maxErrors: MAX_ERRORS });
  if (values.errors) return values;
  const errors: GraphQLError[] = [];
  for (const { node, name, type } of lists) {
    const coerced = values.coerced[name] as unknown[];
    for (const [index, item] of (given[name] as unknown[]).entries()) {
      try {
        coerced.push(
          coerceInputValue(item, type, (path, _, { message }) => {
            const place = path.map((key) => (typeof key === 'number' ? `[${key}]` : `.${key}`)).join('');
            throw new GraphQLError(invalidVariable(name, `${name}[${index}]${place}`, message), {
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
