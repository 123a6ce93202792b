/* eslint-disable */
/** Internal type. DO NOT USE DIRECTLY. */
type Exact<T extends { [key: string]: unknown }> = { [K in keyof T]: T[K] };
/** Internal type. DO NOT USE DIRECTLY. */
export type Incremental<T> = T | { [P in keyof T]?: P extends ' $fragmentName' | '__typename' ? T[P] : never };
import type { DocumentTypeDecoration } from '@graphql-typed-document-node/core';
/** Fields combine with AND; an empty string or list does not filter. Queries and subscriptions read it the same way. */
export type EventFilter = {
  /** Of this agent. */
  agentName?: string | null | undefined;
  /** None of these types or globs. */
  excludeTypes?: Array<string> | null | undefined;
  /** An object. Each of its keys equals the event's. */
  metadata?: unknown;
  /** In this run. */
  runId?: string | number | null | undefined;
  /** With a timestamp at or after this. */
  since?: string | null | undefined;
  /** A substring of any value in the details, of a tag, or of a traced span's content. Case, Unicode form and JSON escapes do not count. */
  text?: string | null | undefined;
  /** In this thread. */
  threadId?: string | number | null | undefined;
  /** Of this tool, also a result that names only its call. */
  toolName?: string | null | undefined;
  /** Any of these: an exact type, `"*"`, or a glob such as `"tool_*"` or `"*_error"`. */
  types?: Array<string> | null | undefined;
  /** With a timestamp before this. */
  until?: string | null | undefined;
};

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

/** Something that a key may do in its project. */
export type Permission =
  /** Stop and steer runs, and answer approvals. */
  | 'CONTROL'
  /** Erase a run by its id. With `READ`, erase by a filter too. */
  | 'ERASE'
  /** With `READ`, make scoped tokens. They never have more than the key. */
  | 'MINT'
  /** Send events, and do all else that an adapter does. It reads nothing. */
  | 'PUBLISH'
  /** Query, subscribe, export and read the metrics. */
  | 'READ'
  /** Score runs. */
  | 'SCORE';

/** The order of a list of runs or spans. */
export type Ranking =
  /** The highest own cost first; then those without a cost, by tokens. */
  | 'COSTLIEST'
  /** As COSTLIEST, but a run's cost includes its delegates'. */
  | 'COSTLIEST_IN_TOTAL'
  /** The latest start first. */
  | 'NEWEST'
  /** The longest first; those without an end last. */
  | 'SLOWEST';

/** Fields combine with AND; an empty string or list does not filter. */
export type RunFilter = {
  /** With this among its agents. */
  agentName?: string | null | undefined;
  /** With or without failures inside it, whatever its status. */
  hasErrors?: boolean | null | undefined;
  /** Only this run. */
  id?: string | number | null | undefined;
  /** With or without a cost that leaves out no model call, its delegates' included. */
  isPriced?: boolean | null | undefined;
  /** True for runs that no other delegated to; false for delegates. */
  isRoot?: boolean | null | undefined;
  /** With each of these labels. */
  labels?: Record<string, string> | null | undefined;
  /** An object. Each of its keys equals that of the run's first event. */
  metadata?: unknown;
  /** Costing at least this, with its delegates. */
  minCost?: number | null | undefined;
  /** Lasting at least this long. A running run counts its time so far. */
  minDurationMs?: number | null | undefined;
  /** Having called one tool this often with the same arguments, as in a loop. */
  minRepeatedCalls?: number | null | undefined;
  /** With such a score. */
  score?: ScoreRange | null | undefined;
  /** As `text`, for a search box: it also looks in the run's id, its agents and its events' types. */
  search?: string | null | undefined;
  /** Started at or after this. */
  since?: string | null | undefined;
  /** With any of these statuses. */
  status?: Array<Status> | null | undefined;
  /** With this in any of its events, as `EventFilter.text` finds it, or in its streamed text joined. */
  text?: string | null | undefined;
  /** In this thread. */
  threadId?: string | number | null | undefined;
  /** Started before this. */
  until?: string | null | undefined;
};

/** A condition on a run's latest score of one name. With neither end, any such score matches. */
export type ScoreRange = {
  /** At most this. */
  max?: number | null | undefined;
  /** At least this. */
  min?: number | null | undefined;
  /** The score's name. */
  name: string;
};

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

export type RunStateFragment = { id: string, status: Status, unpriced: number, unreadLibraries: Array<string>, childRuns: Array<{ id: string }> };

export type ComparedRunsQueryVariables = Exact<{
  filter: RunFilter;
  first: number;
  after?: string | null | undefined;
}>;


export type ComparedRunsQuery = { runs: { pageInfo: { hasNextPage: boolean, endCursor: string | null }, nodes: Array<{ labels: Record<string, string>, durationMs: number | null, id: string, status: Status, unpriced: number, unreadLibraries: Array<string>, totalUsage: { cost: number | null, estimatedCost: number | null }, scores: Array<{ name: string, value: number }>, childRuns: Array<{ id: string }> }> } };

export type ComparedDelegatesQueryVariables = Exact<{
  id: string | number;
}>;


export type ComparedDelegatesQuery = { run: { childRuns: Array<{ id: string, status: Status, unpriced: number, unreadLibraries: Array<string>, childRuns: Array<{ id: string }> }> } | null };

export type KnownLabelsQueryVariables = Exact<{
  key: string;
}>;


export type KnownLabelsQuery = { labelKeys: Array<string>, labelValues: Array<{ value: string }> };

export type TailEventFragment = { cursor: string, id: string, type: string, timestamp: string, agentName: string | null, runId: string | null, threadId: string | null, parentEventId: string | null, details: unknown, metadata: unknown };

export type LastEventsQueryVariables = Exact<{
  filter?: EventFilter | null | undefined;
  last: number;
}>;


export type LastEventsQuery = { events: { headCursor: string, nodes: Array<{ cursor: string, id: string, type: string, timestamp: string, agentName: string | null, runId: string | null, threadId: string | null, parentEventId: string | null, details: unknown, metadata: unknown }> } };

export type NextEventsSubscriptionVariables = Exact<{
  filter?: EventFilter | null | undefined;
  after?: string | null | undefined;
}>;


export type NextEventsSubscription = { events: { cursor: string, id: string, type: string, timestamp: string, agentName: string | null, runId: string | null, threadId: string | null, parentEventId: string | null, details: unknown, metadata: unknown } };

export type KeysQueryVariables = Exact<{ [key: string]: never; }>;


export type KeysQuery = { keys: Array<{ name: string, can: Array<Permission>, labels: Record<string, string>, createdAt: string, expiresAt: string | null, lastUsedAt: string | null }> };

export type CreateKeyMutationVariables = Exact<{
  name: string;
  can: Array<Permission> | Permission;
  labels?: Record<string, string> | null | undefined;
  expiresInSeconds?: number | null | undefined;
}>;


export type CreateKeyMutation = { createKey: { secret: string } };

export type RevokeKeyMutationVariables = Exact<{
  name: string;
}>;


export type RevokeKeyMutation = { revokeKey: boolean };

export type NewestRunQueryVariables = Exact<{ [key: string]: never; }>;


export type NewestRunQuery = { runs: { nodes: Array<{ id: string }> } };

export type RunsPageQueryVariables = Exact<{
  filter?: RunFilter | null | undefined;
  orderBy: Ranking;
  first: number;
  after?: string | null | undefined;
}>;


export type RunsPageQuery = { runs: { headCursor: string, pageInfo: { hasNextPage: boolean, endCursor: string | null }, nodes: Array<{ id: string, title: string | null, status: Status, error: string | null, errorCount: number, startedAt: string, endedAt: string | null, durationMs: number | null, threadId: string | null, agentNames: Array<string>, labels: Record<string, string>, totalUnpriced: number, scores: Array<{ name: string, value: number, comment: string | null }>, totalUsage: { inputTokens: number | null, outputTokens: number | null, totalTokens: number | null, cachedInputTokens: number | null, cost: number | null, estimatedCost: number | null }, parentRun: { id: string } | null }> } };

export type ChangedRunsSubscriptionVariables = Exact<{
  filter: RunFilter;
  after?: string | null | undefined;
}>;


export type ChangedRunsSubscription = { runUpdated: { matches: boolean, id: string, title: string | null, status: Status, error: string | null, errorCount: number, startedAt: string, endedAt: string | null, durationMs: number | null, threadId: string | null, agentNames: Array<string>, labels: Record<string, string>, totalUnpriced: number, scores: Array<{ name: string, value: number, comment: string | null }>, totalUsage: { inputTokens: number | null, outputTokens: number | null, totalTokens: number | null, cachedInputTokens: number | null, cost: number | null, estimatedCost: number | null }, parentRun: { id: string } | null } };

export type TableUsageFragment = { inputTokens: number | null, outputTokens: number | null, totalTokens: number | null, cachedInputTokens: number | null, cacheWriteTokens: number | null, reasoningTokens: number | null, cost: number | null, estimatedCost: number | null };

export type TablePageFragment = { hasNextPage: boolean, endCursor: string | null };

export type RunOfRowFragment = { id: string, threadId: string | null, labels: Record<string, string>, parentRun: { id: string } | null };

export type RunRowsQueryVariables = Exact<{
  filter: RunFilter;
  full: boolean;
  first: number;
  after?: string | null | undefined;
}>;


export type RunRowsQuery = { runs: { pageInfo: { hasNextPage: boolean, endCursor: string | null }, nodes: Array<{ title: string | null, status: Status, error: string | null, errorCount: number, startedAt: string, endedAt: string | null, durationMs: number | null, agentNames: Array<string>, eventCount: number, unpriced: number, request?: string | null, answer?: string | null, id: string, threadId: string | null, labels: Record<string, string>, usage: { inputTokens: number | null, outputTokens: number | null, totalTokens: number | null, cachedInputTokens: number | null, cacheWriteTokens: number | null, reasoningTokens: number | null, cost: number | null, estimatedCost: number | null }, totalUsage: { inputTokens: number | null, outputTokens: number | null, totalTokens: number | null, cachedInputTokens: number | null, cacheWriteTokens: number | null, reasoningTokens: number | null, cost: number | null, estimatedCost: number | null }, scores: Array<{ name: string, value: number }>, parentRun: { id: string } | null }> } };

export type ScoreRowsQueryVariables = Exact<{
  filter: RunFilter;
  first: number;
  after?: string | null | undefined;
}>;


export type ScoreRowsQuery = { runs: { pageInfo: { hasNextPage: boolean, endCursor: string | null }, nodes: Array<{ id: string, threadId: string | null, labels: Record<string, string>, scores: Array<{ name: string, value: number, comment: string | null, event: { timestamp: string } }>, parentRun: { id: string } | null }> } };

export type SpanOfRowFragment = { id: string, kind: SpanKind, name: string, agentName: string | null, depth: number, status: Status, error: string | null, startedAt: string, endedAt: string | null, durationMs: number | null, arguments?: unknown, result?: unknown, finishReason?: string | null, firstTokenMs?: number | null, usage: { inputTokens: number | null, outputTokens: number | null, totalTokens: number | null, cachedInputTokens: number | null, cacheWriteTokens: number | null, reasoningTokens: number | null, cost: number | null, estimatedCost: number | null }, input?: Array<{ role: MessageRole, parts: Array<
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

export type SpanRowsQueryVariables = Exact<{
  filter: RunFilter;
  full: boolean;
  first: number;
  after?: string | null | undefined;
}>;


export type SpanRowsQuery = { runs: { pageInfo: { hasNextPage: boolean, endCursor: string | null }, nodes: Array<{ id: string, threadId: string | null, labels: Record<string, string>, usage: { inputTokens: number | null, outputTokens: number | null, totalTokens: number | null, cachedInputTokens: number | null, cacheWriteTokens: number | null, reasoningTokens: number | null, cost: number | null, estimatedCost: number | null }, spans: { pageInfo: { hasNextPage: boolean, endCursor: string | null }, nodes: Array<{ id: string, kind: SpanKind, name: string, agentName: string | null, depth: number, status: Status, error: string | null, startedAt: string, endedAt: string | null, durationMs: number | null, arguments?: unknown, result?: unknown, finishReason?: string | null, firstTokenMs?: number | null, usage: { inputTokens: number | null, outputTokens: number | null, totalTokens: number | null, cachedInputTokens: number | null, cacheWriteTokens: number | null, reasoningTokens: number | null, cost: number | null, estimatedCost: number | null }, input?: Array<{ role: MessageRole, parts: Array<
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
            > }> }> }, parentRun: { id: string } | null }> } };

export type SpanCountQueryVariables = Exact<{ [key: string]: never; }>;


export type SpanCountQuery = { spanStats: { count: number } };

export type MoreSpanRowsQueryVariables = Exact<{
  id: string | number;
  full: boolean;
  first: number;
  after?: string | null | undefined;
}>;


export type MoreSpanRowsQuery = { run: { spans: { pageInfo: { hasNextPage: boolean, endCursor: string | null }, nodes: Array<{ id: string, kind: SpanKind, name: string, agentName: string | null, depth: number, status: Status, error: string | null, startedAt: string, endedAt: string | null, durationMs: number | null, arguments?: unknown, result?: unknown, finishReason?: string | null, firstTokenMs?: number | null, usage: { inputTokens: number | null, outputTokens: number | null, totalTokens: number | null, cachedInputTokens: number | null, cacheWriteTokens: number | null, reasoningTokens: number | null, cost: number | null, estimatedCost: number | null }, input?: Array<{ role: MessageRole, parts: Array<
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
export const RunStateFragmentDoc = new TypedDocumentString(`
    fragment RunState on Run {
  id
  status
  unpriced
  unreadLibraries
  childRuns {
    id
  }
}
    `, {"fragmentName":"RunState"}) as unknown as TypedDocumentString<RunStateFragment, unknown>;
export const TailEventFragmentDoc = new TypedDocumentString(`
    fragment TailEvent on Event {
  cursor
  id
  type
  timestamp
  agentName
  runId
  threadId
  parentEventId
  details
  metadata
}
    `, {"fragmentName":"TailEvent"}) as unknown as TypedDocumentString<TailEventFragment, unknown>;
export const TablePageFragmentDoc = new TypedDocumentString(`
    fragment TablePage on PageInfo {
  hasNextPage
  endCursor
}
    `, {"fragmentName":"TablePage"}) as unknown as TypedDocumentString<TablePageFragment, unknown>;
export const RunOfRowFragmentDoc = new TypedDocumentString(`
    fragment RunOfRow on Run {
  id
  threadId
  labels
  parentRun {
    id
  }
}
    `, {"fragmentName":"RunOfRow"}) as unknown as TypedDocumentString<RunOfRowFragment, unknown>;
export const TableUsageFragmentDoc = new TypedDocumentString(`
    fragment TableUsage on Usage {
  inputTokens
  outputTokens
  totalTokens
  cachedInputTokens
  cacheWriteTokens
  reasoningTokens
  cost
  estimatedCost
}
    `, {"fragmentName":"TableUsage"}) as unknown as TypedDocumentString<TableUsageFragment, unknown>;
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
export const SpanOfRowFragmentDoc = new TypedDocumentString(`
    fragment SpanOfRow on Span {
  id
  kind
  name
  agentName
  depth
  status
  error
  startedAt
  endedAt
  durationMs
  usage {
    ...TableUsage
  }
  input @include(if: $full) {
    ...SpanMessage
  }
  output @include(if: $full) {
    ...SpanMessage
  }
  arguments @include(if: $full)
  result @include(if: $full)
  finishReason @include(if: $full)
  firstTokenMs @include(if: $full)
}
    fragment TableUsage on Usage {
  inputTokens
  outputTokens
  totalTokens
  cachedInputTokens
  cacheWriteTokens
  reasoningTokens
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
}`, {"fragmentName":"SpanOfRow"}) as unknown as TypedDocumentString<SpanOfRowFragment, unknown>;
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
export const ComparedRunsDocument = new TypedDocumentString(`
    query ComparedRuns($filter: RunFilter!, $first: Int!, $after: Cursor) {
  runs(filter: $filter, first: $first, after: $after) {
    pageInfo {
      hasNextPage
      endCursor
    }
    nodes {
      ...RunState
      labels
      durationMs
      totalUsage {
        cost
        estimatedCost
      }
      scores {
        name
        value
      }
    }
  }
}
    fragment RunState on Run {
  id
  status
  unpriced
  unreadLibraries
  childRuns {
    id
  }
}`) as unknown as TypedDocumentString<ComparedRunsQuery, ComparedRunsQueryVariables>;
export const ComparedDelegatesDocument = new TypedDocumentString(`
    query ComparedDelegates($id: ID!) {
  run(id: $id) {
    childRuns {
      ...RunState
    }
  }
}
    fragment RunState on Run {
  id
  status
  unpriced
  unreadLibraries
  childRuns {
    id
  }
}`) as unknown as TypedDocumentString<ComparedDelegatesQuery, ComparedDelegatesQueryVariables>;
export const KnownLabelsDocument = new TypedDocumentString(`
    query KnownLabels($key: String!) {
  labelKeys
  labelValues(key: $key, first: 10) {
    value
  }
}
    `) as unknown as TypedDocumentString<KnownLabelsQuery, KnownLabelsQueryVariables>;
export const LastEventsDocument = new TypedDocumentString(`
    query LastEvents($filter: EventFilter, $last: Int!) {
  events(filter: $filter, last: $last) {
    headCursor
    nodes {
      ...TailEvent
    }
  }
}
    fragment TailEvent on Event {
  cursor
  id
  type
  timestamp
  agentName
  runId
  threadId
  parentEventId
  details
  metadata
}`) as unknown as TypedDocumentString<LastEventsQuery, LastEventsQueryVariables>;
export const NextEventsDocument = new TypedDocumentString(`
    subscription NextEvents($filter: EventFilter, $after: Cursor) {
  events(filter: $filter, after: $after, from: BEGINNING) {
    ...TailEvent
  }
}
    fragment TailEvent on Event {
  cursor
  id
  type
  timestamp
  agentName
  runId
  threadId
  parentEventId
  details
  metadata
}`) as unknown as TypedDocumentString<NextEventsSubscription, NextEventsSubscriptionVariables>;
export const KeysDocument = new TypedDocumentString(`
    query Keys {
  keys {
    name
    can
    labels
    createdAt
    expiresAt
    lastUsedAt
  }
}
    `) as unknown as TypedDocumentString<KeysQuery, KeysQueryVariables>;
export const CreateKeyDocument = new TypedDocumentString(`
    mutation CreateKey($name: String!, $can: [Permission!]!, $labels: Labels, $expiresInSeconds: Int) {
  createKey(
    name: $name
    can: $can
    labels: $labels
    expiresInSeconds: $expiresInSeconds
  ) {
    secret
  }
}
    `) as unknown as TypedDocumentString<CreateKeyMutation, CreateKeyMutationVariables>;
export const RevokeKeyDocument = new TypedDocumentString(`
    mutation RevokeKey($name: String!) {
  revokeKey(name: $name)
}
    `) as unknown as TypedDocumentString<RevokeKeyMutation, RevokeKeyMutationVariables>;
export const NewestRunDocument = new TypedDocumentString(`
    query NewestRun {
  runs(filter: {isRoot: true}, first: 1) {
    nodes {
      id
    }
  }
}
    `) as unknown as TypedDocumentString<NewestRunQuery, NewestRunQueryVariables>;
export const RunsPageDocument = new TypedDocumentString(`
    query RunsPage($filter: RunFilter, $orderBy: Ranking!, $first: Int!, $after: Cursor) {
  runs(filter: $filter, orderBy: $orderBy, first: $first, after: $after) {
    headCursor
    pageInfo {
      hasNextPage
      endCursor
    }
    nodes {
      ...ListedRun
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
}`) as unknown as TypedDocumentString<RunsPageQuery, RunsPageQueryVariables>;
export const ChangedRunsDocument = new TypedDocumentString(`
    subscription ChangedRuns($filter: RunFilter!, $after: Cursor) {
  runUpdated(filter: $filter, after: $after) {
    ...ListedRun
    matches(filter: $filter)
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
}`) as unknown as TypedDocumentString<ChangedRunsSubscription, ChangedRunsSubscriptionVariables>;
export const RunRowsDocument = new TypedDocumentString(`
    query RunRows($filter: RunFilter!, $full: Boolean!, $first: Int!, $after: Cursor) {
  runs(filter: $filter, first: $first, after: $after) {
    pageInfo {
      ...TablePage
    }
    nodes {
      ...RunOfRow
      title
      status
      error
      errorCount
      startedAt
      endedAt
      durationMs
      agentNames
      eventCount
      unpriced
      usage {
        ...TableUsage
      }
      totalUsage {
        ...TableUsage
      }
      scores {
        name
        value
      }
      request @include(if: $full)
      answer @include(if: $full)
    }
  }
}
    fragment TableUsage on Usage {
  inputTokens
  outputTokens
  totalTokens
  cachedInputTokens
  cacheWriteTokens
  reasoningTokens
  cost
  estimatedCost
}
fragment TablePage on PageInfo {
  hasNextPage
  endCursor
}
fragment RunOfRow on Run {
  id
  threadId
  labels
  parentRun {
    id
  }
}`) as unknown as TypedDocumentString<RunRowsQuery, RunRowsQueryVariables>;
export const ScoreRowsDocument = new TypedDocumentString(`
    query ScoreRows($filter: RunFilter!, $first: Int!, $after: Cursor) {
  runs(filter: $filter, first: $first, after: $after) {
    pageInfo {
      ...TablePage
    }
    nodes {
      ...RunOfRow
      scores {
        name
        value
        comment
        event {
          timestamp
        }
      }
    }
  }
}
    fragment TablePage on PageInfo {
  hasNextPage
  endCursor
}
fragment RunOfRow on Run {
  id
  threadId
  labels
  parentRun {
    id
  }
}`) as unknown as TypedDocumentString<ScoreRowsQuery, ScoreRowsQueryVariables>;
export const SpanRowsDocument = new TypedDocumentString(`
    query SpanRows($filter: RunFilter!, $full: Boolean!, $first: Int!, $after: Cursor) {
  runs(filter: $filter, first: $first, after: $after) {
    pageInfo {
      ...TablePage
    }
    nodes {
      ...RunOfRow
      usage {
        ...TableUsage
      }
      spans(first: $first) {
        pageInfo {
          ...TablePage
        }
        nodes {
          ...SpanOfRow
        }
      }
    }
  }
}
    fragment TableUsage on Usage {
  inputTokens
  outputTokens
  totalTokens
  cachedInputTokens
  cacheWriteTokens
  reasoningTokens
  cost
  estimatedCost
}
fragment TablePage on PageInfo {
  hasNextPage
  endCursor
}
fragment RunOfRow on Run {
  id
  threadId
  labels
  parentRun {
    id
  }
}
fragment SpanOfRow on Span {
  id
  kind
  name
  agentName
  depth
  status
  error
  startedAt
  endedAt
  durationMs
  usage {
    ...TableUsage
  }
  input @include(if: $full) {
    ...SpanMessage
  }
  output @include(if: $full) {
    ...SpanMessage
  }
  arguments @include(if: $full)
  result @include(if: $full)
  finishReason @include(if: $full)
  firstTokenMs @include(if: $full)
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
}`) as unknown as TypedDocumentString<SpanRowsQuery, SpanRowsQueryVariables>;
export const SpanCountDocument = new TypedDocumentString(`
    query SpanCount {
  spanStats {
    count
  }
}
    `) as unknown as TypedDocumentString<SpanCountQuery, SpanCountQueryVariables>;
export const MoreSpanRowsDocument = new TypedDocumentString(`
    query MoreSpanRows($id: ID!, $full: Boolean!, $first: Int!, $after: Cursor) {
  run(id: $id) {
    spans(first: $first, after: $after) {
      pageInfo {
        ...TablePage
      }
      nodes {
        ...SpanOfRow
      }
    }
  }
}
    fragment TableUsage on Usage {
  inputTokens
  outputTokens
  totalTokens
  cachedInputTokens
  cacheWriteTokens
  reasoningTokens
  cost
  estimatedCost
}
fragment TablePage on PageInfo {
  hasNextPage
  endCursor
}
fragment SpanOfRow on Span {
  id
  kind
  name
  agentName
  depth
  status
  error
  startedAt
  endedAt
  durationMs
  usage {
    ...TableUsage
  }
  input @include(if: $full) {
    ...SpanMessage
  }
  output @include(if: $full) {
    ...SpanMessage
  }
  arguments @include(if: $full)
  result @include(if: $full)
  finishReason @include(if: $full)
  firstTokenMs @include(if: $full)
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
}`) as unknown as TypedDocumentString<MoreSpanRowsQuery, MoreSpanRowsQueryVariables>;