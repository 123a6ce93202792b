import {
  type ASTNode,
  BREAK,
  defaultFieldResolver,
  type FieldNode,
  type GraphQLField,
  type GraphQLObjectType,
  type GraphQLOutputType,
  type GraphQLResolveInfo,
  getArgumentValues,
  isLeafType,
  isListType,
  isNonNullType,
  isObjectType,
  visit,
} from 'graphql';
import { collectSubfields } from 'graphql/execution/collectFields.js';
import type { Context } from '../../schema/context.js';
import { schema } from '../../schema/schema.js';
import { type Selection, SubscriptionType } from './selection.js';

const LONG_LEAF = 1024;

type Json = string | Promise<string>;

/** Gives a value's part of a result as JSON. It fails where only graphql-js knows what to answer. */
export type Writer = (value: unknown, context: Context) => Json;

/** Several parts of a result. Those that wait do so together, so that their bodies are read together. */
class Parts {
  /** All up to the first part that waits. */
  #text: string;
  #rest: Json[] | undefined;

  constructor(opening: string) {
    this.#text = opening;
  }

  add(label: string, part: Json): void {
    if (typeof part === 'string' && !this.#rest) {
      this.#text += label + part;
      return;
    }
    // A later part may throw, and then nobody waits for this one.
    if (typeof part !== 'string') part.catch(() => {});
    this.#rest ??= [];
    this.#rest.push(label, part);
  }

  close(closing: string): Json {
    if (!this.#rest) return this.#text + closing;
    return Promise.all(this.#rest).then((rest) => this.#text + rest.join('') + closing);
  }
}

/**
 * The writers below root fields that use no variable there. Thousands of subscribers who differ only in their
 * filter then run one set of functions, which stays in the processor's cache.
 */
const sharedWriters = new WeakMap<FieldNode, Writer>();

function usesVariable(node: ASTNode | undefined): boolean {
  let found = false;
  const Variable = () => {
    found = true;
    return BREAK;
  };
  if (node) visit(node, { Variable });
  return found;
}

/**
 * graphql-js would coerce variables and arguments and collect fields again for every delivery. This does so once,
 * and then calls the same resolvers directly. It knows nothing of errors: any error fails the whole delivery.
 */
export function compileDelivery(selection: Selection): Writer {
  const { operation, fragments, variableValues } = selection;

  function field(parentType: GraphQLObjectType, key: string, fieldNodes: readonly FieldNode[]): Writer {
    const node = fieldNodes[0] as FieldNode;
    const fieldName = node.name.value;
    if (fieldName === '__typename') return () => `"${parentType.name}"`;
    const definition = parentType.getFields()[fieldName] as GraphQLField<unknown, unknown>;
    const { type: returnType, resolve = defaultFieldResolver } = definition;
    const args = getArgumentValues(definition, node, variableValues);
    const path = { key, prev: undefined, typename: parentType.name };
    const shared = { schema, operation, fragments, variableValues, rootValue: undefined };
    const info: GraphQLResolveInfo = { ...shared, fieldName, fieldNodes, returnType, parentType, path };
    const write = parentType === SubscriptionType ? belowRoot(info) : nullable(returnType, info);
    return (source, context) => write(resolve(source, args, context, info), context);
  }

  function belowRoot(info: GraphQLResolveInfo): Writer {
    const [node, another] = info.fieldNodes as [FieldNode, FieldNode?];
    const known = !another && sharedWriters.get(node);
    if (known) return known;
    const write = nullable(info.returnType, info);
    if (!another && ![node.selectionSet, ...Object.values(fragments)].some(usesVariable))
      sharedWriters.set(node, write);
    return write;
  }

  function nullable(type: GraphQLOutputType, info: GraphQLResolveInfo): Writer {
    const required = isNonNullType(type);
    const writePresent = present(required ? type.ofType : type, info);
    const write: Writer = (value, context) => {
      if (value instanceof Promise) return value.then((settled) => write(settled, context));
      if (value instanceof Error) throw value;
      if (value != null) return writePresent(value, context);
      if (required) throw new TypeError(`${info.fieldName} is null.`);
      return 'null';
    };
    return write;
  }

  function present(type: GraphQLOutputType, info: GraphQLResolveInfo): Writer {
    if (isLeafType(type)) {
      return (value, context) => {
        const json = JSON.stringify(type.serialize(value));
        // Aliases can repeat a long text without reading a body again.
        if (json.length > LONG_LEAF) context.cost.countOutput(json.length);
        return json;
      };
    }
    if (isListType(type)) return list(nullable(type.ofType, info));
    if (isObjectType(type)) return object(type, info.fieldNodes);
    const members = new Map<unknown, Writer>();
    return (value, context) => {
      const name = 'resolveType' in type && type.resolveType?.(value, context, info, type);
      if (typeof name !== 'string')
        throw new TypeError(`The type of ${info.fieldName} is not known at once.`);
      const write = members.get(name) ?? object(schema.getType(name) as GraphQLObjectType, info.fieldNodes);
      members.set(name, write);
      return write(value, context);
    };
  }

  function list(write: Writer): Writer {
    return (values, context) => {
      const parts = new Parts('[');
      let label = '';
      for (const value of values as Iterable<unknown>) {
        parts.add(label, write(value, context));
        label = ',';
      }
      return parts.close(']');
    };
  }

  function object(type: GraphQLObjectType, nodes: readonly FieldNode[]): Writer {
    const fields = [...collectSubfields(schema, fragments, variableValues, type, nodes)].map(
      ([key, fieldNodes], index) => ({
        label: `${index > 0 ? ',' : ''}"${key}":`,
        write: field(type, key, fieldNodes),
      }),
    );
    return (value, context) => {
      const parts = new Parts('{');
      for (const { label, write } of fields) parts.add(label, write(value, context));
      return parts.close('}');
    };
  }

  const write = field(SubscriptionType, selection.key, selection.nodes);
  const opening = `{"data":{"${selection.key}":`;
  return (item, context) => {
    const json = write(item, context);
    return typeof json === 'string' ? `${opening}${json}}}` : json.then((text) => `${opening}${text}}}`);
  };
}
