/* eslint-disable */
/** Internal type. DO NOT USE DIRECTLY. */
type Exact<T extends { [key: string]: unknown }> = { [K in keyof T]: T[K] };
/** Internal type. DO NOT USE DIRECTLY. */
export type Incremental<T> = T | { [P in keyof T]?: P extends ' $fragmentName' | '__typename' ? T[P] : never };
import type { DocumentTypeDecoration } from '@graphql-typed-document-node/core';
/** Who a message is from. */
export type MessageRole =
  /** The model. */
  | 'ASSISTANT'
  /** The application's instructions. */
  | 'SYSTEM'
  /** A tool, with its result. */
  | 'TOOL'
  /** The user, or the agent that delegated. */
  | 'USER';

export type CreateTokenMutationVariables = Exact<{
  user: Record<string, string>;
  seconds: number;
}>;


export type CreateTokenMutation = { createToken: { token: string } };

export type LastTurnQueryVariables = Exact<{
  threadId: string | number;
}>;


export type LastTurnQuery = { thread: { runs: { nodes: Array<{ answer: string | null, spans: { nodes: Array<{ input: Array<{ role: MessageRole, text: string | null }> }> } }> } } | null };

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
  createToken(scope: {labels: $user}, canScore: true, expiresInSeconds: $seconds) {
    token
  }
}
    `) as unknown as TypedDocumentString<CreateTokenMutation, CreateTokenMutationVariables>;
export const LastTurnDocument = new TypedDocumentString(`
    query LastTurn($threadId: ID!) {
  thread(id: $threadId) {
    runs(last: 1) {
      nodes {
        answer
        spans(filter: {kind: [AGENT]}, first: 1) {
          nodes {
            input {
              role
              text
            }
          }
        }
      }
    }
  }
}
    `) as unknown as TypedDocumentString<LastTurnQuery, LastTurnQueryVariables>;
export const RateDocument = new TypedDocumentString(`
    mutation Rate($runId: ID!, $value: Float!) {
  scoreRun(runId: $runId, name: "thumb", value: $value) {
    value
  }
}
    `) as unknown as TypedDocumentString<RateMutation, RateMutationVariables>;