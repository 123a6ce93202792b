import {
  type FieldNode,
  type GraphQLField,
  GraphQLIncludeDirective,
  type GraphQLObjectType,
  type GraphQLResolveInfo,
  type GraphQLSchema,
  GraphQLSkipDirective,
  getDirectiveValues,
  isAbstractType,
  Kind,
  type NamedTypeNode,
  SchemaMetaFieldDef,
  type SelectionNode,
  type SelectionSetNode,
  TypeMetaFieldDef,
  TypeNameMetaFieldDef,
} from 'graphql';

type Request = Pick<GraphQLResolveInfo, 'schema' | 'fragments' | 'variableValues'>;

const META_FIELDS = [TypeNameMetaFieldDef, SchemaMetaFieldDef, TypeMetaFieldDef];

/** The definition of a field that a valid document selects, which may be one of introspection. */
export function fieldDefinition(
  type: GraphQLObjectType,
  { name }: FieldNode,
): GraphQLField<unknown, unknown> {
  const definition = type.getFields()[name.value] ?? META_FIELDS.find((field) => field.name === name.value);
  return definition as GraphQLField<unknown, unknown>;
}

function isIncluded(node: SelectionNode, { variableValues }: Request): boolean {
  if (!node.directives?.length) return true;
  return (
    getDirectiveValues(GraphQLSkipDirective, node, variableValues)?.if !== true &&
    getDirectiveValues(GraphQLIncludeDirective, node, variableValues)?.if !== false
  );
}

function applies(
  condition: NamedTypeNode | undefined,
  type: GraphQLObjectType,
  schema: GraphQLSchema,
): boolean {
  const named = condition ? schema.getType(condition.name.value) : type;
  return named === type || (isAbstractType(named) && schema.isSubType(named, type));
}

/**
 * The fields that some nodes of a valid document select of an object of this type, by their keys in the answer.
 * This is the specification's CollectFields, which `graphql` does not offer as public API.
 */
export function collectFields(
  request: Request,
  type: GraphQLObjectType,
  parents: readonly { selectionSet?: SelectionSetNode | undefined }[],
): Map<string, FieldNode[]> {
  const fields = new Map<string, FieldNode[]>();
  const visitedFragments = new Set<string>();
  const collect = (selectionSet: SelectionSetNode | undefined) => {
    for (const node of selectionSet?.selections ?? []) {
      if (!isIncluded(node, request)) continue;
      if (node.kind === Kind.FIELD) {
        const key = (node.alias ?? node.name).value;
        const sameKey = fields.get(key);
        if (sameKey) sameKey.push(node);
        else fields.set(key, [node]);
      } else if (node.kind === Kind.INLINE_FRAGMENT) {
        if (applies(node.typeCondition, type, request.schema)) collect(node.selectionSet);
      } else if (!visitedFragments.has(node.name.value)) {
        visitedFragments.add(node.name.value);
        const fragment = request.fragments[node.name.value];
        if (fragment && applies(fragment.typeCondition, type, request.schema)) collect(fragment.selectionSet);
      }
    }
  };
  for (const { selectionSet } of parents) collect(selectionSet);
  return fields;
}
