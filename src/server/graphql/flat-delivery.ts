import {
  type FieldNode,
  type FragmentDefinitionNode,
  type GraphQLObjectType,
  type GraphQLResolveInfo,
  getNullableType,
  getOperationAST,
  getVariableValues,
  isLeafType,
  isNonNullType,
  isUnionType,
  Kind,
} from 'graphql';
import { collectFields, collectSubfields } from 'graphql/execution/collectFields.js';
import type { EventRecord } from '../../event-system/index.js';
import { payloadTypeName } from '../../events/catalog.js';
import type { Context } from '../../schema/context.js';
import { schema } from '../../schema/schema.js';
import type { Operation } from './operations.js';

/** Gives an event's part of a result as JSON, or throws where only graphql-js knows what to answer. */
type Writer = (event: EventRecord, context: Context) => string;

type Subfields = (type: GraphQLObjectType, nodes: readonly FieldNode[]) => Map<string, readonly FieldNode[]>;

function fieldWriter(
  parent: GraphQLObjectType,
  key: string,
  nodes: readonly FieldNode[],
  subfields: Subfields,
): Writer | null {
  const fieldName = (nodes[0] as FieldNode).name.value;
  if (fieldName === '__typename') return () => `"${parent.name}"`;
  const field = parent.getFields()[fieldName];
  if (!field || field.args.length > 0) return null;
  const type = getNullableType(field.type);
  const info = { fieldName, path: { key } } as GraphQLResolveInfo;
  // Pothos gives a field that only exposes a property no resolver.
  const resolve = field.resolve ?? ((event) => event[fieldName]);
  if (isUnionType(type)) {
    const members = new Map<string, Writer>();
    return (event, context) => {
      resolve(event, {}, context, info);
      const name = payloadTypeName(event.type);
      const write =
        members.get(name) ??
        (objectWriter(schema.getType(name) as GraphQLObjectType, nodes, subfields) as Writer);
      members.set(name, write);
      return write(event, context);
    };
  }
  if (!isLeafType(type)) return null;
  const required = isNonNullType(field.type);
  return (event, context) => {
    const value = resolve(event, {}, context, info);
    if (value != null) return JSON.stringify(type.serialize(value));
    if (required) throw new TypeError(`${fieldName} is null.`);
    return 'null';
  };
}

function objectWriter(
  type: GraphQLObjectType,
  nodes: readonly FieldNode[],
  subfields: Subfields,
): Writer | null {
  const parts: { label: string; write: Writer }[] = [];
  for (const [key, fieldNodes] of subfields(type, nodes)) {
    const write = fieldWriter(type, key, fieldNodes, subfields);
    if (!write) return null;
    parts.push({ label: `${parts.length > 0 ? ',' : ''}"${key}":`, write });
  }
  return (event, context) => {
    let json = '{';
    for (const { label, write } of parts) json += label + write(event, context);
    return `${json}}`;
  };
}

/**
 * Most subscriptions select only an event's own fields and payload. graphql-js would coerce their variables and
 * collect their fields again for every event; this does so once, and then calls the same resolvers directly.
 * It returns null for an operation that selects anything else. The event's body must be loaded.
 */
export function compileFlatDelivery({ document, operationName, variables }: Operation): Writer | null {
  const operation = getOperationAST(document, operationName);
  const { coerced } = getVariableValues(schema, operation?.variableDefinitions ?? [], variables ?? {});
  if (!operation || !coerced) return null;
  const fragments: Record<string, FragmentDefinitionNode> = Object.create(null);
  for (const node of document.definitions)
    if (node.kind === Kind.FRAGMENT_DEFINITION) fragments[node.name.value] = node;
  const root = schema.getSubscriptionType() as GraphQLObjectType;
  const [only, another] = collectFields(schema, fragments, coerced, root, operation.selectionSet);
  if (!only || another) return null;
  const subfields: Subfields = (type, nodes) => collectSubfields(schema, fragments, coerced, type, nodes);
  const write = objectWriter(schema.getType('Event') as GraphQLObjectType, only[1], subfields);
  const opening = `{"data":{"${only[0]}":`;
  return write && ((event, context) => `${opening}${write(event, context)}}}`);
}
