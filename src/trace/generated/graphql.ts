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

/** What kind of work a span is. */
export type SpanKind =
  /** An agent's work on one request. */
  | 'AGENT'
  /** A call to a model. */
  | 'MODEL'
  /** Any other work. */
  | 'OPERATION'
  /** A whole run, where the producer marks it. */
  | 'RUN'
  /** The streaming of a model's answer. */
  | 'STREAM'
  /** A team's task. */
  | 'TASK'
  /** A call to a tool. */
  | 'TOOL'
  /** One round of an agent's loop. */
  | 'TURN';

/** How a run or span stands. */
export type Status =
  /** No end event came. A late one repairs it. */
  | 'ABANDONED'
  /** It was cancelled. */
  | 'CANCELLED'
  /** It ended with a failure or an error. */
  | 'FAILED'
  /** It ended to wait for a person: neither a success nor a failure. */
  | 'PAUSED'
  /** It has begun and not ended. */
  | 'RUNNING'
  /** It ended and reported no failure. */
  | 'SUCCEEDED';

export type UsageFiguresFragment = { inputTokens: number | null, outputTokens: number | null, totalTokens: number | null, cachedInputTokens: number | null, cost: number | null, estimatedCost: number | null };

export type ListedRunFragment = { id: string, title: string | null, status: Status, error: string | null, errorCount: number, startedAt: string, endedAt: string | null, durationMs: number | null, threadId: string | null, agentNames: Array<string>, labels: Record<string, string>, totalUnpriced: number, scores: Array<{ name: string, value: number, comment: string | null }>, totalUsage: { inputTokens: number | null, outputTokens: number | null, totalTokens: number | null, cachedInputTokens: number | null, cost: number | null, estimatedCost: number | null }, parentRun: { id: string } | null };

export type SpanMessageFragment = { role: MessageRole, parts: Array<
    | { __typename: 'MediaPart', mediaType: string | null, uri: string | null }
    | { __typename: 'ReasoningPart', text: string }
    | { __typename: 'SourcePart', url: string | null, title: string | null }
    | { __typename: 'TextPart', text: string }
    | { __typename: 'ToolCallPart', toolName: string | null, arguments: unknown }
    | { __typename: 'ToolResultPart', toolName: string | null, result: unknown }
  > };

export type TraceSpanFragment = { id: string, kind: SpanKind, name: string, status: Status, error: string | null, depth: number, startedAt: string, durationMs: number | null, arguments?: unknown, result?: unknown, settings?: unknown, toolDefinitions?: unknown, finishReason?: string | null, omissions?: Array<string>, usage: { inputTokens: number | null, outputTokens: number | null, totalTokens: number | null, cachedInputTokens: number | null, cost: number | null, estimatedCost: number | null }, childRuns: Array<{ id: string }>, input?: Array<{ role: MessageRole, parts: Array<
      | { __typename: 'MediaPart', mediaType: string | null, uri: string | null }
      | { __typename: 'ReasoningPart', text: string }
      | { __typename: 'SourcePart', url: string | null, title: string | null }
      | { __typename: 'TextPart', text: string }
      | { __typename: 'ToolCallPart', toolName: string | null, arguments: unknown }
      | { __typename: 'ToolResultPart', toolName: string | null, result: unknown }
    > }>, output?: Array<{ role: MessageRole, parts: Array<
      | { __typename: 'MediaPart', mediaType: string | null, uri: string | null }
      | { __typename: 'ReasoningPart', text: string }
      | { __typename: 'SourcePart', url: string | null, title: string | null }
      | { __typename: 'TextPart', text: string }
      | { __typename: 'ToolCallPart', toolName: string | null, arguments: unknown }
      | { __typename: 'ToolResultPart', toolName: string | null, result: unknown }
    > }> };

export type TracePageQueryVariables = Exact<{
  id: string | number;
  first: number;
  after?: string | null | undefined;
  full: boolean;
}>;


export type TracePageQuery = { run: { id: string, title: string | null, status: Status, error: string | null, startedAt: string, durationMs: number | null, threadId: string | null, labels: Record<string, string>, unpriced: number, unreadLibraries: Array<string>, scores: Array<{ name: string, value: number, comment: string | null }>, totalUsage: { inputTokens: number | null, outputTokens: number | null, totalTokens: number | null, cachedInputTokens: number | null, cost: number | null, estimatedCost: number | null }, childRuns: Array<{ id: string }>, spans: { pageInfo: { hasNextPage: boolean, endCursor: string | null }, nodes: Array<{ id: string, kind: SpanKind, name: string, status: Status, error: string | null, depth: number, startedAt: string, durationMs: number | null, arguments?: unknown, result?: unknown, settings?: unknown, toolDefinitions?: unknown, finishReason?: string | null, omissions?: Array<string>, usage: { inputTokens: number | null, outputTokens: number | null, totalTokens: number | null, cachedInputTokens: number | null, cost: number | null, estimatedCost: number | null }, childRuns: Array<{ id: string }>, input?: Array<{ role: MessageRole, parts: Array<
            | { __typename: 'MediaPart', mediaType: string | null, uri: string | null }
            | { __typename: 'ReasoningPart', text: string }
            | { __typename: 'SourcePart', url: string | null, title: string | null }
            | { __typename: 'TextPart', text: string }
            | { __typename: 'ToolCallPart', toolName: string | null, arguments: unknown }
            | { __typename: 'ToolResultPart', toolName: string | null, result: unknown }
          > }>, output?: Array<{ role: MessageRole, parts: Array<
            | { __typename: 'MediaPart', mediaType: string | null, uri: string | null }
            | { __typename: 'ReasoningPart', text: string }
            | { __typename: 'SourcePart', url: string | null, title: string | null }
            | { __typename: 'TextPart', text: string }
            | { __typename: 'ToolCallPart', toolName: string | null, arguments: unknown }
            | { __typename: 'ToolResultPart', toolName: string | null, result: unknown }
          > }> }> } } | null };

export type OneSpanQueryVariables = Exact<{
  id: string | number;
  full?: boolean;
}>;


export type OneSpanQuery = { span: { id: string, kind: SpanKind, name: string, status: Status, error: string | null, depth: number, startedAt: string, durationMs: number | null, arguments?: unknown, result?: unknown, settings?: unknown, toolDefinitions?: unknown, finishReason?: string | null, omissions?: Array<string>, run: { id: string } | null, usage: { inputTokens: number | null, outputTokens: number | null, totalTokens: number | null, cachedInputTokens: number | null, cost: number | null, estimatedCost: number | null }, childRuns: Array<{ id: string }>, input?: Array<{ role: MessageRole, parts: Array<
        | { __typename: 'MediaPart', mediaType: string | null, uri: string | null }
        | { __typename: 'ReasoningPart', text: string }
        | { __typename: 'SourcePart', url: string | null, title: string | null }
        | { __typename: 'TextPart', text: string }
        | { __typename: 'ToolCallPart', toolName: string | null, arguments: unknown }
        | { __typename: 'ToolResultPart', toolName: string | null, result: unknown }
      > }>, output?: Array<{ role: MessageRole, parts: Array<
        | { __typename: 'MediaPart', mediaType: string | null, uri: string | null }
        | { __typename: 'ReasoningPart', text: string }
        | { __typename: 'SourcePart', url: string | null, title: string | null }
        | { __typename: 'TextPart', text: string }
        | { __typename: 'ToolCallPart', toolName: string | null, arguments: unknown }
        | { __typename: 'ToolResultPart', toolName: string | null, result: unknown }
      > }> } | null };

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
export const UsageFiguresFragmentDoc = new TypedDocumentString(`
    fragment UsageFigures on Usage {
  inputTokens
  outputTokens
  totalTokens
  cachedInputTokens
  cost
  estimatedCost
}
    `, {"fragmentName":"UsageFigures"}) as unknown as TypedDocumentString<UsageFiguresFragment, unknown>;
export const ListedRunFragmentDoc = new TypedDocumentString(`
    fragment ListedRun on Run {
  id
  title
  status
  error
  errorCount
  startedAt
  endedAt
  durationMs
  threadId
  agentNames
  labels
  scores {
    name
    value
    comment
  }
  totalUsage {
    ...UsageFigures
  }
  totalUnpriced
  parentRun {
    id
  }
}
    fragment UsageFigures on Usage {
  inputTokens
  outputTokens
  totalTokens
  cachedInputTokens
  cost
  estimatedCost
}`, {"fragmentName":"ListedRun"}) as unknown as TypedDocumentString<ListedRunFragment, unknown>;
export const SpanMessageFragmentDoc = new TypedDocumentString(`
    fragment SpanMessage on Message {
  role
  parts {
    __typename
    ... on TextPart {
      text
    }
    ... on ReasoningPart {
      text
    }
    ... on ToolCallPart {
      toolName
      arguments
    }
    ... on ToolResultPart {
      toolName
      result
    }
    ... on MediaPart {
      mediaType
      uri
    }
    ... on SourcePart {
      url
      title
    }
  }
}
    `, {"fragmentName":"SpanMessage"}) as unknown as TypedDocumentString<SpanMessageFragment, unknown>;
export const TraceSpanFragmentDoc = new TypedDocumentString(`
    fragment TraceSpan on Span {
  id
  kind
  name
  status
  error
  depth
  startedAt
  durationMs
  usage {
    ...UsageFigures
  }
  childRuns {
    id
  }
  input @include(if: $full) {
    ...SpanMessage
  }
  output @include(if: $full) {
    ...SpanMessage
  }
  arguments @include(if: $full)
  result @include(if: $full)
  settings @include(if: $full)
  toolDefinitions @include(if: $full)
  finishReason @include(if: $full)
  omissions @include(if: $full)
}
    fragment UsageFigures on Usage {
  inputTokens
  outputTokens
  totalTokens
  cachedInputTokens
  cost
  estimatedCost
}
fragment SpanMessage on Message {
  role
  parts {
    __typename
    ... on TextPart {
      text
    }
    ... on ReasoningPart {
      text
    }
    ... on ToolCallPart {
      toolName
      arguments
    }
    ... on ToolResultPart {
      toolName
      result
    }
    ... on MediaPart {
      mediaType
      uri
    }
    ... on SourcePart {
      url
      title
    }
  }
}`, {"fragmentName":"TraceSpan"}) as unknown as TypedDocumentString<TraceSpanFragment, unknown>;
export const TracePageDocument = new TypedDocumentString(`
    query TracePage($id: ID!, $first: Int!, $after: Cursor, $full: Boolean!) {
  run(id: $id) {
    id
    title
    status
    error
    startedAt
    durationMs
    threadId
    labels
    scores {
      name
      value
      comment
    }
    unpriced
    unreadLibraries
    totalUsage {
      ...UsageFigures
    }
    childRuns {
      id
    }
    spans(first: $first, after: $after) {
      pageInfo {
        hasNextPage
        endCursor
      }
      nodes {
        ...TraceSpan
      }
    }
  }
}
    fragment UsageFigures on Usage {
  inputTokens
  outputTokens
  totalTokens
  cachedInputTokens
  cost
  estimatedCost
}
fragment SpanMessage on Message {
  role
  parts {
    __typename
    ... on TextPart {
      text
    }
    ... on ReasoningPart {
      text
    }
    ... on ToolCallPart {
      toolName
      arguments
    }
    ... on ToolResultPart {
      toolName
      result
    }
    ... on MediaPart {
      mediaType
      uri
    }
    ... on SourcePart {
      url
      title
    }
  }
}
fragment TraceSpan on Span {
  id
  kind
  name
  status
  error
  depth
  startedAt
  durationMs
  usage {
    ...UsageFigures
  }
  childRuns {
    id
  }
  input @include(if: $full) {
    ...SpanMessage
  }
  output @include(if: $full) {
    ...SpanMessage
  }
  arguments @include(if: $full)
  result @include(if: $full)
  settings @include(if: $full)
  toolDefinitions @include(if: $full)
  finishReason @include(if: $full)
  omissions @include(if: $full)
}`) as unknown as TypedDocumentString<TracePageQuery, TracePageQueryVariables>;
export const OneSpanDocument = new TypedDocumentString(`
    query OneSpan($id: ID!, $full: Boolean! = true) {
  span(id: $id) {
    ...TraceSpan
    run {
      id
    }
  }
}
    fragment UsageFigures on Usage {
  inputTokens
  outputTokens
  totalTokens
  cachedInputTokens
  cost
  estimatedCost
}
fragment SpanMessage on Message {
  role
  parts {
    __typename
    ... on TextPart {
      text
    }
    ... on ReasoningPart {
      text
    }
    ... on ToolCallPart {
      toolName
      arguments
    }
    ... on ToolResultPart {
      toolName
      result
    }
    ... on MediaPart {
      mediaType
      uri
    }
    ... on SourcePart {
      url
      title
    }
  }
}
fragment TraceSpan on Span {
  id
  kind
  name
  status
  error
  depth
  startedAt
  durationMs
  usage {
    ...UsageFigures
  }
  childRuns {
    id
  }
  input @include(if: $full) {
    ...SpanMessage
  }
  output @include(if: $full) {
    ...SpanMessage
  }
  arguments @include(if: $full)
  result @include(if: $full)
  settings @include(if: $full)
  toolDefinitions @include(if: $full)
  finishReason @include(if: $full)
  omissions @include(if: $full)
}`) as unknown as TypedDocumentString<OneSpanQuery, OneSpanQueryVariables>;