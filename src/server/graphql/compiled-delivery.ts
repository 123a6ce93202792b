import {
  type ASTNode,
  BREAK,
  type FieldNode,
  type GraphQLAbstractType,
  type GraphQLObjectType,
  type GraphQLOutputType,
  type GraphQLSchema,
  isLeafType,
  isListType,
  isNonNullType,
  isObjectType,
  visit,
} from 'graphql';
import { andThen, type Context } from '../../schema/context.js';
import { type FieldPlan, isPresent } from './field-plans.js';
import { asPromiseOrValue, itemsOf, memberOf } from './resolved-values.js';

const LONG_LEAF = 1024;
/** What JSON may have to escape. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it looks for
const ESCAPED = /["\\\u0000-\u001f\ud800-\udfff]/;

type Json = string | Promise<string>;

/** Gives a value's part of a result as JSON. It fails on any error, which only `AnswerWriter` can report. */
export type Writer = (value: unknown, context: Context) => Json;

/** Adds a part to a result that may be waiting already. Parts wait together, so that their bodies are read together. */
function append(text: Json, label: string, part: Json): Json {
  if (typeof text === 'string' && typeof part === 'string') return text + label + part;
  const joined = Promise.all([text, part]).then(([before, json]) => before + label + json);
  // A later part may throw, and then nobody waits for this one.
  joined.catch(() => {});
  return joined;
}

function nullable(type: GraphQLOutputType, field: FieldPlan): Writer {
  const required = isNonNullType(type);
  const writePresent = present(required ? type.ofType : type, field);
  const write: Writer = (value, context) => {
    if (value instanceof Promise) return value.then((settled) => write(settled, context));
    return isPresent(value, required, field) ? writePresent(value, context) : 'null';
  };
  return write;
}

function present(type: GraphQLOutputType, field: FieldPlan): Writer {
  if (isLeafType(type)) {
    return (value, context) => {
      const leaf = type.serialize(value);
      // For a short text, such as an id, calling JSON.stringify costs more than the work that it does.
      if (typeof leaf === 'string' && leaf.length < 64 && !ESCAPED.test(leaf)) return `"${leaf}"`;
      const json = JSON.stringify(leaf);
      // Aliases can repeat a long text without reading a body again.
      if (json.length > LONG_LEAF) context.cost.countOutput(json.length);
      return json;
    };
  }
  if (isListType(type)) return list(nullable(type.ofType, field), field);
  if (isObjectType(type)) return object(field.below(type));
  const members = new Map<GraphQLObjectType, Writer>();
  return (value, context) =>
    andThen(memberOf(type as GraphQLAbstractType, value, context, field.info), (member) => {
      const write = members.get(member) ?? object(field.below(member));
      members.set(member, write);
      return write(value, context);
    }) as Json;
}

function list(write: Writer, { info }: FieldPlan): Writer {
  return (values, context) => {
    let text: Json = '[';
    for (const value of itemsOf(values, info))
      text = append(text, text === '[' ? '' : ',', write(value, context));
    return append(text, '', ']');
  };
}

function object(fields: readonly FieldPlan[]): Writer {
  const parts = fields.map((field) => ({ field, write: nullable(field.info.returnType, field) }));
  return (value, context) => {
    let text: Json = '{';
    for (const { field, write } of parts)
      text = append(text, field.label, write(asPromiseOrValue(field.resolve(value, context)), context));
    return append(text, '', '}');
  };
}

/**
 * The writers of root fields that use no variable below them. Thousands of subscribers who differ only in their
 * filter then run one set of functions, which stays in the processor's cache.
 */
const sharedWriters = new WeakMap<FieldNode, { schema: GraphQLSchema; write: Writer }>();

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
 * Makes the function that writes a subscription's result for an item, which is the value of its root field.
 * It follows the same plans as `AnswerWriter`, but looks at their types once, and neither pauses nor keeps paths.
 */
export function compileDelivery(root: FieldPlan): Writer {
  const { fieldNodes, fragments, returnType, schema } = root.info;
  const [node, another] = fieldNodes as [FieldNode, FieldNode?];
  const known = another ? undefined : sharedWriters.get(node);
  // Two servers may be given the same parsed document, as a persisted operation.
  if (known?.schema === schema) return known.write;
  const opening = `{"data":{${root.label}`;
  const writeItem = nullable(returnType, root);
  const write: Writer = (item, context) => append(append(opening, '', writeItem(item, context)), '', '}}');
  if (!another && ![node.selectionSet, ...Object.values(fragments)].some(usesVariable))
    sharedWriters.set(node, { schema, write });
  return write;
}
