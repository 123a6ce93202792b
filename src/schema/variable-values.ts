// The handling of variables is where graphql 16 and 17 differ for us. Here both look as 16 does.
import * as graphql from 'graphql';

const IS_16 = graphql.versionInfo.major === 16;

/** What resolvers get as `info.variableValues`. Its form depends on the version, so read it with {@link valuesByName}. */
export type VariableValues = graphql.GraphQLResolveInfo['variableValues'];

export type CoercedVariables =
  { coerced: VariableValues; errors?: never } | { errors: readonly graphql.GraphQLError[]; coerced?: never };

type InputPath = readonly (string | number)[];

/** The parts of graphql 17 that the types of 16 lack. */
interface Version17 {
  result: { variableValues: VariableValues };
  variableValues: { coerced: Record<string, unknown>; sources: Record<string, object> };
  validateInputValue(
    value: unknown,
    type: graphql.GraphQLInputType,
    onError: (error: graphql.GraphQLError, path: InputPath) => void,
  ): void;
}

export function getVariableValues(...args: Parameters<typeof graphql.getVariableValues>): CoercedVariables {
  const result = graphql.getVariableValues(...args);
  if (IS_16 || result.errors) return result;
  return { coerced: (result as unknown as Version17['result']).variableValues };
}

export function valuesByName(values: VariableValues): Record<string, unknown> {
  return IS_16 ? values : (values as Version17['variableValues']).coerced;
}

/** Sets a variable that was given, and coerced apart from the others. graphql 17 also keeps its type and the given value. */
export function setVariable(
  values: VariableValues,
  { name, type }: { name: string; type: graphql.GraphQLInputType },
  given: unknown,
  coerced: unknown,
): void {
  valuesByName(values)[name] = coerced;
  if (!IS_16)
    (values as Version17['variableValues']).sources[name] = { signature: { name, type }, value: given };
}

/** Coerces a value. If it does not fit the type, this throws what `toError` makes of the first fault. */
export function coerceInput(
  value: unknown,
  type: graphql.GraphQLInputType,
  toError: (reason: string, path: InputPath) => Error,
): unknown {
  const fail = ({ message }: graphql.GraphQLError, path: InputPath) => {
    throw toError(message, path);
  };
  if (IS_16) return graphql.coerceInputValue(value, type, (path, _, error) => fail(error, path));
  const coerced = graphql.coerceInputValue(value, type);
  if (coerced !== undefined) return coerced;
  (graphql as unknown as Version17).validateInputValue(value, type, fail);
  throw toError(`Expected a value of type "${type}".`, []);
}

export function hasDefault(field: graphql.GraphQLInputField): boolean {
  return field.defaultValue !== undefined || Reflect.get(field, 'default') !== undefined;
}
