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

export type NewestRunQueryVariables = Exact<{ [key: string]: never; }>;


export type NewestRunQuery = { runs: { nodes: Array<{ id: string }> } };

export type TracePageQueryVariables = Exact<{
  id: string | number;
  after?: string | null | undefined;
}>;


export type TracePageQuery = { run: { id: string, title: string | null, status: Status, error: string | null, durationMs: number | null, eventCount: number, totalUsage: { totalTokens: number | null, cost: number | null }, childRuns: Array<{ id: string }>, spans: { pageInfo: { hasNextPage: boolean, endCursor: string | null }, nodes: Array<{ id: string, kind: SpanKind, name: string, status: Status, error: string | null, depth: number, durationMs: number | null, usage: { totalTokens: number | null, cost: number | null }, childRuns: Array<{ id: string }> }> } } | null };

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
export const NewestRunDocument = new TypedDocumentString(`
    query NewestRun {
  runs(filter: {isRoot: true}, first: 1) {
    nodes {
      id
    }
  }
}
    `) as unknown as TypedDocumentString<NewestRunQuery, NewestRunQueryVariables>;
export const TracePageDocument = new TypedDocumentString(`
    query TracePage($id: ID!, $after: Cursor) {
  run(id: $id) {
    id
    title
    status
    error
    durationMs
    eventCount
    totalUsage {
      totalTokens
      cost
    }
    childRuns {
      id
    }
    spans(first: 500, after: $after) {
      pageInfo {
        hasNextPage
        endCursor
      }
      nodes {
        id
        kind
        name
        status
        error
        depth
        durationMs
        usage {
          totalTokens
          cost
        }
        childRuns {
          id
        }
      }
    }
  }
}
    `) as unknown as TypedDocumentString<TracePageQuery, TracePageQueryVariables>;