/* eslint-disable */
/** Internal type. DO NOT USE DIRECTLY. */
type Exact<T extends { [key: string]: unknown }> = { [K in keyof T]: T[K] };
/** Internal type. DO NOT USE DIRECTLY. */
export type Incremental<T> = T | { [P in keyof T]?: P extends ' $fragmentName' | '__typename' ? T[P] : never };
import type { DocumentTypeDecoration } from '@graphql-typed-document-node/core';
/** What let a caller in. */
export type AccessKind =
  /** A key. */
  | 'KEY'
  /** Nothing: the server has no token and no sign-in. */
  | 'OPEN'
  /** The server's `--token`. */
  | 'OWNER'
  /** The project's `--read-token`. */
  | 'READ_TOKEN'
  /** A scoped token. */
  | 'SCOPED_TOKEN'
  /** The app's own sign-in, with or without a scope. */
  | 'SIGN_IN';

/** Who runs a consumer. */
export type ConsumerKind =
  /** A program runs it, as with `client.consume`. */
  | 'CLIENT'
  /** It is one of a server's `consumers`. */
  | 'SERVER'
  /** It is one of a server's `webhooks`. */
  | 'WEBHOOK';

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

/** Fields combine with AND; an empty string or list does not filter. */
export type SpanFilter = {
  /** Of this agent. */
  agentName?: string | null | undefined;
  /** Of any of these kinds. */
  kind?: Array<SpanKind> | null | undefined;
  /** In a run with each of these labels. */
  labels?: Record<string, string> | null | undefined;
  /** With this name. */
  name?: string | null | undefined;
  /** In this run or its delegates. */
  rootRunId?: string | number | null | undefined;
  /** In this run. */
  runId?: string | number | null | undefined;
  /** Started at or after this. */
  since?: string | null | undefined;
  /** With any of these statuses. */
  status?: Array<Status> | null | undefined;
  /** In this thread. */
  threadId?: string | number | null | undefined;
  /** Started before this. */
  until?: string | null | undefined;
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

export type ConsumersQueryVariables = Exact<{ [key: string]: never; }>;


export type ConsumersQuery = { consumers: Array<{ name: string, kind: ConsumerKind, waiting: number, waitingSince: string | null, isHeld: boolean, lastWorkedAt: string | null, failures: number, retryAt: string | null, lastError: string | null, missedAt: string | null, setAside: number, setAsideEvents: Array<{ cursor: string, reason: string, setAsideAt: string, event: { id: string, type: string, runId: string | null } | null }> }> };

export type ResendSetAsideMutationVariables = Exact<{
  consumer: string;
  cursor?: string | null | undefined;
}>;


export type ResendSetAsideMutation = { resendSetAside: number };

export type DiscardSetAsideMutationVariables = Exact<{
  consumer: string;
  cursor?: string | null | undefined;
}>;


export type DiscardSetAsideMutation = { discardSetAside: number };

export type DeleteConsumerMutationVariables = Exact<{
  name: string;
}>;


export type DeleteConsumerMutation = { deleteConsumer: boolean };

export type SaidFragment = { role: MessageRole, parts: Array<
    | { __typename: 'MediaPart', mediaType: string | null, uri: string | null }
    | { __typename: 'ReasoningPart', text: string }
    | { __typename: 'SourcePart', url: string | null, title: string | null }
    | { __typename: 'TextPart', text: string }
    | { __typename: 'ToolCallPart', callId: string | null, toolName: string | null, arguments: unknown }
    | { __typename: 'ToolResultPart', callId: string | null, toolName: string | null, result: unknown }
  > };

export type SpanInputQueryVariables = Exact<{
  id: string | number;
  previous: string | number;
  hasPrevious: boolean;
}>;


export type SpanInputQuery = { span: { arguments: unknown, settings: unknown, toolDefinitions: unknown, omissions: Array<string>, input: Array<{ role: MessageRole, parts: Array<
        | { __typename: 'MediaPart', mediaType: string | null, uri: string | null }
        | { __typename: 'ReasoningPart', text: string }
        | { __typename: 'SourcePart', url: string | null, title: string | null }
        | { __typename: 'TextPart', text: string }
        | { __typename: 'ToolCallPart', callId: string | null, toolName: string | null, arguments: unknown }
        | { __typename: 'ToolResultPart', callId: string | null, toolName: string | null, result: unknown }
      > }> } | null, previous?: { input: Array<{ role: MessageRole, parts: Array<
        | { __typename: 'MediaPart', mediaType: string | null, uri: string | null }
        | { __typename: 'ReasoningPart', text: string }
        | { __typename: 'SourcePart', url: string | null, title: string | null }
        | { __typename: 'TextPart', text: string }
        | { __typename: 'ToolCallPart', callId: string | null, toolName: string | null, arguments: unknown }
        | { __typename: 'ToolResultPart', callId: string | null, toolName: string | null, result: unknown }
      > }> } | null };

export type SpanOutputQueryVariables = Exact<{
  id: string | number;
  holdsCalls: boolean;
}>;


export type SpanOutputQuery = { span: { error: string | null, result: unknown, finishReason: string | null, firstTokenMs: number | null, output: Array<{ role: MessageRole, parts: Array<
        | { __typename: 'MediaPart', mediaType: string | null, uri: string | null }
        | { __typename: 'ReasoningPart', text: string }
        | { __typename: 'SourcePart', url: string | null, title: string | null }
        | { __typename: 'TextPart', text: string }
        | { __typename: 'ToolCallPart', callId: string | null, toolName: string | null, arguments: unknown }
        | { __typename: 'ToolResultPart', callId: string | null, toolName: string | null, result: unknown }
      > }>, usage: { inputTokens: number | null, cachedInputTokens: number | null, outputTokens: number | null, reasoningTokens: number | null }, children?: { nodes: Array<{ text: string | null }> } } | null };

export type SpanTextQueryVariables = Exact<{
  id: string | number;
}>;


export type SpanTextQuery = { span: { text: string | null, parent: { kind: SpanKind, text: string | null } | null } | null };

export type ErasuresSubscriptionVariables = Exact<{ [key: string]: never; }>;


export type ErasuresSubscription = { runErased: string };

export type HeadQueryVariables = Exact<{ [key: string]: never; }>;


export type HeadQuery = { headCursor: string };

export type ActivitySubscriptionVariables = Exact<{
  filter?: RunFilter | null | undefined;
}>;


export type ActivitySubscription = { runUpdated: { totalErrorCount: number } };

export type CallerAccessQueryVariables = Exact<{ [key: string]: never; }>;


export type CallerAccessQuery = { access: { kind: AccessKind, can: Array<Permission>, keyName: string | null } };

export type ProjectsQueryVariables = Exact<{ [key: string]: never; }>;


export type ProjectsQuery = { projects: Array<string> };

export type DiffedRunQueryVariables = Exact<{
  id: string | number;
}>;


export type DiffedRunQuery = { run: { id: string, title: string | null, agentNames: Array<string>, status: Status, errorCount: number, totalErrorCount: number, eventCount: number, startedAt: string, durationMs: number | null, labels: Record<string, string>, totalUnpriced: number, totalUsage: { totalTokens: number | null, cost: number | null, estimatedCost: number | null }, scores: Array<{ name: string, value: number }>, parentRun: { id: string } | null } | null };

export type DiffCandidatesQueryVariables = Exact<{
  filter?: RunFilter | null | undefined;
}>;


export type DiffCandidatesQuery = { runs: { nodes: Array<{ id: string, title: string | null, agentNames: Array<string>, status: Status, errorCount: number, totalErrorCount: number, eventCount: number, startedAt: string, durationMs: number | null, labels: Record<string, string>, totalUnpriced: number, totalUsage: { totalTokens: number | null, cost: number | null, estimatedCost: number | null }, scores: Array<{ name: string, value: number }>, parentRun: { id: string } | null }> } };

export type EventRowFragment = { id: string, cursor: string, type: string, timestamp: string, agentName: string | null, runId: string | null, summary: string, isFailure: boolean };

export type EventsBeforeQueryVariables = Exact<{
  filter?: EventFilter | null | undefined;
  before?: string | null | undefined;
  last: number;
}>;


export type EventsBeforeQuery = { events: { headCursor: string, pageInfo: { hasPreviousPage: boolean }, nodes: Array<{ id: string, cursor: string, type: string, timestamp: string, agentName: string | null, runId: string | null, summary: string, isFailure: boolean }> } };

export type EventsAfterQueryVariables = Exact<{
  filter?: EventFilter | null | undefined;
  after?: string | null | undefined;
}>;


export type EventsAfterQuery = { events: { nodes: Array<{ id: string, cursor: string, type: string, timestamp: string, agentName: string | null, runId: string | null, summary: string, isFailure: boolean }> } };

export type EventCursorQueryVariables = Exact<{
  id: string | number;
}>;


export type EventCursorQuery = { event: { cursor: string } | null };

export type EventsSubscriptionVariables = Exact<{
  filter?: EventFilter | null | undefined;
  after?: string | null | undefined;
}>;


export type EventsSubscription = { events: { id: string, cursor: string, type: string, timestamp: string, agentName: string | null, runId: string | null, summary: string, isFailure: boolean } };

export type EventTypesQueryVariables = Exact<{ [key: string]: never; }>;


export type EventTypesQuery = { eventTypes: Array<{ type: string }> };

export type LiveTailSubscriptionVariables = Exact<{
  filter?: EventFilter | null | undefined;
}>;


export type LiveTailSubscription = { events: { cursor: string, type: string, agentName: string | null, runId: string | null, details: unknown } };

export type EventQueryVariables = Exact<{
  id: string | number;
}>;


export type EventQuery = { event: { type: string, isFailure: boolean, timestamp: string, agentName: string | null, runId: string | null, threadId: string | null, details: unknown, metadata: unknown, span: { id: string } | null, chain: { complete: boolean, length: number, root: Array<{ timestamp: string }>, events: Array<{ id: string, type: string, timestamp: string, agentName: string | null }> } } | null };

export type SpanEventsQueryVariables = Exact<{
  id: string | number;
}>;


export type SpanEventsQuery = { span: { start: { id: string, details: unknown, metadata: unknown }, end: { id: string, details: unknown, metadata: unknown } | null } | null };

export type SpanQueryVariables = Exact<{
  id: string | number;
}>;


export type SpanQuery = { span: { kind: SpanKind, name: string, status: Status, durationMs: number | null, error: string | null, arguments: unknown, result: unknown, input: Array<{ role: MessageRole, text: string | null }>, output: Array<{ role: MessageRole, text: string | null }> } | null };

export type SpentFragment = { totalTokens: number | null, cost: number | null, estimatedCost: number | null };

export type RunRowFragment = { id: string, title: string | null, agentNames: Array<string>, status: Status, errorCount: number, totalErrorCount: number, eventCount: number, startedAt: string, durationMs: number | null, labels: Record<string, string>, totalUnpriced: number, totalUsage: { totalTokens: number | null, cost: number | null, estimatedCost: number | null }, scores: Array<{ name: string, value: number }>, parentRun: { id: string } | null };

export type RunsQueryVariables = Exact<{
  filter?: RunFilter | null | undefined;
  orderBy: Ranking;
  after?: string | null | undefined;
}>;


export type RunsQuery = { runs: { headCursor: string, pageInfo: { endCursor: string | null, hasNextPage: boolean }, nodes: Array<{ id: string, title: string | null, agentNames: Array<string>, status: Status, errorCount: number, totalErrorCount: number, eventCount: number, startedAt: string, durationMs: number | null, labels: Record<string, string>, totalUnpriced: number, totalUsage: { totalTokens: number | null, cost: number | null, estimatedCost: number | null }, scores: Array<{ name: string, value: number }>, parentRun: { id: string } | null }> } };

export type RunChangesSubscriptionVariables = Exact<{
  filter: RunFilter;
  after?: string | null | undefined;
}>;


export type RunChangesSubscription = { runUpdated: { matches: boolean, id: string, title: string | null, agentNames: Array<string>, status: Status, errorCount: number, totalErrorCount: number, eventCount: number, startedAt: string, durationMs: number | null, labels: Record<string, string>, totalUnpriced: number, totalUsage: { totalTokens: number | null, cost: number | null, estimatedCost: number | null }, scores: Array<{ name: string, value: number }>, parentRun: { id: string } | null } };

export type CallsQueryVariables = Exact<{
  filter?: SpanFilter | null | undefined;
  orderBy: Ranking;
  after?: string | null | undefined;
}>;


export type CallsQuery = { spans: { pageInfo: { endCursor: string | null, hasNextPage: boolean }, nodes: Array<{ id: string, name: string, status: Status, startedAt: string, durationMs: number | null, usage: { totalTokens: number | null, cost: number | null, estimatedCost: number | null }, run: { id: string, title: string | null } | null }> } };

export type FailuresQueryVariables = Exact<{
  filter?: EventFilter | null | undefined;
  runs?: RunFilter | null | undefined;
  patterns: number;
  after?: string | null | undefined;
}>;


export type FailuresQuery = { errorPatterns: Array<{ pattern: string, events: { pageInfo: { endCursor: string | null, hasNextPage: boolean }, nodes: Array<{ id: string, timestamp: string, summary: string, span: { id: string } | null, run: { id: string, title: string | null } | null }> } }> };

export type FilterChoicesQueryVariables = Exact<{ [key: string]: never; }>;


export type FilterChoicesQuery = { headCursor: string, labelKeys: Array<string>, scoreNames: Array<string>, agents: Array<{ name: string }> };

export type NewChoicesSubscriptionVariables = Exact<{
  after?: string | null | undefined;
}>;


export type NewChoicesSubscription = { runUpdated: { agentNames: Array<string>, labels: Record<string, string>, scores: Array<{ name: string }> } };

export type LabelValuesQueryVariables = Exact<{
  key: string;
  prefix?: string | null | undefined;
}>;


export type LabelValuesQuery = { labelValues: Array<{ value: string }> };

export type RunFiguresFragment = { count: number, succeeded: number, failed: number, abandoned: number, cancelled: number, paused: number, running: number, unpriced: number, durationMs: { p50: number, p95: number } | null, usage: { totalTokens: number | null, cost: number | null, estimatedCost: number | null }, scores: Array<{ name: string, count: number, mean: number }> };

export type CallGroupFragment = { name: string | null, stats: { count: number, failed: number, abandoned: number, unpriced: number, durationMs: { p50: number, p95: number } | null, usage: { totalTokens: number | null, cost: number | null, estimatedCost: number | null } } };

export type ExtentQueryVariables = Exact<{
  since?: string | null | undefined;
  until?: string | null | undefined;
}>;


export type ExtentQuery = { labelKeys: Array<string>, first: { nodes: Array<{ timestamp: string }> }, last: { nodes: Array<{ startedAt: string }> } };

export type OverviewQueryVariables = Exact<{
  filter?: RunFilter | null | undefined;
  bucketStarts?: Array<string> | string | null | undefined;
  abandoned?: SpanFilter | null | undefined;
}>;


export type OverviewQuery = { runStats: { count: number, succeeded: number, failed: number, abandoned: number, cancelled: number, paused: number, running: number, unpriced: number, durationMs: { p50: number, p95: number } | null, usage: { totalTokens: number | null, cost: number | null, estimatedCost: number | null }, scores: Array<{ name: string, count: number, mean: number }> }, buckets: Array<{ bucketStart: string | null, stats: { count: number, succeeded: number, failed: number, abandoned: number, cancelled: number, paused: number, running: number, unpriced: number, durationMs: { p50: number, p95: number } | null, usage: { totalTokens: number | null, cost: number | null, estimatedCost: number | null }, scores: Array<{ name: string, count: number, mean: number }> } }>, abandonedAgents: { count: number } };

export type ErrorPatternsQueryVariables = Exact<{
  since?: string | null | undefined;
  until?: string | null | undefined;
  runs?: RunFilter | null | undefined;
  first: number;
}>;


export type ErrorPatternsQuery = { errorPatterns: Array<{ pattern: string, count: number, lastSeenAt: string, agentNames: Array<string>, toolNames: Array<string> }> };

export type ByNameQueryVariables = Exact<{
  filter?: SpanFilter | null | undefined;
  orderBy?: GroupOrder | null | undefined;
  first: number;
}>;


export type ByNameQuery = { spanStatsBy: Array<{ name: string | null, stats: { count: number, failed: number, abandoned: number, unpriced: number, durationMs: { p50: number, p95: number } | null, usage: { totalTokens: number | null, cost: number | null, estimatedCost: number | null } } }> };

export type ByLabelQueryVariables = Exact<{
  filter?: RunFilter | null | undefined;
  key: string;
  orderBy?: GroupOrder | null | undefined;
  first: number;
}>;


export type ByLabelQuery = { runStatsBy: Array<{ labels: Record<string, string>, stats: { count: number, succeeded: number, failed: number, abandoned: number, cancelled: number, paused: number, running: number, unpriced: number, durationMs: { p50: number, p95: number } | null, usage: { totalTokens: number | null, cost: number | null, estimatedCost: number | null }, scores: Array<{ name: string, count: number, mean: number }> } }> };

export type ComparedValuesQueryVariables = Exact<{
  filter?: RunFilter | null | undefined;
  key: string;
}>;


export type ComparedValuesQuery = { common: Array<{ labels: Record<string, string> }>, latest: { nodes: Array<{ labels: Record<string, string> }> } };

export type ComparedSideQueryVariables = Exact<{
  all?: RunFilter | null | undefined;
  priced?: RunFilter | null | undefined;
}>;


export type ComparedSideQuery = { all: { count: number, succeeded: number, failed: number, abandoned: number, cancelled: number, paused: number, running: number, unpriced: number, durationMs: { p50: number, p95: number } | null, usage: { totalTokens: number | null, cost: number | null, estimatedCost: number | null }, scores: Array<{ name: string, count: number, mean: number }> }, priced: { count: number, usage: { totalTokens: number | null, cost: number | null, estimatedCost: number | null } } };

export type RunNotesQueryVariables = Exact<{
  id: string | number;
  spans: number;
}>;


export type RunNotesQuery = { run: { totalErrorCount: number, unreadLibraries: Array<string>, stops: { nodes: Array<{ payload:
          | { reason: string | null }
          | Record<PropertyKey, never>
         }> }, parentSpan: { id: string, name: string } | null, parentRun: { id: string, title: string | null } | null, previousRun: { id: string, title: string | null } | null } | null, failed: { nodes: Array<{ id: string, error: string | null }> }, calls: { nodes: Array<{ id: string, firstTokenMs: number | null, omissions: Array<string> }> } };

export type ErrorEventsFragment = { events: { nodes: Array<{ id: string, summary: string, span: { id: string } | null }> } };

export type ScoreRunMutationVariables = Exact<{
  runId: string | number;
  name: string;
  value: number;
  comment?: string | null | undefined;
}>;


export type ScoreRunMutation = { scoreRun: { name: string } };

export type EraseRunMutationVariables = Exact<{
  id: string | number;
}>;


export type EraseRunMutation = { eraseRuns: { runs: number } };

export type WaterfallQueryVariables = Exact<{
  id: string | number;
}>;


export type WaterfallQuery = { run: { title: string | null, status: Status, durationMs: number | null, totalUsage: { totalTokens: number | null, cost: number | null }, childRuns: Array<{ id: string }>, spans: { nodes: Array<{ depth: number, kind: SpanKind, name: string, status: Status, durationMs: number | null, error: string | null }> } } | null };

export type PlacedEventFragment = { id: string, cursor: string, type: string, timestamp: string, agentName: string | null, runId: string | null, summary: string, isFailure: boolean, span: { id: string, kind: SpanKind, name: string, end: { id: string } | null } | null };

export type EventsToSearchQueryVariables = Exact<{
  id: string | number;
  filter: EventFilter;
  after?: string | null | undefined;
}>;


export type EventsToSearchQuery = { run: { events: { pageInfo: { endCursor: string | null, hasNextPage: boolean }, nodes: Array<{ id: string, cursor: string, type: string, timestamp: string, agentName: string | null, runId: string | null, summary: string, isFailure: boolean, payload:
          | { content: string | null }
          | { content: string | null }
          | Record<PropertyKey, never>
        , span: { id: string, kind: SpanKind, name: string, end: { id: string } | null } | null }> } } | null };

export type ThreadRowFragment = { id: string, title: string | null, labels: Record<string, string>, lastActivityAt: string, runCount: number, errorCount: number, unpriced: number, usage: { totalTokens: number | null, cost: number | null, estimatedCost: number | null } };

export type ThreadsQueryVariables = Exact<{
  filter?: RunFilter | null | undefined;
  after?: string | null | undefined;
}>;


export type ThreadsQuery = { threads: { pageInfo: { endCursor: string | null, hasNextPage: boolean }, nodes: Array<{ id: string, title: string | null, labels: Record<string, string>, lastActivityAt: string, runCount: number, errorCount: number, unpriced: number, usage: { totalTokens: number | null, cost: number | null, estimatedCost: number | null } }> } };

export type ThreadQueryVariables = Exact<{
  id: string | number;
}>;


export type ThreadQuery = { thread: { startedAt: string, id: string, title: string | null, labels: Record<string, string>, lastActivityAt: string, runCount: number, errorCount: number, unpriced: number, usage: { totalTokens: number | null, cost: number | null, estimatedCost: number | null } } | null };

export type TurnErrorsQueryVariables = Exact<{
  id: string | number;
  before?: string | null | undefined;
}>;


export type TurnErrorsQuery = { thread: { runs: { pageInfo: { startCursor: string | null, hasPreviousPage: boolean }, nodes: Array<{ id: string, totalErrorCount: number }> } } | null };

export type CalledRunFragment = { id: string, parentRun: { id: string, threadId: string | null } | null };

export type CalledRunQueryVariables = Exact<{
  id: string | number;
}>;


export type CalledRunQuery = { run: { id: string, parentRun: { id: string, threadId: string | null } | null } | null };

export type RunsOfThreadQueryVariables = Exact<{
  filter: RunFilter;
  after?: string | null | undefined;
}>;


export type RunsOfThreadQuery = { runs: { pageInfo: { endCursor: string | null, hasNextPage: boolean }, nodes: Array<{ id: string, parentRun: { id: string, threadId: string | null } | null }> } };

export type ConversationQueryVariables = Exact<{
  id: string | number;
}>;


export type ConversationQuery = { thread: { title: string | null, labels: Record<string, string>, errorCount: number, runs: { nodes: Array<{ id: string, status: Status, request: string | null, answer: string | null, totalErrorCount: number }> } } | null };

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
export const SaidFragmentDoc = new TypedDocumentString(`
    fragment Said on Message {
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
      callId
      toolName
      arguments
    }
    ... on ToolResultPart {
      callId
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
    `, {"fragmentName":"Said"}) as unknown as TypedDocumentString<SaidFragment, unknown>;
export const SpentFragmentDoc = new TypedDocumentString(`
    fragment Spent on Usage {
  totalTokens
  cost
  estimatedCost
}
    `, {"fragmentName":"Spent"}) as unknown as TypedDocumentString<SpentFragment, unknown>;
export const RunRowFragmentDoc = new TypedDocumentString(`
    fragment RunRow on Run {
  id
  title
  agentNames
  status
  errorCount
  totalErrorCount
  eventCount
  startedAt
  durationMs
  labels
  totalUsage {
    ...Spent
  }
  totalUnpriced
  scores {
    name
    value
  }
  parentRun {
    id
  }
}
    fragment Spent on Usage {
  totalTokens
  cost
  estimatedCost
}`, {"fragmentName":"RunRow"}) as unknown as TypedDocumentString<RunRowFragment, unknown>;
export const RunFiguresFragmentDoc = new TypedDocumentString(`
    fragment RunFigures on RunStats {
  count
  succeeded
  failed
  abandoned
  cancelled
  paused
  running
  unpriced
  durationMs {
    p50
    p95
  }
  usage {
    ...Spent
  }
  scores {
    name
    count
    mean
  }
}
    fragment Spent on Usage {
  totalTokens
  cost
  estimatedCost
}`, {"fragmentName":"RunFigures"}) as unknown as TypedDocumentString<RunFiguresFragment, unknown>;
export const CallGroupFragmentDoc = new TypedDocumentString(`
    fragment CallGroup on SpanGroup {
  name
  stats {
    count
    failed
    abandoned
    unpriced
    durationMs {
      p50
      p95
    }
    usage {
      ...Spent
    }
  }
}
    fragment Spent on Usage {
  totalTokens
  cost
  estimatedCost
}`, {"fragmentName":"CallGroup"}) as unknown as TypedDocumentString<CallGroupFragment, unknown>;
export const ErrorEventsFragmentDoc = new TypedDocumentString(`
    fragment ErrorEvents on Run {
  events(filter: {types: ["error", "loop_detected"]}, first: 200) {
    nodes {
      id
      summary
      span {
        id
      }
    }
  }
}
    `, {"fragmentName":"ErrorEvents"}) as unknown as TypedDocumentString<ErrorEventsFragment, unknown>;
export const EventRowFragmentDoc = new TypedDocumentString(`
    fragment EventRow on Event {
  id
  cursor
  type
  timestamp
  agentName
  runId
  summary
  isFailure
}
    `, {"fragmentName":"EventRow"}) as unknown as TypedDocumentString<EventRowFragment, unknown>;
export const PlacedEventFragmentDoc = new TypedDocumentString(`
    fragment PlacedEvent on Event {
  ...EventRow
  span {
    id
    kind
    name
    end {
      id
    }
  }
}
    fragment EventRow on Event {
  id
  cursor
  type
  timestamp
  agentName
  runId
  summary
  isFailure
}`, {"fragmentName":"PlacedEvent"}) as unknown as TypedDocumentString<PlacedEventFragment, unknown>;
export const ThreadRowFragmentDoc = new TypedDocumentString(`
    fragment ThreadRow on Thread {
  id
  title
  labels
  lastActivityAt
  runCount
  errorCount
  usage {
    ...Spent
  }
  unpriced
}
    fragment Spent on Usage {
  totalTokens
  cost
  estimatedCost
}`, {"fragmentName":"ThreadRow"}) as unknown as TypedDocumentString<ThreadRowFragment, unknown>;
export const CalledRunFragmentDoc = new TypedDocumentString(`
    fragment CalledRun on Run {
  id
  parentRun {
    id
    threadId
  }
}
    `, {"fragmentName":"CalledRun"}) as unknown as TypedDocumentString<CalledRunFragment, unknown>;
export const ConsumersDocument = new TypedDocumentString(`
    query Consumers {
  consumers {
    name
    kind
    waiting
    waitingSince
    isHeld
    lastWorkedAt
    failures
    retryAt
    lastError
    missedAt
    setAside
    setAsideEvents(first: 20) {
      cursor
      reason
      setAsideAt
      event {
        id
        type
        runId
      }
    }
  }
}
    `) as unknown as TypedDocumentString<ConsumersQuery, ConsumersQueryVariables>;
export const ResendSetAsideDocument = new TypedDocumentString(`
    mutation ResendSetAside($consumer: String!, $cursor: Cursor) {
  resendSetAside(consumer: $consumer, cursor: $cursor)
}
    `) as unknown as TypedDocumentString<ResendSetAsideMutation, ResendSetAsideMutationVariables>;
export const DiscardSetAsideDocument = new TypedDocumentString(`
    mutation DiscardSetAside($consumer: String!, $cursor: Cursor) {
  discardSetAside(consumer: $consumer, cursor: $cursor)
}
    `) as unknown as TypedDocumentString<DiscardSetAsideMutation, DiscardSetAsideMutationVariables>;
export const DeleteConsumerDocument = new TypedDocumentString(`
    mutation DeleteConsumer($name: String!) {
  deleteConsumer(name: $name)
}
    `) as unknown as TypedDocumentString<DeleteConsumerMutation, DeleteConsumerMutationVariables>;
export const SpanInputDocument = new TypedDocumentString(`
    query SpanInput($id: ID!, $previous: ID!, $hasPrevious: Boolean!) {
  span(id: $id) {
    arguments
    settings
    toolDefinitions
    omissions
    input {
      ...Said
    }
  }
  previous: span(id: $previous) @include(if: $hasPrevious) {
    input {
      ...Said
    }
  }
}
    fragment Said on Message {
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
      callId
      toolName
      arguments
    }
    ... on ToolResultPart {
      callId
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
}`) as unknown as TypedDocumentString<SpanInputQuery, SpanInputQueryVariables>;
export const SpanOutputDocument = new TypedDocumentString(`
    query SpanOutput($id: ID!, $holdsCalls: Boolean!) {
  span(id: $id) {
    error
    result
    finishReason
    firstTokenMs
    output {
      ...Said
    }
    usage {
      inputTokens
      cachedInputTokens
      outputTokens
      reasoningTokens
    }
    children(first: 200) @include(if: $holdsCalls) {
      nodes {
        text
      }
    }
  }
}
    fragment Said on Message {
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
      callId
      toolName
      arguments
    }
    ... on ToolResultPart {
      callId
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
}`) as unknown as TypedDocumentString<SpanOutputQuery, SpanOutputQueryVariables>;
export const SpanTextDocument = new TypedDocumentString(`
    query SpanText($id: ID!) {
  span(id: $id) {
    text
    parent {
      kind
      text
    }
  }
}
    `) as unknown as TypedDocumentString<SpanTextQuery, SpanTextQueryVariables>;
export const ErasuresDocument = new TypedDocumentString(`
    subscription Erasures {
  runErased
}
    `) as unknown as TypedDocumentString<ErasuresSubscription, ErasuresSubscriptionVariables>;
export const HeadDocument = new TypedDocumentString(`
    query Head {
  headCursor
}
    `) as unknown as TypedDocumentString<HeadQuery, HeadQueryVariables>;
export const ActivityDocument = new TypedDocumentString(`
    subscription Activity($filter: RunFilter) {
  runUpdated(filter: $filter) {
    totalErrorCount
  }
}
    `) as unknown as TypedDocumentString<ActivitySubscription, ActivitySubscriptionVariables>;
export const CallerAccessDocument = new TypedDocumentString(`
    query CallerAccess {
  access {
    kind
    can
    keyName
  }
}
    `) as unknown as TypedDocumentString<CallerAccessQuery, CallerAccessQueryVariables>;
export const ProjectsDocument = new TypedDocumentString(`
    query Projects {
  projects
}
    `) as unknown as TypedDocumentString<ProjectsQuery, ProjectsQueryVariables>;
export const DiffedRunDocument = new TypedDocumentString(`
    query DiffedRun($id: ID!) {
  run(id: $id) {
    ...RunRow
  }
}
    fragment Spent on Usage {
  totalTokens
  cost
  estimatedCost
}
fragment RunRow on Run {
  id
  title
  agentNames
  status
  errorCount
  totalErrorCount
  eventCount
  startedAt
  durationMs
  labels
  totalUsage {
    ...Spent
  }
  totalUnpriced
  scores {
    name
    value
  }
  parentRun {
    id
  }
}`) as unknown as TypedDocumentString<DiffedRunQuery, DiffedRunQueryVariables>;
export const DiffCandidatesDocument = new TypedDocumentString(`
    query DiffCandidates($filter: RunFilter) {
  runs(filter: $filter, first: 30) {
    nodes {
      ...RunRow
    }
  }
}
    fragment Spent on Usage {
  totalTokens
  cost
  estimatedCost
}
fragment RunRow on Run {
  id
  title
  agentNames
  status
  errorCount
  totalErrorCount
  eventCount
  startedAt
  durationMs
  labels
  totalUsage {
    ...Spent
  }
  totalUnpriced
  scores {
    name
    value
  }
  parentRun {
    id
  }
}`) as unknown as TypedDocumentString<DiffCandidatesQuery, DiffCandidatesQueryVariables>;
export const EventsBeforeDocument = new TypedDocumentString(`
    query EventsBefore($filter: EventFilter, $before: Cursor, $last: Int!) {
  events(filter: $filter, before: $before, last: $last) {
    headCursor
    pageInfo {
      hasPreviousPage
    }
    nodes {
      ...EventRow
    }
  }
}
    fragment EventRow on Event {
  id
  cursor
  type
  timestamp
  agentName
  runId
  summary
  isFailure
}`) as unknown as TypedDocumentString<EventsBeforeQuery, EventsBeforeQueryVariables>;
export const EventsAfterDocument = new TypedDocumentString(`
    query EventsAfter($filter: EventFilter, $after: Cursor) {
  events(filter: $filter, after: $after, first: 1) {
    nodes {
      ...EventRow
    }
  }
}
    fragment EventRow on Event {
  id
  cursor
  type
  timestamp
  agentName
  runId
  summary
  isFailure
}`) as unknown as TypedDocumentString<EventsAfterQuery, EventsAfterQueryVariables>;
export const EventCursorDocument = new TypedDocumentString(`
    query EventCursor($id: ID!) {
  event(id: $id) {
    cursor
  }
}
    `) as unknown as TypedDocumentString<EventCursorQuery, EventCursorQueryVariables>;
export const EventsDocument = new TypedDocumentString(`
    subscription Events($filter: EventFilter, $after: Cursor) {
  events(filter: $filter, after: $after, from: BEGINNING) {
    ...EventRow
  }
}
    fragment EventRow on Event {
  id
  cursor
  type
  timestamp
  agentName
  runId
  summary
  isFailure
}`) as unknown as TypedDocumentString<EventsSubscription, EventsSubscriptionVariables>;
export const EventTypesDocument = new TypedDocumentString(`
    query EventTypes {
  eventTypes {
    type
  }
}
    `) as unknown as TypedDocumentString<EventTypesQuery, EventTypesQueryVariables>;
export const LiveTailDocument = new TypedDocumentString(`
    subscription LiveTail($filter: EventFilter) {
  events(filter: $filter) {
    cursor
    type
    agentName
    runId
    details
  }
}
    `) as unknown as TypedDocumentString<LiveTailSubscription, LiveTailSubscriptionVariables>;
export const EventDocument = new TypedDocumentString(`
    query Event($id: ID!) {
  event(id: $id) {
    type
    isFailure
    timestamp
    agentName
    runId
    threadId
    details
    metadata
    span {
      id
    }
    chain {
      complete
      length
      root: events(first: 1) {
        timestamp
      }
      events(last: 50) {
        id
        type
        timestamp
        agentName
      }
    }
  }
}
    `) as unknown as TypedDocumentString<EventQuery, EventQueryVariables>;
export const SpanEventsDocument = new TypedDocumentString(`
    query SpanEvents($id: ID!) {
  span(id: $id) {
    start {
      id
      details
      metadata
    }
    end {
      id
      details
      metadata
    }
  }
}
    `) as unknown as TypedDocumentString<SpanEventsQuery, SpanEventsQueryVariables>;
export const SpanDocument = new TypedDocumentString(`
    query Span($id: ID!) {
  span(id: $id) {
    kind
    name
    status
    durationMs
    error
    input {
      role
      text
    }
    output {
      role
      text
    }
    arguments
    result
  }
}
    `) as unknown as TypedDocumentString<SpanQuery, SpanQueryVariables>;
export const RunsDocument = new TypedDocumentString(`
    query Runs($filter: RunFilter, $orderBy: Ranking!, $after: Cursor) {
  runs(filter: $filter, orderBy: $orderBy, after: $after, first: 100) {
    headCursor
    pageInfo {
      endCursor
      hasNextPage
    }
    nodes {
      ...RunRow
    }
  }
}
    fragment Spent on Usage {
  totalTokens
  cost
  estimatedCost
}
fragment RunRow on Run {
  id
  title
  agentNames
  status
  errorCount
  totalErrorCount
  eventCount
  startedAt
  durationMs
  labels
  totalUsage {
    ...Spent
  }
  totalUnpriced
  scores {
    name
    value
  }
  parentRun {
    id
  }
}`) as unknown as TypedDocumentString<RunsQuery, RunsQueryVariables>;
export const RunChangesDocument = new TypedDocumentString(`
    subscription RunChanges($filter: RunFilter!, $after: Cursor) {
  runUpdated(filter: $filter, after: $after) {
    ...RunRow
    matches(filter: $filter)
  }
}
    fragment Spent on Usage {
  totalTokens
  cost
  estimatedCost
}
fragment RunRow on Run {
  id
  title
  agentNames
  status
  errorCount
  totalErrorCount
  eventCount
  startedAt
  durationMs
  labels
  totalUsage {
    ...Spent
  }
  totalUnpriced
  scores {
    name
    value
  }
  parentRun {
    id
  }
}`) as unknown as TypedDocumentString<RunChangesSubscription, RunChangesSubscriptionVariables>;
export const CallsDocument = new TypedDocumentString(`
    query Calls($filter: SpanFilter, $orderBy: Ranking!, $after: Cursor) {
  spans(filter: $filter, orderBy: $orderBy, after: $after, first: 100) {
    pageInfo {
      endCursor
      hasNextPage
    }
    nodes {
      id
      name
      status
      startedAt
      durationMs
      usage {
        ...Spent
      }
      run {
        id
        title
      }
    }
  }
}
    fragment Spent on Usage {
  totalTokens
  cost
  estimatedCost
}`) as unknown as TypedDocumentString<CallsQuery, CallsQueryVariables>;
export const FailuresDocument = new TypedDocumentString(`
    query Failures($filter: EventFilter, $runs: RunFilter, $patterns: Int!, $after: Cursor) {
  errorPatterns(filter: $filter, runs: $runs, first: $patterns) {
    pattern
    events(first: 100, after: $after) {
      pageInfo {
        endCursor
        hasNextPage
      }
      nodes {
        id
        timestamp
        summary
        span {
          id
        }
        run {
          id
          title
        }
      }
    }
  }
}
    `) as unknown as TypedDocumentString<FailuresQuery, FailuresQueryVariables>;
export const FilterChoicesDocument = new TypedDocumentString(`
    query FilterChoices {
  headCursor
  labelKeys
  scoreNames
  agents {
    name
  }
}
    `) as unknown as TypedDocumentString<FilterChoicesQuery, FilterChoicesQueryVariables>;
export const NewChoicesDocument = new TypedDocumentString(`
    subscription NewChoices($after: Cursor) {
  runUpdated(after: $after) {
    agentNames
    labels
    scores {
      name
    }
  }
}
    `) as unknown as TypedDocumentString<NewChoicesSubscription, NewChoicesSubscriptionVariables>;
export const LabelValuesDocument = new TypedDocumentString(`
    query LabelValues($key: String!, $prefix: String) {
  labelValues(key: $key, prefix: $prefix, first: 50) {
    value
  }
}
    `) as unknown as TypedDocumentString<LabelValuesQuery, LabelValuesQueryVariables>;
export const ExtentDocument = new TypedDocumentString(`
    query Extent($since: DateTime, $until: DateTime) {
  labelKeys
  first: events(
    filter: {since: $since, until: $until}
    orderBy: TIMESTAMP
    first: 1
  ) {
    nodes {
      timestamp
    }
  }
  last: runs(first: 1) {
    nodes {
      startedAt
    }
  }
}
    `) as unknown as TypedDocumentString<ExtentQuery, ExtentQueryVariables>;
export const OverviewDocument = new TypedDocumentString(`
    query Overview($filter: RunFilter, $bucketStarts: [DateTime!], $abandoned: SpanFilter) {
  runStats(filter: $filter) {
    ...RunFigures
  }
  buckets: runStatsBy(filter: $filter, bucketStarts: $bucketStarts) {
    bucketStart
    stats {
      ...RunFigures
    }
  }
  abandonedAgents: spanStats(filter: $abandoned) {
    count
  }
}
    fragment Spent on Usage {
  totalTokens
  cost
  estimatedCost
}
fragment RunFigures on RunStats {
  count
  succeeded
  failed
  abandoned
  cancelled
  paused
  running
  unpriced
  durationMs {
    p50
    p95
  }
  usage {
    ...Spent
  }
  scores {
    name
    count
    mean
  }
}`) as unknown as TypedDocumentString<OverviewQuery, OverviewQueryVariables>;
export const ErrorPatternsDocument = new TypedDocumentString(`
    query ErrorPatterns($since: DateTime, $until: DateTime, $runs: RunFilter, $first: Int!) {
  errorPatterns(
    filter: {since: $since, until: $until}
    runs: $runs
    first: $first
  ) {
    pattern
    count
    lastSeenAt
    agentNames
    toolNames
  }
}
    `) as unknown as TypedDocumentString<ErrorPatternsQuery, ErrorPatternsQueryVariables>;
export const ByNameDocument = new TypedDocumentString(`
    query ByName($filter: SpanFilter, $orderBy: GroupOrder, $first: Int!) {
  spanStatsBy(filter: $filter, groupBy: [NAME], orderBy: $orderBy, first: $first) {
    ...CallGroup
  }
}
    fragment Spent on Usage {
  totalTokens
  cost
  estimatedCost
}
fragment CallGroup on SpanGroup {
  name
  stats {
    count
    failed
    abandoned
    unpriced
    durationMs {
      p50
      p95
    }
    usage {
      ...Spent
    }
  }
}`) as unknown as TypedDocumentString<ByNameQuery, ByNameQueryVariables>;
export const ByLabelDocument = new TypedDocumentString(`
    query ByLabel($filter: RunFilter, $key: String!, $orderBy: GroupOrder, $first: Int!) {
  runStatsBy(filter: $filter, labels: [$key], orderBy: $orderBy, first: $first) {
    labels
    stats {
      ...RunFigures
    }
  }
}
    fragment Spent on Usage {
  totalTokens
  cost
  estimatedCost
}
fragment RunFigures on RunStats {
  count
  succeeded
  failed
  abandoned
  cancelled
  paused
  running
  unpriced
  durationMs {
    p50
    p95
  }
  usage {
    ...Spent
  }
  scores {
    name
    count
    mean
  }
}`) as unknown as TypedDocumentString<ByLabelQuery, ByLabelQueryVariables>;
export const ComparedValuesDocument = new TypedDocumentString(`
    query ComparedValues($filter: RunFilter, $key: String!) {
  common: runStatsBy(filter: $filter, labels: [$key], first: 200) {
    labels
  }
  latest: runs(filter: $filter, first: 100) {
    nodes {
      labels
    }
  }
}
    `) as unknown as TypedDocumentString<ComparedValuesQuery, ComparedValuesQueryVariables>;
export const ComparedSideDocument = new TypedDocumentString(`
    query ComparedSide($all: RunFilter, $priced: RunFilter) {
  all: runStats(filter: $all) {
    ...RunFigures
  }
  priced: runStats(filter: $priced) {
    count
    usage {
      ...Spent
    }
  }
}
    fragment Spent on Usage {
  totalTokens
  cost
  estimatedCost
}
fragment RunFigures on RunStats {
  count
  succeeded
  failed
  abandoned
  cancelled
  paused
  running
  unpriced
  durationMs {
    p50
    p95
  }
  usage {
    ...Spent
  }
  scores {
    name
    count
    mean
  }
}`) as unknown as TypedDocumentString<ComparedSideQuery, ComparedSideQueryVariables>;
export const RunNotesDocument = new TypedDocumentString(`
    query RunNotes($id: ID!, $spans: Int!) {
  run(id: $id) {
    totalErrorCount
    unreadLibraries
    stops: events(filter: {types: ["cancel_request"]}, first: 1) {
      nodes {
        payload {
          ... on CancelRequestEvent {
            reason
          }
        }
      }
    }
    parentSpan {
      id
      name
    }
    parentRun {
      id
      title
    }
    previousRun {
      id
      title
    }
  }
  failed: spans(filter: {rootRunId: $id, status: [FAILED]}, first: $spans) {
    nodes {
      id
      error
    }
  }
  calls: spans(filter: {rootRunId: $id, kind: [MODEL]}, first: $spans) {
    nodes {
      id
      firstTokenMs
      omissions
    }
  }
}
    `) as unknown as TypedDocumentString<RunNotesQuery, RunNotesQueryVariables>;
export const ScoreRunDocument = new TypedDocumentString(`
    mutation ScoreRun($runId: ID!, $name: String!, $value: Float!, $comment: String) {
  scoreRun(runId: $runId, name: $name, value: $value, comment: $comment) {
    name
  }
}
    `) as unknown as TypedDocumentString<ScoreRunMutation, ScoreRunMutationVariables>;
export const EraseRunDocument = new TypedDocumentString(`
    mutation EraseRun($id: ID!) {
  eraseRuns(filter: {id: $id}) {
    runs
  }
}
    `) as unknown as TypedDocumentString<EraseRunMutation, EraseRunMutationVariables>;
export const WaterfallDocument = new TypedDocumentString(`
    query Waterfall($id: ID!) {
  run(id: $id) {
    title
    status
    durationMs
    totalUsage {
      totalTokens
      cost
    }
    childRuns {
      id
    }
    spans(first: 1000) {
      nodes {
        depth
        kind
        name
        status
        durationMs
        error
      }
    }
  }
}
    `) as unknown as TypedDocumentString<WaterfallQuery, WaterfallQueryVariables>;
export const EventsToSearchDocument = new TypedDocumentString(`
    query EventsToSearch($id: ID!, $filter: EventFilter!, $after: Cursor) {
  run(id: $id) {
    events(filter: $filter, after: $after, first: 1000) {
      pageInfo {
        endCursor
        hasNextPage
      }
      nodes {
        ...PlacedEvent
        payload {
          ... on TextDeltaEvent {
            content
          }
          ... on ReasoningDeltaEvent {
            content
          }
        }
      }
    }
  }
}
    fragment EventRow on Event {
  id
  cursor
  type
  timestamp
  agentName
  runId
  summary
  isFailure
}
fragment PlacedEvent on Event {
  ...EventRow
  span {
    id
    kind
    name
    end {
      id
    }
  }
}`) as unknown as TypedDocumentString<EventsToSearchQuery, EventsToSearchQueryVariables>;
export const ThreadsDocument = new TypedDocumentString(`
    query Threads($filter: RunFilter, $after: Cursor) {
  threads(filter: $filter, after: $after, first: 50) {
    pageInfo {
      endCursor
      hasNextPage
    }
    nodes {
      ...ThreadRow
    }
  }
}
    fragment Spent on Usage {
  totalTokens
  cost
  estimatedCost
}
fragment ThreadRow on Thread {
  id
  title
  labels
  lastActivityAt
  runCount
  errorCount
  usage {
    ...Spent
  }
  unpriced
}`) as unknown as TypedDocumentString<ThreadsQuery, ThreadsQueryVariables>;
export const ThreadDocument = new TypedDocumentString(`
    query Thread($id: ID!) {
  thread(id: $id) {
    ...ThreadRow
    startedAt
  }
}
    fragment Spent on Usage {
  totalTokens
  cost
  estimatedCost
}
fragment ThreadRow on Thread {
  id
  title
  labels
  lastActivityAt
  runCount
  errorCount
  usage {
    ...Spent
  }
  unpriced
}`) as unknown as TypedDocumentString<ThreadQuery, ThreadQueryVariables>;
export const TurnErrorsDocument = new TypedDocumentString(`
    query TurnErrors($id: ID!, $before: Cursor) {
  thread(id: $id) {
    runs(last: 1000, before: $before) {
      pageInfo {
        startCursor
        hasPreviousPage
      }
      nodes {
        id
        totalErrorCount
      }
    }
  }
}
    `) as unknown as TypedDocumentString<TurnErrorsQuery, TurnErrorsQueryVariables>;
export const CalledRunDocument = new TypedDocumentString(`
    query CalledRun($id: ID!) {
  run(id: $id) {
    ...CalledRun
  }
}
    fragment CalledRun on Run {
  id
  parentRun {
    id
    threadId
  }
}`) as unknown as TypedDocumentString<CalledRunQuery, CalledRunQueryVariables>;
export const RunsOfThreadDocument = new TypedDocumentString(`
    query RunsOfThread($filter: RunFilter!, $after: Cursor) {
  runs(filter: $filter, after: $after, first: 1000) {
    pageInfo {
      endCursor
      hasNextPage
    }
    nodes {
      ...CalledRun
    }
  }
}
    fragment CalledRun on Run {
  id
  parentRun {
    id
    threadId
  }
}`) as unknown as TypedDocumentString<RunsOfThreadQuery, RunsOfThreadQueryVariables>;
export const ConversationDocument = new TypedDocumentString(`
    query Conversation($id: ID!) {
  thread(id: $id) {
    title
    labels
    errorCount
    runs(last: 100) {
      nodes {
        id
        status
        request
        answer
        totalErrorCount
      }
    }
  }
}
    `) as unknown as TypedDocumentString<ConversationQuery, ConversationQueryVariables>;