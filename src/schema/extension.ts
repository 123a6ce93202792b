import { type GraphQLSchema, isObjectType, validateSchema } from 'graphql';
import { badInput } from '../core/errors.js';
import { REVEALS, type Reveal, type ThreadView } from '../event-system/index.js';
import type { Builder, Ref } from './builder.js';
import type { Refs } from './refs.js';

/** The built-in types that an extension may give fields, return, or take as arguments. */
export interface BuiltInTypes
  extends Pick<
    Refs,
    'Event' | 'Run' | 'Span' | 'Usage' | 'Status' | 'SpanKind' | 'EventFilter' | 'RunFilter' | 'SpanFilter'
  > {
  Thread: Ref<ThreadView>;
}

/** Adds a server's own types and fields, with the Pothos builder that made the built-in ones. */
export type Extend = (builder: Builder, types: BuiltInTypes) => void;

interface ScopedTokensNeed {
  /**
   * Opens an own field, or all fields of an own type, to the scoped tokens that reveal these. With an empty list it is
   * open to all of them. Default: closed to all.
   */
  scopedTokensNeed?: readonly Reveal[];
}

declare module 'graphql' {
  interface GraphQLFieldExtensions<_TSource, _TContext, _TArgs> extends ScopedTokensNeed {}
  interface GraphQLObjectTypeExtensions<_TSource, _TContext> extends ScopedTokensNeed {}
}

/** The hub delivers these from the log. It has no way to resume, share or pace a stream of any other source. */
const SUBSCRIPTIONS = new Set(['events', 'runUpdated', 'spanUpdated', 'runErased']);

function* problemsOf(schema: GraphQLSchema): Iterable<string> {
  for (const { message } of validateSchema(schema)) yield message;
  for (const name of Object.keys(schema.getSubscriptionType()?.getFields() ?? {})) {
    if (!SUBSCRIPTIONS.has(name))
      yield `Subscription.${name} cannot be added. Publish an own event type, and subscribe to that.`;
  }
  for (const type of Object.values(schema.getTypeMap()).filter(isObjectType)) {
    for (const field of Object.values(type.getFields())) {
      const needs = field.extensions.scopedTokensNeed ?? type.extensions.scopedTokensNeed ?? [];
      if (!Array.isArray(needs) || !needs.every((need) => REVEALS.includes(need)))
        yield `${type.name}.${field.name}: scopedTokensNeed must be a list of ${REVEALS.join(', ')}.`;
    }
  }
}

/** Runs an extension and builds the schema. Whatever it adds that cannot be served is an error that names it. */
export function buildExtended(builder: Builder, types: BuiltInTypes, extend: Extend): GraphQLSchema {
  try {
    const result: unknown = extend(builder, types);
    if (result instanceof Promise) {
      result.catch(() => {});
      throw new Error('It must not be asynchronous. Its resolvers may be.');
    }
    const schema = builder.toSchema();
    const problems = [...problemsOf(schema)];
    if (problems.length > 0) throw new Error(problems.join(' '));
    return schema;
  } catch (error) {
    throw Object.assign(badInput(`extend: ${(error as Error).message}`), { cause: error });
  }
}
