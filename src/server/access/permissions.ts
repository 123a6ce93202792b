import {
  type DocumentNode,
  type GraphQLField,
  type GraphQLSchema,
  type OperationDefinitionNode,
  separateOperations,
  TypeInfo,
  visit,
  visitWithTypeInfo,
} from 'graphql';
import { EventailError } from '../../core/errors.js';

export const PERMISSIONS = ['PUBLISH', 'READ', 'SCORE', 'CONTROL', 'MINT', 'ERASE'] as const;

/** Something that a caller without a scope may do, to all runs. */
export type Permission = (typeof PERMISSIONS)[number];
/** In the order of {@link PERMISSIONS}, and each at most once. */
export type Permissions = readonly Permission[];

/** A token reads for whoever made it, and erasing by a filter tells how much matches it. So these need `READ` too. */
const MUTATIONS: Record<string, Permissions> = {
  publish: ['PUBLISH'],
  publishBatch: ['PUBLISH'],
  scoreRun: ['SCORE'],
  cancelRun: ['CONTROL'],
  answerApproval: ['CONTROL'],
  steerRun: ['CONTROL'],
  createToken: ['MINT', 'READ'],
  deleteRun: ['ERASE'],
  eraseRuns: ['ERASE', 'READ'],
  eraseEvents: ['ERASE', 'READ'],
};

/** What a mutation's answer may hold without `READ`: what became of the write, and nothing that was stored before. */
const RECEIPT = /^(?:(?:PublishResult|PublishBatchResult|Score)\.\w+|Event\.(?:id|cursor))$/;

export function requirePermission(can: Permissions, needed: Permission): void {
  if (can.includes(needed)) return;
  const onlyReads = can.length === 1 && can[0] === 'READ';
  throw new EventailError(
    'FORBIDDEN',
    onlyReads ? 'This token can only read.' : `This needs the permission ${needed}.`,
  );
}

/** An own mutation needs every permission, unless it names one in `extensions.permission`. */
function neededForMutation({ name, extensions }: GraphQLField<unknown, unknown>): Permissions {
  if (Object.hasOwn(MUTATIONS, name)) return MUTATIONS[name] as Permissions;
  return extensions.permission ? [extensions.permission as Permission] : PERMISSIONS;
}

/** Throws unless the permissions cover all that a valid operation names. */
export function checkPermitted(
  schema: GraphQLSchema,
  document: DocumentNode,
  operation: OperationDefinitionNode,
  can: Permissions,
): void {
  if (can.length === PERMISSIONS.length) return;
  if (operation.operation !== 'mutation') {
    requirePermission(can, 'READ');
    return;
  }
  const types = new TypeInfo(schema);
  const Field = () => {
    const [parent, field] = [types.getParentType(), types.getFieldDef()];
    if (!parent || !field || field.name === '__typename') return;
    if (parent === schema.getMutationType())
      for (const needed of neededForMutation(field)) requirePermission(can, needed);
    else if (!RECEIPT.test(`${parent.name}.${field.name}`)) requirePermission(can, 'READ');
  };
  visit(
    separateOperations(document)[operation.name?.value ?? ''] as DocumentNode,
    visitWithTypeInfo(types, { Field }),
  );
}
