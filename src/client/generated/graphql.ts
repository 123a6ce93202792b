/* eslint-disable */
/** Internal type. DO NOT USE DIRECTLY. */
type Exact<T extends { [key: string]: unknown }> = { [K in keyof T]: T[K] };
/** Internal type. DO NOT USE DIRECTLY. */
export type Incremental<T> = T | { [P in keyof T]?: P extends ' $fragmentName' | '__typename' ? T[P] : never };
import type { DocumentTypeDecoration } from '@graphql-typed-document-node/core';
/** An event to publish. */
export type EventInput = {
  /** The agent that it concerns. */
  agentName?: string | null | undefined;
  /** An object with the type's fields and any others. */
  details?: unknown;
  /** Your own id for it, which makes a retry safe. Default: a new UUIDv7. */
  id?: string | number | null | undefined;
  /** An object with your own labels. */
  metadata?: unknown;
  /** The event that led to it, which may arrive later. */
  parentEventId?: string | number | null | undefined;
  /** The run that it belongs to. */
  runId?: string | number | null | undefined;
  /** The conversation that it belongs to. */
  threadId?: string | number | null | undefined;
  /** When it happened. Default: now. */
  timestamp?: string | number | null | undefined;
  /** A type from the catalog, such as "tool_call", or any other. */
  type: string;
};

export type HeadCursorQueryVariables = Exact<{ [key: string]: never; }>;


export type HeadCursorQuery = { headCursor: string };

export type PublishBatchMutationVariables = Exact<{
  events: Array<EventInput> | EventInput;
}>;


export type PublishBatchMutation = { publishBatch: { results: Array<{ code: string | null, reason: string | null }> } };

export class TypedDocumentString<TResult, TVariables>
  extends String
  implements DocumentTypeDecoration<TResult, TVariables>
{
  __apiType?: NonNullable<DocumentTypeDecoration<TResult, TVariables>['__apiType']>;
  private value: string;
  public __meta__?: Record<string, any> | undefined;

  constructor(value: string, __meta__?: Record<string, any> | undefined) {
    super(value);
    this.value = value;
    this.__meta__ = __meta__;
  }

  override toString(): string & DocumentTypeDecoration<TResult, TVariables> {
    return this.value;
  }
}

export const HeadCursorDocument = new TypedDocumentString(`
    query HeadCursor {
  headCursor
}
    `) as unknown as TypedDocumentString<HeadCursorQuery, HeadCursorQueryVariables>;
export const PublishBatchDocument = new TypedDocumentString(`
    mutation PublishBatch($events: [EventInput!]!) {
  publishBatch(events: $events) {
    results {
      code
      reason
    }
  }
}
    `) as unknown as TypedDocumentString<PublishBatchMutation, PublishBatchMutationVariables>;