import {
  type FieldNode,
  type FragmentDefinitionNode,
  type GraphQLError,
  type GraphQLObjectType,
  getOperationAST,
  getVariableValues,
  Kind,
  type OperationDefinitionNode,
} from 'graphql';
import { collectFields } from 'graphql/execution/collectFields.js';
import { badInput } from '../../core/errors.js';
import { schema } from '../../schema/schema.js';
import type { Operation } from './operations.js';

export const SubscriptionType = schema.getSubscriptionType() as GraphQLObjectType;

/** A subscription's one root field, with what it takes to execute it. */
export interface Selection {
  /** Its alias, or else its name. */
  key: string;
  nodes: readonly FieldNode[];
  operation: OperationDefinitionNode;
  fragments: Record<string, FragmentDefinitionNode>;
  variableValues: Record<string, unknown>;
}

/** The selection of a valid subscription, or what is wrong with its variables. */
export function readSelection(request: Operation): Selection | { errors: readonly GraphQLError[] } {
  const { document, operationName, variables } = request;
  const operation = getOperationAST(document, operationName) as OperationDefinitionNode;
  const values = getVariableValues(schema, operation.variableDefinitions ?? [], variables ?? {}, {
    maxErrors: 20,
  });
  if (values.errors) return values;
  const fragments: Selection['fragments'] = Object.create(null);
  for (const node of document.definitions)
    if (node.kind === Kind.FRAGMENT_DEFINITION) fragments[node.name.value] = node;
  const [root, another] = collectFields(
    schema,
    fragments,
    values.coerced,
    SubscriptionType,
    operation.selectionSet,
  );
  if (!root || another) throw badInput('A subscription must select exactly one field.');
  return { key: root[0], nodes: root[1], operation, fragments, variableValues: values.coerced };
}
