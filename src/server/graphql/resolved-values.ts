import {
  defaultTypeResolver,
  type GraphQLAbstractType,
  type GraphQLObjectType,
  type GraphQLResolveInfo,
  isObjectType,
} from 'graphql';
import { andThen, type Context } from '../../schema/context.js';

// A resolver that a user has added may return whatever graphql-js would take. These bring it into one form.

/** Makes a real promise of anything with a `then`, such as a database library's query. */
export function asPromiseOrValue(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  return typeof (value as PromiseLike<unknown>).then === 'function' ? Promise.resolve(value) : value;
}

/** The items of a list, any of which may be a promise. */
export function itemsOf(list: unknown, { fieldName }: GraphQLResolveInfo): unknown[] {
  if (typeof list !== 'object' || !(Symbol.iterator in (list as object)))
    throw new TypeError(`${fieldName} is not a list.`);
  return [...(list as Iterable<unknown>)].map((given) => {
    const item = asPromiseOrValue(given);
    // Items are written in turn. One that fails before its turn must not end the process as an unhandled rejection.
    if (item instanceof Promise) item.catch(() => {});
    return item;
  });
}

/** Which member of a union or interface a value is. */
export function memberOf(
  type: GraphQLAbstractType,
  value: unknown,
  context: Context,
  info: GraphQLResolveInfo,
): GraphQLObjectType | Promise<GraphQLObjectType> {
  const resolveType = type.resolveType ?? defaultTypeResolver;
  return andThen(asPromiseOrValue(resolveType(value, context, info, type)), (name) => {
    const member = info.schema.getType(name as string);
    if (isObjectType(member) && info.schema.isSubType(type, member)) return member;
    throw new TypeError(`The value of ${info.fieldName} is no member of ${type.name}.`);
  });
}
