import type { DocumentTypeDecoration } from '@graphql-typed-document-node/core';
import { type DocumentNode, print } from 'graphql';

/** A `TypedDocumentNode`, a `TypedDocumentString`, or an untyped document or text. */
export type Document<Data = unknown, Variables = Record<string, unknown>> =
  string | (DocumentTypeDecoration<Data, Variables> & { toString(): string });

/** An operation as GraphQL clients pass it to their transport. */
export interface OperationRequest {
  query?: string | { toString(): string } | undefined;
  variables?: object | null | undefined;
  operationName?: string | null | undefined;
}

/** Only text crosses to the client, so the caller's documents may come from any copy or version of graphql. */
export function documentText(document: OperationRequest['query']): string {
  return typeof document === 'object' && 'kind' in document
    ? print(document as DocumentNode)
    : String(document ?? '');
}
