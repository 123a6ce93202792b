import {
  type DocumentNode,
  type FieldNode,
  type FragmentDefinitionNode,
  type GraphQLNamedType,
  type GraphQLSchema,
  getNamedType,
  getNullableType,
  isInterfaceType,
  isListType,
  isObjectType,
  Kind,
  type OperationDefinitionNode,
  SchemaMetaFieldDef,
  type SelectionSetNode,
  TypeMetaFieldDef,
  valueFromASTUntyped,
} from 'graphql';
import { type Limits, limitExceeded } from '../core/limits.js';
import { DEFAULT_PAGE_SIZE } from './connection.js';
import { type OperationInfo, SCAN_COST } from './context.js';

/** About how many items the lists of introspection have, but for that of all types. */
const INTROSPECTION_LIST = 3;
/** What a nested page that names its size is taken to hold, until it turns out. */
const NESTED_PAGE = 10;
export const BODY_FIELDS = new Set(['details', 'metadata', 'payload', 'formatted', 'summary', 'isFailure']);

interface Size {
  /** Fields resolved once. */
  once: number;
  /** On a connection, fields resolved for each item of the page. */
  perItem: number;
  depth: number;
}

interface Measured {
  schema: GraphQLSchema;
  document: DocumentNode;
  limits: Limits;
  info: OperationInfo;
}

/** The operations whose size depends on no variable. Parsed documents are cached, so a producer's is measured once. */
const measured = new WeakMap<OperationDefinitionNode, Measured>();

/**
 * Measures a valid operation, and refuses it if it is too deep or costly. Each fragment is measured once.
 * Pages are mostly far from full, so only what is plainly too large is refused here, and the rest counts as it runs.
 */
export function measureOperation(
  schema: GraphQLSchema,
  document: DocumentNode,
  operation: OperationDefinitionNode,
  variables: Readonly<Record<string, unknown>>,
  limits: Limits,
): OperationInfo {
  const known = measured.get(operation);
  if (known?.schema === schema && known.document === document && known.limits === limits) return known.info;
  const { cost, depth, itemCosts, readsBodies, readsVariables } = sizeOf(
    schema,
    document,
    operation,
    variables,
    limits,
    false,
  );
  if (depth > limits.queryDepth)
    throw limitExceeded(limits, 'queryDepth', `The operation nests fields ${depth} deep`);
  if (!(cost <= limits.queryCost)) {
    const problem = `The operation could resolve ${cost} fields. Ask for smaller pages or fewer nested ones`;
    throw limitExceeded(limits, 'queryCost', problem);
  }
  const type = operation.operation;
  const fullCost =
    type === 'subscription' ? sizeOf(schema, document, operation, variables, limits, true).cost : cost;
  const info = {
    isQuery: type === 'query',
    isMutation: type === 'mutation',
    expectedCost: cost,
    cost: fullCost,
    itemCosts,
    readsBodies,
  };
  if (!readsVariables) measured.set(operation, { schema, document, limits, info });
  return info;
}

function sizeOf(
  schema: GraphQLSchema,
  document: DocumentNode,
  operation: OperationDefinitionNode,
  variables: Readonly<Record<string, unknown>>,
  limits: Limits,
  pagesAreFull: boolean,
) {
  const itemCosts = new Map<FieldNode, number>();
  const fragmentSizes = new Map<string, Size>();
  let readsBodies = false;
  let readsVariables = false;

  function argument(node: FieldNode, name: string): unknown {
    const value = node.arguments?.find((each) => each.name.value === name)?.value;
    if (value?.kind !== Kind.VARIABLE) return value && valueFromASTUntyped(value);
    readsVariables = true;
    const declared = operation.variableDefinitions?.find(
      (each) => each.variable.name.value === value.name.value,
    );
    return variables[value.name.value] === undefined
      ? declared?.defaultValue && valueFromASTUntyped(declared.defaultValue)
      : variables[value.name.value];
  }

  function pageItems(node: FieldNode, parent: GraphQLNamedType): number {
    const named = argument(node, 'first') ?? argument(node, 'last');
    // A size out of range gets its own error from the field.
    const items = Math.min(Math.max(Number(named ?? DEFAULT_PAGE_SIZE) || 0, 0), limits.pageSize);
    if (pagesAreFull) return items;
    if (named == null) return 1;
    return parent === schema.getQueryType() ? items : Math.min(items, NESTED_PAGE);
  }

  function measureField(node: FieldNode, parent: GraphQLNamedType): Size {
    const name = node.name.value;
    readsBodies ||= BODY_FIELDS.has(name);
    const own = isObjectType(parent) || isInterfaceType(parent) ? parent.getFields()[name] : undefined;
    const field = own ?? [SchemaMetaFieldDef, TypeMetaFieldDef].find((meta) => meta.name === name);
    if (!node.selectionSet || !field) return { once: 1, perItem: 0, depth: 1 };
    const inner = measure(node.selectionSet, getNamedType(field.type));
    const depth = inner.depth + 1;
    if (isListType(getNullableType(field.type))) {
      if (parent.name.endsWith('Connection')) return { once: 1, perItem: inner.once, depth };
      if (parent.name.startsWith('__')) {
        const length = name === 'types' ? Object.keys(schema.getTypeMap()).length : INTROSPECTION_LIST;
        return { once: 1 + length * inner.once, perItem: 0, depth };
      }
      if (parent.name === 'PublishBatchResult') return { once: 1, perItem: inner.once, depth };
      itemCosts.set(node, inner.once);
    }
    if (name === 'publishBatch') {
      itemCosts.set(node, inner.perItem);
      return { once: 1 + inner.once, perItem: 0, depth };
    }
    const items = pageItems(node, parent);
    return {
      once: (field.extensions.scans ? SCAN_COST : 1) + inner.once + items * inner.perItem,
      perItem: 0,
      depth,
    };
  }

  function measureFragment(name: string): Size {
    let size = fragmentSizes.get(name);
    if (!size) {
      const { selectionSet, typeCondition } = document.definitions.find(
        (each) => each.kind === Kind.FRAGMENT_DEFINITION && each.name.value === name,
      ) as FragmentDefinitionNode;
      size = measure(selectionSet, schema.getType(typeCondition.name.value) as GraphQLNamedType);
      fragmentSizes.set(name, size);
    }
    return size;
  }

  function measure({ selections }: SelectionSetNode, parent: GraphQLNamedType): Size {
    const total = { once: 0, perItem: 0, depth: 0 };
    for (const node of selections) {
      let size: Size;
      if (node.kind === Kind.FIELD) size = measureField(node, parent);
      else if (node.kind === Kind.FRAGMENT_SPREAD) size = measureFragment(node.name.value);
      else size = measure(node.selectionSet, schema.getType(node.typeCondition?.name.value ?? '') ?? parent);
      total.once += size.once;
      total.perItem += size.perItem;
      total.depth = Math.max(total.depth, size.depth);
    }
    return total;
  }

  const { once: cost, depth } = measure(
    operation.selectionSet,
    schema.getRootType(operation.operation) as GraphQLNamedType,
  );
  return { cost, depth, itemCosts, readsBodies, readsVariables };
}
