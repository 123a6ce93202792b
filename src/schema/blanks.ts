import { type GraphQLResolveInfo, visit } from 'graphql';
import { valuesByName } from './variable-values.js';

// A blank is a null or an empty value. It does not filter, so erasing and token scopes refuse it: it would widen them.

/** The path of the first thing in a value that would not filter. */
export function blankIn(value: unknown, path: string): string | undefined {
  if (typeof value === 'string' ? value.trim() === '' : value == null) return path;
  if (typeof value !== 'object') return undefined;
  const entries = Object.entries(value as object);
  if (entries.length === 0) return path;
  return entries.map(([key, inner]) => blankIn(inner, `${path}.${key}`)).find(Boolean);
}

/** GraphQL drops a field whose variable is not set, which would widen the filter without a word. */
export function unsetVariableIn(
  { fieldNodes, variableValues }: GraphQLResolveInfo,
  argument: string,
): string | undefined {
  let unset: string | undefined;
  const filter = fieldNodes[0]?.arguments?.find(({ name }) => name.value === argument);
  if (filter) {
    visit(filter, {
      Variable({ name }) {
        if (valuesByName(variableValues)[name.value] === undefined) unset = `$${name.value}`;
      },
    });
  }
  return unset;
}
