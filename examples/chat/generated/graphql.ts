/* eslint-disable */
/** Internal type. DO NOT USE DIRECTLY. */
type Exact<T extends { [key: string]: unknown }> = { [K in keyof T]: T[K] };
/** Internal type. DO NOT USE DIRECTLY. */
export type Incremental<T> = T | { [P in keyof T]?: P extends ' $fragmentName' | '__typename' ? T[P] : never };
import type { DocumentTypeDecoration } from '@graphql-typed-document-node/core';
export type CreateTokenMutationVariables = Exact<{
  user: Record<string, string>;
  seconds: number;
}>;


export type CreateTokenMutation = { createToken: { token: string } };

export type RateMutationVariables = Exact<{
  runId: string | number;
  value: number;
}>;


export type RateMutation = { scoreRun: { value: number } };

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

export const CreateTokenDocument = new TypedDocumentString(`
    mutation CreateToken($user: Labels!, $seconds: Int!) {
  createToken(
    scope: {labels: $user}
    canScore: true
    canControl: true
    expiresInSeconds: $seconds
  ) {
    token
  }
}
    `) as unknown as TypedDocumentString<CreateTokenMutation, CreateTokenMutationVariables>;
export const RateDocument = new TypedDocumentString(`
    mutation Rate($runId: ID!, $value: Float!) {
  scoreRun(runId: $runId, name: "thumbs", value: $value) {
    value
  }
}
    `) as unknown as TypedDocumentString<RateMutation, RateMutationVariables>;