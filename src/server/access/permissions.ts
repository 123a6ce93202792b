import {
  type DocumentNode,
  type GraphQLField,
  type GraphQLObjectType,
  type GraphQLSchema,
  isIntrospectionType,
  type OperationDefinitionNode,
  separateOperations,
  TypeInfo,
  visit,
  visitWithTypeInfo,
} from 'graphql';
import { PERMISSIONS, type Permission, type Permissions } from '../../core/permissions.js';
import type { Grant } from '../../event-system/index.js';

// What callers without a scope need for each thing. What a scoped token may use is in allow-list.ts.

/** A permission, or to be the owner, who has all of them. */
export type Requirement = Permission | 'OWNER';

/** Any other query or subscription needs `READ`, and any other mutation every permission. */
const ROOT_FIELDS: Record<string, readonly Requirement[]> = {
  'Query.access': [],
  'Query.projects': [],
  'Query.keys': ['OWNER'],
  'Mutation.createKey': ['OWNER'],
  'Mutation.revokeKey': ['OWNER'],
  'Mutation.publish': ['PUBLISH'],
  'Mutation.publishBatch': ['PUBLISH'],
  'Mutation.claimTurn': ['PUBLISH'],
  'Mutation.scoreRun': ['SCORE'],
  'Mutation.cancelRun': ['CONTROL'],
  'Mutation.answerApproval': ['CONTROL'],
  'Mutation.steerRun': ['CONTROL'],
  'Mutation.deleteRun': ['ERASE'],
  // A token reads for whoever made it, and erasing by a filter tells how much matches it.
  'Mutation.createToken': ['MINT', 'READ'],
  'Mutation.eraseRuns': ['ERASE', 'READ'],
  'Mutation.eraseEvents': ['ERASE', 'READ'],
  // A mere reader must not be able to move a consumer past its events.
  'Mutation.takeDeliveries': ['CONTROL', 'READ'],
  'Mutation.reportDeliveries': ['CONTROL', 'READ'],
  'Mutation.resendSetAside': ['CONTROL', 'READ'],
  'Mutation.discardSetAside': ['CONTROL', 'READ'],
  'Mutation.deleteConsumer': ['CONTROL', 'READ'],
};

/**
 * The types and fields that an answer may hold without `READ`. They say what became of the caller's own request.
 * An event's cursor is not among them: it tells how many events the store has, and a duplicate's when it was stored.
 */
const RECEIPTS = new Set([
  ...['Access', 'PublishResult', 'PublishBatchResult', 'TurnClaim', 'Score', 'Event.id'],
  ...['Run.id', 'Run.status', 'Approval.id', 'Approval.granted', 'Approval.comment'],
]);

/** The event types that stand for more than a producer's report. Publishing one needs this beside `PUBLISH`. */
export const EVENT_TYPES: ReadonlyMap<string, Requirement> = new Map([
  ['run_score', 'SCORE'],
  ['cancel_request', 'CONTROL'],
  ['run_cancelled', 'CONTROL'],
  ['steering_request', 'CONTROL'],
  ['run_abandoned', 'CONTROL'],
  ['run_recovered', 'CONTROL'],
  ['rule_matched', 'OWNER'],
]);

/** What a scoped token may do within its scope. Whoever makes it must have all of that. */
export function permissionsOf({ canScore, canControl }: Grant): Permissions {
  return ['READ', ...(canScore ? (['SCORE'] as const) : []), ...(canControl ? (['CONTROL'] as const) : [])];
}

function requiredFor(
  schema: GraphQLSchema,
  parent: GraphQLObjectType,
  { name, extensions }: GraphQLField<unknown, unknown>,
): readonly Requirement[] {
  // The schema itself is no secret.
  if (name.startsWith('__') || isIntrospectionType(parent)) return [];
  const place = `${parent.name}.${name}`;
  const listed = ROOT_FIELDS[place];
  if (listed) return listed;
  if (parent === schema.getMutationType())
    return extensions.permission ? [extensions.permission as Permission] : PERMISSIONS;
  return RECEIPTS.has(parent.name) || RECEIPTS.has(place) ? [] : ['READ'];
}

interface Walk {
  schema: GraphQLSchema;
  document: DocumentNode;
  required: ReadonlySet<Requirement>;
}

/** Parsed documents are cached, so a producer's one operation is walked only once. */
const walked = new WeakMap<OperationDefinitionNode, Walk>();

/** All that it takes to run a valid operation. */
export function requirementsOf(
  schema: GraphQLSchema,
  document: DocumentNode,
  operation: OperationDefinitionNode,
): ReadonlySet<Requirement> {
  const known = walked.get(operation);
  if (known?.schema === schema && known.document === document) return known.required;
  const required = new Set<Requirement>();
  const types = new TypeInfo(schema);
  const Field = () => {
    const [parent, field] = [types.getParentType(), types.getFieldDef()];
    if (!parent || !field) return;
    for (const each of requiredFor(schema, parent as GraphQLObjectType, field)) required.add(each);
  };
  visit(
    separateOperations(document)[operation.name?.value ?? ''] as DocumentNode,
    visitWithTypeInfo(types, { Field }),
  );
  walked.set(operation, { schema, document, required });
  return required;
}
