import {
  type ASTNode,
  BREAK,
  type FieldNode,
  type GraphQLObjectType,
  type GraphQLOutputType,
  isLeafType,
  isListType,
  isNonNullType,
  isObjectType,
  visit,
} from 'graphql';
import type { Context } from '../../schema/context.js';
import { schema } from '../../schema/schema.js';
import { type FieldPlan, isPresent } from './field-plans.js';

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
  if (isListType(type)) return list(nullable(type.ofType, field));
  if (isObjectType(type)) return object(field.below(type));
  const members = new Map<unknown, Writer>();
  return (value, context) => {
    const name = 'resolveType' in type && type.resolveType?.(value, context, field.info, type);
    if (typeof name !== 'string') throw new TypeError(`The type of ${field.key} is not known at once.`);
    const write = members.get(name) ?? object(field.below(schema.getType(name) as GraphQLObjectType));
    members.set(name, write);
    return write(value, context);
  };
}

function list(write: Writer): Writer {
  return (values, context) => {
    let text: Json = '[';
    for (const value of values as Iterable<unknown>)
      text = append(text, text === '[' ? '' : ',', write(value, context));
    return append(text, '', ']');
  };
}

function object(fields: readonly FieldPlan[]): Writer {
  const parts = fields.map((field) => ({ field, write: nullable(field.info.returnType, field) }));
  return (value, context) => {
    let text: Json = '{';
    for (const { field, write } of parts)
      text = append(text, field.label, write(field.resolve(value, context), context));
    return append(text, '', '}');
  };
}

/**
 * The writers of root fields that use no variable below them. Thousands of subscribers who differ only in their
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
 * Makes the function that writes a subscription's result for an item, which is the value of its root field.
 * It follows the same plans as `AnswerWriter`, but looks at their types once, and neither pauses nor keeps paths.
 */
export function compileDelivery(root: FieldPlan): Writer {
  const { fieldNodes, fragments, returnType } = root.info;
  const [node, another] = fieldNodes as [FieldNode, FieldNode?];
  const known = !another && sharedWriters.get(node);
  if (known) return known;
  const opening = `{"data":{${root.label}`;
  const writeItem = nullable(returnType, root);
  const write: Writer = (item, context) => append(append(opening, '', writeItem(item, context)), '', '}}');
  if (!another && ![node.selectionSet, ...Object.values(fragments)].some(usesVariable))
    sharedWriters.set(node, write);
  return write;
}
