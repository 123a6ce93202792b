import { ListRef } from '@pothos/core';
import type { GraphQLResolveInfo } from 'graphql';
import type { JsonObject } from '../core/json.js';
import type { EventRecord } from '../event-system/index.js';
import { CATALOG, camelCase, FIELDS, type FieldName, payloadTypeName } from '../events/catalog.js';
import type { Body } from '../events/event.js';
import { readField } from '../events/fields.js';
import type { PayloadField, ValueType } from '../events/own-fields.js';
import type { OwnTypes } from '../events/own-types.js';
import type { Builder, Ref, SchemaTypes } from './builder.js';
import type { Context } from './context.js';

const SCALARS = {
  text: 'String',
  int: 'Int',
  tokens: 'SafeInt',
  float: 'Float',
  boolean: 'Boolean',
  json: 'JSON',
} as const;

/** A member of the union, or an object inside one. */
interface PayloadType<Source> {
  name: string;
  description: string | undefined;
  fields: readonly PayloadField[];
  /** Set for an own event type. As for its details, a scoped token needs METADATA, or that type in `revealTypes`. */
  ownType?: string | undefined;
  read(source: Source, key: string, context: Context, info: GraphQLResolveInfo): unknown;
}

/** A payload's resolvers are given its event, whose body `Event.payload` has loaded. */
function detailsOf(event: EventRecord, context: Context, info?: GraphQLResolveInfo): JsonObject {
  return (context.body(event, info) as Body).details;
}

function valueAt(object: JsonObject | null | undefined, key: string): unknown {
  return object && Object.hasOwn(object, key) ? object[key] : null;
}

function definePayloadType<Source>(builder: Builder, payload: PayloadType<Source>): Ref<Source> {
  const types = payload.fields.map(({ name, type }) =>
    outputType(builder, type, payload.name + name.charAt(0).toUpperCase() + name.slice(1), payload.ownType),
  );
  const ref = builder.objectRef<Source>(payload.name);
  builder.objectType(ref, {
    ...(payload.description && { description: payload.description }),
    ...(payload.ownType && { extensions: { scopedTokensNeed: ['METADATA'], eventType: payload.ownType } }),
    fields: (t) =>
      Object.fromEntries(
        payload.fields.map(({ key, name, type, description }, index) => {
          const field = t.field({
            type: types[index] as 'JSON',
            nullable: type.nullable,
            ...(description && { description }),
            resolve: (source, _, context, info) => payload.read(source as Source, key, context, info),
          });
          return [name, field];
        }),
      ),
  });
  return ref;
}

/** @param name The name that the type gets if it is an object. */
function outputType(builder: Builder, type: ValueType, name: string, ownType: string | undefined): unknown {
  if (type.kind === 'list') {
    const item = outputType(builder, type.item, name, ownType) as 'JSON';
    return new ListRef<SchemaTypes, unknown>(item, type.item.nullable);
  }
  if (type.kind !== 'object') return SCALARS[type.kind];
  const { fields } = type;
  return definePayloadType(builder, { name, description: undefined, fields, ownType, read: valueAt });
}

function catalogField(key: FieldName): PayloadField {
  const [kind, description] = FIELDS[key];
  return { key, name: camelCase(key), type: { kind, nullable: true }, description };
}

/** Defines the union `EventPayload`, with a member for each type of the catalog and each of the server's own. */
export function defineEventPayload(builder: Builder, ownTypes: OwnTypes) {
  const builtIn = Object.entries(CATALOG).map(
    ([type, { description, fields }]): PayloadType<EventRecord> => ({
      name: payloadTypeName(type),
      description: `\`${type}\`: ${description}`,
      fields: fields.map(catalogField),
      read: (event, key, context, info) => readField(detailsOf(event, context, info), key as FieldName),
    }),
  );
  const own = [...ownTypes.values()].map(
    (type): PayloadType<EventRecord> => ({
      name: type.payloadName,
      description: `\`${type.type}\`: ${type.description ?? "One of this server's own event types."}`,
      fields: type.fields,
      ownType: type.type,
      read: (event, key, context, info) => valueAt(type.read(detailsOf(event, context, info)), key),
    }),
  );

  const CustomEvent = builder.objectRef<EventRecord>('CustomEvent').implement({
    description: 'An event whose type is not in the catalog.',
    fields: (t) => ({
      details: t.field({
        type: 'JSON',
        description: 'Its details, as sent.',
        resolve: (event, _, context, info) => detailsOf(event, context, info),
      }),
    }),
  });

  return builder.unionType('EventPayload', {
    description: "An event's details, typed. Every field is null if the producer left it out.",
    types: [...[...builtIn, ...own].map((payload) => definePayloadType(builder, payload)), CustomEvent],
    resolveType(event, context) {
      const type = ownTypes.get(event.type);
      // An event that was stored before its type was declared or changed may not fit, and is then a `CustomEvent`.
      return type?.read(detailsOf(event, context)) ? type.payloadName : payloadTypeName(event.type);
    },
  });
}
