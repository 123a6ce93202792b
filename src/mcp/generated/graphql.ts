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

/** What groups are ranked by, the largest first. Those without the figure come last. */
export type GroupOrder =
  /** How many never got an end. */
  | 'ABANDONED'
  /** Their cost. */
  | 'COST'
  /** How many they hold. */
  | 'COUNT'
  /** How many failed. */
  | 'FAILED'
  /** The median duration. */
  | 'P50'
  /** The 95th percentile of the durations. */
  | 'P95'
  /** The share that succeeded, of all that are not running. */
  | 'SUCCEEDED_SHARE'
  /** Their total tokens. */
  | 'TOKENS';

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

export type ListRunsQueryVariables = Exact<{
  filter?: RunFilter | null | undefined;
  orderBy: Ranking;
  first: number;
  after?: string | null | undefined;
}>;


export type ListRunsQuery = { runs: { pageInfo: { hasNextPage: boolean }, edges: Array<{ cursor: string, node: { id: string, title: string | null, status: Status, error: string | null, errorCount: number, startedAt: string, endedAt: string | null, durationMs: number | null, threadId: string | null, agentNames: Array<string>, labels: Record<string, string>, totalUnpriced: number, scores: Array<{ name: string, value: number, comment: string | null }>, totalUsage: { inputTokens: number | null, outputTokens: number | null, totalTokens: number | null, cachedInputTokens: number | null, cost: number | null, estimatedCost: number | null }, parentRun: { id: string } | null } }> } };

export type AwaitedRunQueryVariables = Exact<{
  filter?: RunFilter | null | undefined;
}>;


export type AwaitedRunQuery = { runs: { nodes: Array<{ id: string, status: Status }> } };

export type DurationsFragment = { mean: number, p50: number, p95: number, max: number };

export type CountedRunsFragment = { count: number, succeeded: number, failed: number, cancelled: number, paused: number, abandoned: number, running: number, unpriced: number, durationMs: { mean: number, p50: number, p95: number, max: number } | null, usage: { inputTokens: number | null, outputTokens: number | null, totalTokens: number | null, cachedInputTokens: number | null, cost: number | null, estimatedCost: number | null }, scores: Array<{ name: string, count: number, mean: number }> };

export type RunTotalsQueryVariables = Exact<{
  filter?: RunFilter | null | undefined;
}>;


export type RunTotalsQuery = { runStats: { count: number, succeeded: number, failed: number, cancelled: number, paused: number, abandoned: number, running: number, unpriced: number, durationMs: { mean: number, p50: number, p95: number, max: number } | null, usage: { inputTokens: number | null, outputTokens: number | null, totalTokens: number | null, cachedInputTokens: number | null, cost: number | null, estimatedCost: number | null }, scores: Array<{ name: string, count: number, mean: number }> } };

export type RunGroupsQueryVariables = Exact<{
  filter?: RunFilter | null | undefined;
  labels?: Array<string> | string | null | undefined;
  orderBy?: GroupOrder | null | undefined;
  first?: number | null | undefined;
}>;


export type RunGroupsQuery = { runStatsBy: Array<{ labels: Record<string, string>, stats: { count: number, succeeded: number, failed: number, cancelled: number, paused: number, abandoned: number, running: number, unpriced: number, durationMs: { mean: number, p50: number, p95: number, max: number } | null, usage: { inputTokens: number | null, outputTokens: number | null, totalTokens: number | null, cachedInputTokens: number | null, cost: number | null, estimatedCost: number | null }, scores: Array<{ name: string, count: number, mean: number }> } }> };

export type FailuresQueryVariables = Exact<{
  filter?: EventFilter | null | undefined;
  runs?: RunFilter | null | undefined;
  first: number;
}>;


export type FailuresQuery = { errorPatterns: Array<{ pattern: string, count: number, firstSeenAt: string, lastSeenAt: string, toolNames: Array<string>, agentNames: Array<string>, events: { nodes: Array<{ runId: string | null, span: { id: string } | null }> } }> };

export type SearchedRunQueryVariables = Exact<{
  id: string | number;
}>;


export type SearchedRunQuery = { run: { childRuns: Array<{ id: string }> } | null };

export type AnyFailureQueryVariables = Exact<{
  runs?: RunFilter | null | undefined;
}>;


export type AnyFailureQuery = { runs: { nodes: Array<{ id: string }> }, errorPatterns: Array<{ count: number }> };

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
export const DurationsFragmentDoc = new TypedDocumentString(`
    fragment Durations on Distribution {
  mean
  p50
  p95
  max
}
    `, {"fragmentName":"Durations"}) as unknown as TypedDocumentString<DurationsFragment, unknown>;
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
export const CountedRunsFragmentDoc = new TypedDocumentString(`
    fragment CountedRuns on RunStats {
  count
  succeeded
  failed
  cancelled
  paused
  abandoned
  running
  unpriced
  durationMs {
    ...Durations
  }
  usage {
    ...UsageFigures
  }
  scores {
    name
    count
    mean
  }
}
    fragment Durations on Distribution {
  mean
  p50
  p95
  max
}
fragment UsageFigures on Usage {
  inputTokens
  outputTokens
  totalTokens
  cachedInputTokens
  cost
  estimatedCost
}`, {"fragmentName":"CountedRuns"}) as unknown as TypedDocumentString<CountedRunsFragment, unknown>;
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
export const ListRunsDocument = new TypedDocumentString(`
    query ListRuns($filter: RunFilter, $orderBy: Ranking!, $first: Int!, $after: Cursor) {
  runs(filter: $filter, orderBy: $orderBy, first: $first, after: $after) {
    pageInfo {
      hasNextPage
    }
    edges {
      cursor
      node {
        ...ListedRun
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
}`) as unknown as TypedDocumentString<ListRunsQuery, ListRunsQueryVariables>;
export const AwaitedRunDocument = new TypedDocumentString(`
    query AwaitedRun($filter: RunFilter) {
  runs(filter: $filter, first: 1) {
    nodes {
      id
      status
    }
  }
}
    `) as unknown as TypedDocumentString<AwaitedRunQuery, AwaitedRunQueryVariables>;
export const RunTotalsDocument = new TypedDocumentString(`
    query RunTotals($filter: RunFilter) {
  runStats(filter: $filter) {
    ...CountedRuns
  }
}
    fragment Durations on Distribution {
  mean
  p50
  p95
  max
}
fragment CountedRuns on RunStats {
  count
  succeeded
  failed
  cancelled
  paused
  abandoned
  running
  unpriced
  durationMs {
    ...Durations
  }
  usage {
    ...UsageFigures
  }
  scores {
    name
    count
    mean
  }
}
fragment UsageFigures on Usage {
  inputTokens
  outputTokens
  totalTokens
  cachedInputTokens
  cost
  estimatedCost
}`) as unknown as TypedDocumentString<RunTotalsQuery, RunTotalsQueryVariables>;
export const RunGroupsDocument = new TypedDocumentString(`
    query RunGroups($filter: RunFilter, $labels: [String!], $orderBy: GroupOrder, $first: Int) {
  runStatsBy(filter: $filter, labels: $labels, orderBy: $orderBy, first: $first) {
    labels
    stats {
      ...CountedRuns
    }
  }
}
    fragment Durations on Distribution {
  mean
  p50
  p95
  max
}
fragment CountedRuns on RunStats {
  count
  succeeded
  failed
  cancelled
  paused
  abandoned
  running
  unpriced
  durationMs {
    ...Durations
  }
  usage {
    ...UsageFigures
  }
  scores {
    name
    count
    mean
  }
}
fragment UsageFigures on Usage {
  inputTokens
  outputTokens
  totalTokens
  cachedInputTokens
  cost
  estimatedCost
}`) as unknown as TypedDocumentString<RunGroupsQuery, RunGroupsQueryVariables>;
export const FailuresDocument = new TypedDocumentString(`
    query Failures($filter: EventFilter, $runs: RunFilter, $first: Int!) {
  errorPatterns(filter: $filter, runs: $runs, first: $first) {
    pattern
    count
    firstSeenAt
    lastSeenAt
    toolNames
    agentNames
    events(first: 1) {
      nodes {
        runId
        span {
          id
        }
      }
    }
  }
}
    `) as unknown as TypedDocumentString<FailuresQuery, FailuresQueryVariables>;
export const SearchedRunDocument = new TypedDocumentString(`
    query SearchedRun($id: ID!) {
  run(id: $id) {
    childRuns {
      id
    }
  }
}
    `) as unknown as TypedDocumentString<SearchedRunQuery, SearchedRunQueryVariables>;
export const AnyFailureDocument = new TypedDocumentString(`
    query AnyFailure($runs: RunFilter) {
  runs(filter: $runs, first: 1) {
    nodes {
      id
    }
  }
  errorPatterns(runs: $runs, first: 1) {
    count
  }
}
    `) as unknown as TypedDocumentString<AnyFailureQuery, AnyFailureQueryVariables>;