import {
  GraphQLFloat,
  type GraphQLInputType,
  type GraphQLSchema,
  type GraphQLType,
  getNamedType,
  isInputObjectType,
  type OperationDefinitionNode,
  typeFromAST,
  type VariableDefinitionNode,
} from 'graphql';

/** A variable that a valid operation declares. */
export interface Variable {
  node: VariableDefinitionNode;
  name: string;
  type: GraphQLInputType;
  holdsFloat: boolean;
}

/** Parsed documents are cached, so a producer's one operation is looked at only once. */
const known = new WeakMap<OperationDefinitionNode, { schema: GraphQLSchema; variables: Variable[] }>();

export function variablesOf(schema: GraphQLSchema, operation: OperationDefinitionNode): readonly Variable[] {
  const found = known.get(operation);
  if (found?.schema === schema) return found.variables;
  const variables = (operation.variableDefinitions ?? []).map((node) => {
    const type = typeFromAST(schema, node.type) as GraphQLInputType;
    return { node, name: node.variable.name.value, type, holdsFloat: holdsFloat(type) };
  });
  known.set(operation, { schema, variables });
  return variables;
}

/** @param seen An input type may contain itself. */
export function holdsFloat(declared: GraphQLType | undefined, seen = new Set<unknown>()): boolean {
  const type = getNamedType(declared);
  if (!isInputObjectType(type) || seen.has(type)) return type === GraphQLFloat;
  seen.add(type);
  return Object.values(type.getFields()).some((field) => holdsFloat(field.type, seen));
}
