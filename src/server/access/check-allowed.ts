import {
  type DocumentNode,
  type FieldNode,
  type FragmentDefinitionNode,
  type GraphQLField,
  type GraphQLInputType,
  type GraphQLNamedType,
  type GraphQLObjectType,
  type GraphQLSchema,
  getNamedType,
  isEnumType,
  isInputObjectType,
  isInterfaceType,
  isObjectType,
  Kind,
  type OperationDefinitionNode,
  type SelectionSetNode,
  valueFromASTUntyped,
} from 'graphql';
import { EventailError, quote } from '../../core/errors.js';
import { type Grant, reveals } from '../../event-system/index.js';
import { type AllowList, allowListOf, type Need } from './allow-list.js';

/** Throws unless the token may use a name of the allow-list. */
type Check = (name: string) => void;

function grants(grant: Grant, need: Need): boolean {
  if (typeof need === 'object')
    return reveals(grant, 'METADATA') || Boolean(grant.revealTypes?.includes(need.eventType));
  return need === 'canScore' || need === 'canControl' ? Boolean(grant[need]) : reveals(grant, need);
}

function describe(need: Need): string {
  return typeof need === 'object' ? `METADATA, or with ${quote(need.eventType)} in revealTypes` : need;
}

function checkName(name: string, allowed: AllowList, grant: Grant): void {
  const needs = allowed.get(name);
  if (!needs) throw new EventailError('FORBIDDEN', `A scoped token cannot use ${name}.`);
  const lacking = needs.filter((need) => !grants(grant, need));
  if (lacking.length > 0)
    throw new EventailError(
      'FORBIDDEN',
      `To use ${name}, a scoped token must be made with ${lacking.map(describe).join(' and ')}.`,
    );
}

/** A null asks for nothing. What does not fit its type is left to be refused when it is coerced. */
function checkValue(value: unknown, declared: GraphQLInputType, check: Check): void {
  const type = getNamedType(declared);
  if (value == null || !(isEnumType(type) || isInputObjectType(type))) return;
  if (Array.isArray(value)) for (const item of value) checkValue(item, type, check);
  else if (isEnumType(type)) {
    if (typeof value === 'string' && type.getValue(value)) check(`${type.name}.${value}`);
  } else {
    for (const field of Object.values(type.getFields())) {
      const given = (value as Record<string, unknown>)[field.name];
      if (given == null) continue;
      check(`${type.name}.${field.name}`);
      checkValue(given, field.type, check);
    }
  }
}

/** Throws unless all that a valid operation names is on the allow-list, and granted. It looks at no stored data. */
export function checkAllowed(
  schema: GraphQLSchema,
  document: DocumentNode,
  operation: OperationDefinitionNode,
  given: Readonly<Record<string, unknown>>,
  grant: Grant,
): void {
  const variables: Record<string, unknown> = Object.create(null);
  for (const {
    variable: { name },
    defaultValue,
  } of operation.variableDefinitions ?? []) {
    const value = Object.hasOwn(given, name.value) ? given[name.value] : undefined;
    variables[name.value] = value === undefined && defaultValue ? valueFromASTUntyped(defaultValue) : value;
  }
  const allowed = allowListOf(schema);
  const check: Check = (name) => checkName(name, allowed, grant);
  const checkedFragments = new Set<string>();

  function checkField(node: FieldNode, parent: GraphQLNamedType): void {
    // The schema itself is no secret.
    if (node.name.value.startsWith('__')) return;
    // A field of an interface is open only if it is open on every type that implements it.
    for (const type of isInterfaceType(parent) ? schema.getPossibleTypes(parent) : [parent])
      checkUse(node, type);
    const { type } = (parent as GraphQLObjectType).getFields()[node.name.value] as GraphQLField<
      unknown,
      unknown
    >;
    if (node.selectionSet) checkSelections(node.selectionSet, getNamedType(type));
  }

  function checkUse(node: FieldNode, parent: GraphQLNamedType): void {
    const name = `${parent.name}.${node.name.value}`;
    check(name);
    const field = isObjectType(parent) ? parent.getFields()[node.name.value] : undefined;
    if (!field) throw new TypeError(`${name} is not the field of an object.`);
    for (const argument of node.arguments ?? []) {
      const value = valueFromASTUntyped(argument.value, variables);
      if (value == null) continue;
      check(`${name}(${argument.name.value})`);
      checkValue(
        value,
        field.args.find((each) => each.name === argument.name.value)?.type as GraphQLInputType,
        check,
      );
    }
  }

  function checkSelections({ selections }: SelectionSetNode, parent: GraphQLNamedType): void {
    for (const node of selections) {
      if (node.kind === Kind.FIELD) checkField(node, parent);
      else if (node.kind === Kind.INLINE_FRAGMENT)
        checkSelections(node.selectionSet, schema.getType(node.typeCondition?.name.value ?? '') ?? parent);
      else if (!checkedFragments.has(node.name.value)) {
        checkedFragments.add(node.name.value);
        const { selectionSet, typeCondition } = document.definitions.find(
          (each) => each.kind === Kind.FRAGMENT_DEFINITION && each.name.value === node.name.value,
        ) as FragmentDefinitionNode;
        checkSelections(selectionSet, schema.getType(typeCondition.name.value) as GraphQLNamedType);
      }
    }
  }

  checkSelections(operation.selectionSet, schema.getRootType(operation.operation) as GraphQLNamedType);
}
