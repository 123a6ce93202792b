import { type GraphQLError, getOperationAST, type OperationDefinitionNode } from 'graphql';
import { badInput } from '../../core/errors.js';
import { getVariableValues } from '../../schema/variable-values.js';
import { type FieldPlan, planOperation } from './field-plans.js';
import type { Operation } from './operation.js';

/** The one root field of a valid subscription, or what is wrong with its variables. */
export function readSelection(request: Operation): FieldPlan | { errors: readonly GraphQLError[] } {
  const { schema, document, operationName, variables } = request;
  const operation = getOperationAST(document, operationName) as OperationDefinitionNode;
  const values = getVariableValues(schema, operation.variableDefinitions ?? [], variables ?? {}, {
    maxErrors: 20,
  });
  if (values.errors) return values;
  const [root, another] = planOperation(schema, document, operation, values.coerced);
  if (!root || another) throw badInput('A subscription must select exactly one field.');
  return root;
}
