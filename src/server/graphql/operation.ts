import type { DocumentNode, GraphQLError, GraphQLSchema } from 'graphql';
import type { OperationInfo } from '../../schema/context.js';
import type { Bearer } from '../access/access.js';

/** What is to be executed, once the plugins have had their say. */
export interface OperationRequest {
  schema: GraphQLSchema;
  document: DocumentNode;
  operationName?: string | null | undefined;
  variables?: Record<string, unknown> | null | undefined;
}

/** An operation that is valid, allowed and within the limits. */
export interface Operation extends OperationRequest {
  type: 'query' | 'mutation' | 'subscription';
  /** The text of `document`. */
  query: string;
  info: OperationInfo;
  bearer: Bearer;
  /** About what its request takes in memory. */
  weight: number;
}

/** The operation did not run. */
export interface Refusal {
  errors: readonly GraphQLError[];
}
