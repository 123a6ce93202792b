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
  /** A substring of any value in the details, in any case. */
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

/** Fields combine with AND; an empty string or list does not filter. */
export type RunFilter = {
  /** With this among its agents. */
  agentName?: string | null | undefined;
  /** With or without failures inside it, whatever its status. */
  hasErrors?: boolean | null | undefined;
  /** Only this run. */
  id?: string | number | null | undefined;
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
  /** With this in any of its events' details, or in its streamed text joined, in any case. */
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

export type EventRowFragment = { id: string, cursor: string, type: string, timestamp: string, agentName: string | null };

export type LatestEventsQueryVariables = Exact<{
  filter?: EventFilter | null | undefined;
}>;


export type LatestEventsQuery = { events: { headCursor: string, nodes: Array<{ id: string, cursor: string, type: string, timestamp: string, agentName: string | null }> } };

export type EventsSubscriptionVariables = Exact<{
  filter?: EventFilter | null | undefined;
  after?: string | null | undefined;
}>;


export type EventsSubscription = { events: { id: string, cursor: string, type: string, timestamp: string, agentName: string | null } };

export type EventDetailsQueryVariables = Exact<{
  id: string | number;
}>;


export type EventDetailsQuery = { event: { details: unknown } | null };

export type EventTypesQueryVariables = Exact<{ [key: string]: never; }>;


export type EventTypesQuery = { eventTypes: Array<{ type: string }> };

export type LiveTailSubscriptionVariables = Exact<{
  filter?: EventFilter | null | undefined;
}>;


export type LiveTailSubscription = { events: { cursor: string, type: string, agentName: string | null, runId: string | null, details: unknown } };

export type EventQueryVariables = Exact<{
  id: string | number;
}>;


export type EventQuery = { event: { type: string, timestamp: string, agentName: string | null, runId: string | null, threadId: string | null, details: unknown, metadata: unknown, span: { id: string } | null, chain: { complete: boolean, length: number, root: Array<{ timestamp: string }>, events: Array<{ id: string, type: string, timestamp: string, agentName: string | null }> } } | null };

export type SpanOutcomeQueryVariables = Exact<{
  id: string | number;
}>;


export type SpanOutcomeQuery = { headCursor: string, span: { agentName: string | null, text: string | null, error: string | null, usage: { inputTokens: number | null, outputTokens: number | null } } | null };

export type RunGrowthSubscriptionVariables = Exact<{
  id: string | number;
  after?: string | null | undefined;
}>;


export type RunGrowthSubscription = { runUpdated: { eventCount: number } };

export type SpanQueryVariables = Exact<{
  id: string | number;
}>;


export type SpanQuery = { span: { kind: SpanKind, name: string, status: Status, durationMs: number | null, text: string | null, error: string | null, events: { nodes: Array<{ type: string, timestamp: string, details: unknown }> } } | null };

export type OverviewQueryVariables = Exact<{
  since?: string | null | undefined;
}>;


export type OverviewQuery = { headCursor: string, agents: { succeeded: number, failed: number, successRate: number | null }, tools: { succeeded: number, failed: number, successRate: number | null }, all: { unpriced: number, usage: { inputTokens: number | null, outputTokens: number | null, totalTokens: number | null, cost: number | null } }, byAgent: Array<{ name: string | null, stats: { count: number, successRate: number | null, durationMs: { p50: number } | null } }>, byTool: Array<{ name: string | null, stats: { count: number, failed: number, durationMs: { p50: number, p95: number } | null } }>, errorPatterns: Array<{ pattern: string, count: number, lastSeenAt: string, agentNames: Array<string>, toolNames: Array<string>, events: { nodes: Array<{ id: string, runId: string | null, span: { id: string } | null }> } }> };

export type ActivitySubscriptionVariables = Exact<{
  after?: string | null | undefined;
}>;


export type ActivitySubscription = { runUpdated: { id: string } };

export type RunRowFragment = { id: string, title: string | null, agentNames: Array<string>, status: Status, errorCount: number, eventCount: number, startedAt: string, durationMs: number | null, parentRun: { id: string } | null };

export type RunsQueryVariables = Exact<{
  filter?: RunFilter | null | undefined;
  after?: string | null | undefined;
}>;


export type RunsQuery = { runs: { headCursor: string, pageInfo: { endCursor: string | null, hasNextPage: boolean }, nodes: Array<{ id: string, title: string | null, agentNames: Array<string>, status: Status, errorCount: number, eventCount: number, startedAt: string, durationMs: number | null, parentRun: { id: string } | null }> } };

export type RunChangesSubscriptionVariables = Exact<{
  filter?: RunFilter | null | undefined;
  after?: string | null | undefined;
}>;


export type RunChangesSubscription = { runUpdated: { id: string, title: string | null, agentNames: Array<string>, status: Status, errorCount: number, eventCount: number, startedAt: string, durationMs: number | null, parentRun: { id: string } | null } };

export type RunRowQueryVariables = Exact<{
  id: string | number;
}>;


export type RunRowQuery = { run: { id: string, title: string | null, agentNames: Array<string>, status: Status, errorCount: number, eventCount: number, startedAt: string, durationMs: number | null, parentRun: { id: string } | null } | null };

export type MatchesQueryVariables = Exact<{
  text: string;
  before?: string | null | undefined;
}>;


export type MatchesQuery = { events: { headCursor: string, pageInfo: { startCursor: string | null, hasPreviousPage: boolean }, nodes: Array<{ runId: string | null }> } };

export type NewMatchesSubscriptionVariables = Exact<{
  text: string;
  after?: string | null | undefined;
}>;


export type NewMatchesSubscription = { events: { cursor: string, runId: string | null } };

export type AgentsQueryVariables = Exact<{ [key: string]: never; }>;


export type AgentsQuery = { agents: Array<{ name: string }> };

export type WaterfallQueryVariables = Exact<{
  id: string | number;
}>;


export type WaterfallQuery = { run: { title: string | null, status: Status, durationMs: number | null, totalUsage: { totalTokens: number | null, cost: number | null }, childRuns: Array<{ id: string }>, spans: { nodes: Array<{ depth: number, kind: SpanKind, name: string, status: Status, durationMs: number | null, error: string | null }> } } | null };

export type SpanErrorQueryVariables = Exact<{
  id: string | number;
}>;


export type SpanErrorQuery = { span: { error: string | null } | null };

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
export const EventRowFragmentDoc = new TypedDocumentString(`
    fragment EventRow on Event {
  id
  cursor
  type
  timestamp
  agentName
}
    `, {"fragmentName":"EventRow"}) as unknown as TypedDocumentString<EventRowFragment, unknown>;
export const RunRowFragmentDoc = new TypedDocumentString(`
    fragment RunRow on Run {
  id
  title
  agentNames
  status
  errorCount
  eventCount
  startedAt
  durationMs
  parentRun {
    id
  }
}
    `, {"fragmentName":"RunRow"}) as unknown as TypedDocumentString<RunRowFragment, unknown>;
export const LatestEventsDocument = new TypedDocumentString(`
    query LatestEvents($filter: EventFilter) {
  events(filter: $filter, last: 200) {
    headCursor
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
}`) as unknown as TypedDocumentString<LatestEventsQuery, LatestEventsQueryVariables>;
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
}`) as unknown as TypedDocumentString<EventsSubscription, EventsSubscriptionVariables>;
export const EventDetailsDocument = new TypedDocumentString(`
    query EventDetails($id: ID!) {
  event(id: $id) {
    details
  }
}
    `) as unknown as TypedDocumentString<EventDetailsQuery, EventDetailsQueryVariables>;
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
export const SpanOutcomeDocument = new TypedDocumentString(`
    query SpanOutcome($id: ID!) {
  headCursor
  span(id: $id) {
    agentName
    text
    error
    usage {
      inputTokens
      outputTokens
    }
  }
}
    `) as unknown as TypedDocumentString<SpanOutcomeQuery, SpanOutcomeQueryVariables>;
export const RunGrowthDocument = new TypedDocumentString(`
    subscription RunGrowth($id: ID!, $after: Cursor) {
  runUpdated(filter: {id: $id}, after: $after) {
    eventCount
  }
}
    `) as unknown as TypedDocumentString<RunGrowthSubscription, RunGrowthSubscriptionVariables>;
export const SpanDocument = new TypedDocumentString(`
    query Span($id: ID!) {
  span(id: $id) {
    kind
    name
    status
    durationMs
    text
    error
    events {
      nodes {
        type
        timestamp
        details
      }
    }
  }
}
    `) as unknown as TypedDocumentString<SpanQuery, SpanQueryVariables>;
export const OverviewDocument = new TypedDocumentString(`
    query Overview($since: DateTime) {
  headCursor
  agents: spanStats(filter: {kind: [AGENT], since: $since}) {
    succeeded
    failed
    successRate
  }
  tools: spanStats(filter: {kind: [TOOL], since: $since}) {
    succeeded
    failed
    successRate
  }
  all: spanStats(filter: {since: $since}) {
    unpriced
    usage {
      inputTokens
      outputTokens
      totalTokens
      cost
    }
  }
  byAgent: spanStatsBy(filter: {kind: [AGENT], since: $since}, groupBy: [NAME]) {
    name
    stats {
      count
      successRate
      durationMs {
        p50
      }
    }
  }
  byTool: spanStatsBy(filter: {kind: [TOOL], since: $since}, groupBy: [NAME]) {
    name
    stats {
      count
      failed
      durationMs {
        p50
        p95
      }
    }
  }
  errorPatterns(filter: {since: $since}, first: 10) {
    pattern
    count
    lastSeenAt
    agentNames
    toolNames
    events(first: 1) {
      nodes {
        id
        runId
        span {
          id
        }
      }
    }
  }
}
    `) as unknown as TypedDocumentString<OverviewQuery, OverviewQueryVariables>;
export const ActivityDocument = new TypedDocumentString(`
    subscription Activity($after: Cursor) {
  runUpdated(after: $after) {
    id
  }
}
    `) as unknown as TypedDocumentString<ActivitySubscription, ActivitySubscriptionVariables>;
export const RunsDocument = new TypedDocumentString(`
    query Runs($filter: RunFilter, $after: Cursor) {
  runs(filter: $filter, after: $after, first: 100) {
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
    fragment RunRow on Run {
  id
  title
  agentNames
  status
  errorCount
  eventCount
  startedAt
  durationMs
  parentRun {
    id
  }
}`) as unknown as TypedDocumentString<RunsQuery, RunsQueryVariables>;
export const RunChangesDocument = new TypedDocumentString(`
    subscription RunChanges($filter: RunFilter, $after: Cursor) {
  runUpdated(filter: $filter, after: $after) {
    ...RunRow
  }
}
    fragment RunRow on Run {
  id
  title
  agentNames
  status
  errorCount
  eventCount
  startedAt
  durationMs
  parentRun {
    id
  }
}`) as unknown as TypedDocumentString<RunChangesSubscription, RunChangesSubscriptionVariables>;
export const RunRowDocument = new TypedDocumentString(`
    query RunRow($id: ID!) {
  run(id: $id) {
    ...RunRow
  }
}
    fragment RunRow on Run {
  id
  title
  agentNames
  status
  errorCount
  eventCount
  startedAt
  durationMs
  parentRun {
    id
  }
}`) as unknown as TypedDocumentString<RunRowQuery, RunRowQueryVariables>;
export const MatchesDocument = new TypedDocumentString(`
    query Matches($text: String!, $before: Cursor) {
  events(filter: {text: $text}, before: $before, last: 200) {
    headCursor
    pageInfo {
      startCursor
      hasPreviousPage
    }
    nodes {
      runId
    }
  }
}
    `) as unknown as TypedDocumentString<MatchesQuery, MatchesQueryVariables>;
export const NewMatchesDocument = new TypedDocumentString(`
    subscription NewMatches($text: String!, $after: Cursor) {
  events(filter: {text: $text}, after: $after) {
    cursor
    runId
  }
}
    `) as unknown as TypedDocumentString<NewMatchesSubscription, NewMatchesSubscriptionVariables>;
export const AgentsDocument = new TypedDocumentString(`
    query Agents {
  agents {
    name
  }
}
    `) as unknown as TypedDocumentString<AgentsQuery, AgentsQueryVariables>;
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
export const SpanErrorDocument = new TypedDocumentString(`
    query SpanError($id: ID!) {
  span(id: $id) {
    error
  }
}
    `) as unknown as TypedDocumentString<SpanErrorQuery, SpanErrorQueryVariables>;