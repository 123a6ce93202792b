import {
  type DocumentNode,
  defaultFieldResolver,
  type FieldNode,
  type FragmentDefinitionNode,
  type GraphQLField,
  type GraphQLFieldResolver,
  type GraphQLObjectType,
  type GraphQLResolveInfo,
  type GraphQLSchema,
  getArgumentValues,
  getNamedType,
  Kind,
  type OperationDefinitionNode,
} from 'graphql';
import { Context, SCAN_COST } from '../../schema/context.js';
import { BODY_FIELDS } from '../../schema/cost.js';
import { collectFields, fieldDefinition } from './collect-fields.js';

/** What is the same for a field of a document in every object that it is resolved on. */
export class FieldPlan {
  /** What comes before its value in the answer. */
  readonly label: string;
  readonly cost: number;
  readonly info: GraphQLResolveInfo;
  readonly #resolve: GraphQLFieldResolver<unknown, Context>;
  readonly #definition: GraphQLField<unknown, Context>;
  #args: object | undefined;
  #below: Map<GraphQLObjectType, FieldPlan[]> | undefined;
  #readsBodies: boolean | undefined;

  constructor(
    private readonly shared: Shared,
    parentType: GraphQLObjectType,
    readonly key: string,
    fieldNodes: readonly FieldNode[],
    isFirst: boolean,
  ) {
    const definition = fieldDefinition(parentType, fieldNodes[0] as FieldNode);
    this.#definition = definition;
    this.#resolve = definition.resolve ?? defaultFieldResolver;
    this.label = `${isFirst ? '' : ','}"${key}":`;
    this.cost = definition.extensions.scans ? SCAN_COST : 1;
    const { schema, operation, fragments, variableValues } = shared;
    // No built-in resolver asks for more of its path than its own key.
    const path = { key, prev: undefined, typename: parentType.name };
    const [fieldName, returnType] = [definition.name, definition.type];
    this.info = {
      schema,
      operation,
      fragments,
      variableValues,
      rootValue: undefined,
      fieldName,
      fieldNodes,
      returnType,
      parentType,
      path,
    };
  }

  /** Whether this field gives events whose own bodies are selected. */
  get readsBodies(): boolean {
    if (this.#readsBodies === undefined) {
      const type = getNamedType(this.info.returnType) as GraphQLObjectType;
      this.#readsBodies =
        type.name === 'Event' && this.below(type).some(({ info }) => BODY_FIELDS.has(info.fieldName));
    }
    return this.#readsBodies;
  }

  resolve(source: unknown, context: Context, path?: object): unknown {
    // With plugins, the context is Yoga's, and a tracer may need the whole path to nest its spans.
    const info =
      !path || context instanceof Context ? this.info : ({ ...this.info, path } as GraphQLResolveInfo);
    return this.#resolve(source, this.#args ?? this.#readArguments(), context, info);
  }

  /** What a subscription's root field asks for. */
  subscribe(context: Context): unknown {
    return this.#definition.subscribe?.(undefined, this.#readArguments(), context, this.info);
  }

  /** The fields that are selected of a value of this type. */
  below(type: GraphQLObjectType): FieldPlan[] {
    this.#below ??= new Map();
    let plans = this.#below.get(type);
    if (!plans) {
      plans = plan(this.shared, type, this.info.fieldNodes);
      this.#below.set(type, plans);
    }
    return plans;
  }

  #readArguments(): object {
    this.#args =
      this.#definition.args.length === 0
        ? {}
        : getArgumentValues(
            this.#definition as GraphQLField<unknown, unknown>,
            this.info.fieldNodes[0] as FieldNode,
            this.shared.variableValues,
          );
    return this.#args;
  }
}

/** Whether a resolver gave a value and not null. It throws if that was an error, or a null where none may be. */
export function isPresent(value: unknown, required: boolean, field: FieldPlan): boolean {
  if (value instanceof Error) throw value;
  if (value == null && required) throw new TypeError(`${field.info.fieldName} is null.`);
  return value != null;
}

type Shared = Pick<GraphQLResolveInfo, 'schema' | 'operation' | 'fragments' | 'variableValues'>;

function plan(
  shared: Shared,
  type: GraphQLObjectType,
  parents: readonly (FieldNode | OperationDefinitionNode)[],
): FieldPlan[] {
  const fields = collectFields(shared, type, parents);
  const plans: FieldPlan[] = [];
  for (const [key, nodes] of fields) plans.push(new FieldPlan(shared, type, key, nodes, plans.length === 0));
  return plans;
}

/** The root fields of a valid operation. */
export function planOperation(
  schema: GraphQLSchema,
  document: DocumentNode,
  operation: OperationDefinitionNode,
  variableValues: Record<string, unknown>,
): FieldPlan[] {
  const fragments: Record<string, FragmentDefinitionNode> = Object.create(null);
  for (const node of document.definitions)
    if (node.kind === Kind.FRAGMENT_DEFINITION) fragments[node.name.value] = node;
  const type = schema.getRootType(operation.operation) as GraphQLObjectType;
  return plan({ schema, operation, fragments, variableValues }, type, [operation]);
}
