/* eslint-disable */
/** Internal type. DO NOT USE DIRECTLY. */
type Exact<T extends { [key: string]: unknown }> = { [K in keyof T]: T[K] };
/** Internal type. DO NOT USE DIRECTLY. */
export type Incremental<T> = T | { [P in keyof T]?: P extends ' $fragmentName' | '__typename' ? T[P] : never };
import type { DocumentTypeDecoration } from '@graphql-typed-document-node/core';
/** A delivery that could not be handled. It comes again after a pause. */
export type DeliveryFailure = {
  /** Set it aside once it has failed this often. Default: never. */
  attempts?: number | null | undefined;
  /** Its id. */
  delivery: string | number;
  /** It is stored where erasing does not reach, so it must not quote the event. */
  reason: string;
  /** Pause for at least this long, up to ten minutes. */
  retryAfterMs?: number | null | undefined;
};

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

/** Where a subscription without a cursor, or a new consumer, begins. */
export type StartAt =
  /** With the oldest event stored. */
  | 'BEGINNING'
  /** With the next event stored. */
  | 'NOW';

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

/** Why a turn may not begin. */
export type TurnRefusal =
  /** `resume` was asked for, but the turn of `after` does not wait. */
  | 'NOT_PAUSED'
  /** The last turn is still running. */
  | 'RUNNING'
  /** There has been another turn since `after`. */
  | 'STALE';

export type TakeDeliveriesMutationVariables = Exact<{
  consumer: string;
  holder: string | number;
  filter?: EventFilter | null | undefined;
  from: StartAt;
}>;


export type TakeDeliveriesMutation = { takeDeliveries: { lease: string | null, leaseMs: number, waitMs: number | null, deliveries: Array<{ id: string, missed: boolean, event: { id: string, type: string, timestamp: string, agentName: string | null, runId: string | null, threadId: string | null, parentEventId: string | null, details: unknown, metadata: unknown } | null }> } };

export type ReportDeliveriesMutationVariables = Exact<{
  consumer: string;
  lease: string | number;
  handled?: string | number | null | undefined;
  failure?: DeliveryFailure | null | undefined;
  release: boolean;
}>;


export type ReportDeliveriesMutation = { reportDeliveries: boolean };

export type ConsumerWakeSubscriptionVariables = Exact<{
  filter?: EventFilter | null | undefined;
}>;


export type ConsumerWakeSubscription = { events: { id: string } };

export type HeadCursorQueryVariables = Exact<{ [key: string]: never; }>;


export type HeadCursorQuery = { headCursor: string };

export type PublishBatchMutationVariables = Exact<{
  events: Array<EventInput> | EventInput;
}>;


export type PublishBatchMutation = { publishBatch: { results: Array<{ code: string | null, reason: string | null }> } };

export type CancelRunMutationVariables = Exact<{
  id: string | number;
  reason?: string | null | undefined;
}>;


export type CancelRunMutation = { cancelRun: { id: string, status: Status } };

export type AnswerApprovalMutationVariables = Exact<{
  runId: string | number;
  approvalId: string | number;
  granted: boolean;
  comment?: string | null | undefined;
}>;


export type AnswerApprovalMutation = { answerApproval: { id: string, granted: boolean | null, comment: string | null } };

export type SteerRunMutationVariables = Exact<{
  id: string | number;
  text: string;
  messageId?: string | number | null | undefined;
}>;


export type SteerRunMutation = { steerRun: { id: string, status: Status } };

export type ChatQueryVariables = Exact<{
  threadId: string | number;
  after?: string | null | undefined;
}>;


export type ChatQuery = { headCursor: string, chat: { cursor: string, hasMore: boolean, events: Array<{ id: string, type: string, runId: string | null, parentEventId: string | null, details: unknown, metadata: unknown }> } };

export type ChatEventsSubscriptionVariables = Exact<{
  threadId: string | number;
  after: string;
}>;


export type ChatEventsSubscription = { events: { id: string, type: string, runId: string | null, parentEventId: string | null, details: unknown, metadata: unknown } };

export type ErasuresAfterSubscriptionVariables = Exact<{
  after: string;
}>;


export type ErasuresAfterSubscription = { runErased: string };

export type ClaimTurnMutationVariables = Exact<{
  threadId: string | number;
  id: string | number;
  user?: string | null | undefined;
  after?: string | number | null | undefined;
  resume?: boolean | null | undefined;
  bytes?: number | null | undefined;
}>;


export type ClaimTurnMutation = { claimTurn: { refusal: TurnRefusal | null, resumeRunId: string | null } };

export type ConversationsQueryVariables = Exact<{
  first: number;
}>;


export type ConversationsQuery = { headCursor: string, threads: { pageInfo: { hasNextPage: boolean }, nodes: Array<{ id: string, title: string | null, startedAt: string, lastActivityAt: string }> } };

export type TurnChangesSubscriptionVariables = Exact<{
  after: string;
}>;


export type TurnChangesSubscription = { events: { id: string } };

export type ChatTokenMutationVariables = Exact<{
  labels: Record<string, string>;
  canScore?: boolean | null | undefined;
  expiresInSeconds?: number | null | undefined;
}>;


export type ChatTokenMutation = { createToken: { token: string } };

export type RunHeadFragment = { id: string, threadId: string | null, title: string | null, agentNames: Array<string>, status: Status, cancelRequested: boolean, error: string | null, errorCount: number, eventCount: number, startedAt: string, durationMs: number | null, labels: Record<string, string>, totalUnpriced: number, totalUsage: { inputTokens: number | null, outputTokens: number | null, totalTokens: number | null, cost: number | null, estimatedCost: number | null }, scores: Array<{ name: string, value: number, comment: string | null }>, parentRun: { id: string, threadId: string | null } | null, childRuns: Array<{ id: string }> };

export type SpanRowFragment = { id: string, kind: SpanKind, name: string, agentName: string | null, status: Status, startedAt: string, durationMs: number | null, usage: { totalTokens: number | null, cost: number | null, estimatedCost: number | null }, parent: { id: string } | null, start: { cursor: string }, end: { id: string } | null, childRuns: Array<{ id: string }> };

export type ApprovalRowFragment = { id: string, toolName: string | null, callId: string | null, arguments: unknown, requestedAt: string, waiting: boolean, granted: boolean | null, comment: string | null };

export type RunReadingFragment = { answer: string | null, id: string, threadId: string | null, title: string | null, agentNames: Array<string>, status: Status, cancelRequested: boolean, error: string | null, errorCount: number, eventCount: number, startedAt: string, durationMs: number | null, labels: Record<string, string>, totalUnpriced: number, approvals: Array<{ id: string, toolName: string | null, callId: string | null, arguments: unknown, requestedAt: string, waiting: boolean, granted: boolean | null, comment: string | null }>, allSpans: { totalCount: number }, totalUsage: { inputTokens: number | null, outputTokens: number | null, totalTokens: number | null, cost: number | null, estimatedCost: number | null }, scores: Array<{ name: string, value: number, comment: string | null }>, parentRun: { id: string, threadId: string | null } | null, childRuns: Array<{ id: string }> };

export type RunRequestFragment = { request: string | null };

export type RunToolsFragment = { toolSpans: { totalCount: number, nodes: Array<{ id: string, kind: SpanKind, name: string, agentName: string | null, status: Status, startedAt: string, durationMs: number | null, usage: { totalTokens: number | null, cost: number | null, estimatedCost: number | null }, parent: { id: string } | null, start: { cursor: string }, end: { id: string } | null, childRuns: Array<{ id: string }> }> } };

export type TurnsQueryVariables = Exact<{
  id: string | number;
  last: number;
  before?: string | null | undefined;
}>;


export type TurnsQuery = { headCursor: string, thread: { runs: { pageInfo: { startCursor: string | null, hasPreviousPage: boolean }, nodes: Array<{ answer: string | null, request: string | null, id: string, threadId: string | null, title: string | null, agentNames: Array<string>, status: Status, cancelRequested: boolean, error: string | null, errorCount: number, eventCount: number, startedAt: string, durationMs: number | null, labels: Record<string, string>, totalUnpriced: number, approvals: Array<{ id: string, toolName: string | null, callId: string | null, arguments: unknown, requestedAt: string, waiting: boolean, granted: boolean | null, comment: string | null }>, allSpans: { totalCount: number }, toolSpans: { totalCount: number, nodes: Array<{ id: string, kind: SpanKind, name: string, agentName: string | null, status: Status, startedAt: string, durationMs: number | null, usage: { totalTokens: number | null, cost: number | null, estimatedCost: number | null }, parent: { id: string } | null, start: { cursor: string }, end: { id: string } | null, childRuns: Array<{ id: string }> }> }, totalUsage: { inputTokens: number | null, outputTokens: number | null, totalTokens: number | null, cost: number | null, estimatedCost: number | null }, scores: Array<{ name: string, value: number, comment: string | null }>, parentRun: { id: string, threadId: string | null } | null, childRuns: Array<{ id: string }> }> } } | null };

export type RunChangesSubscriptionVariables = Exact<{
  filter: RunFilter;
  after: string;
}>;


export type RunChangesSubscription = { runUpdated: { id: string, threadId: string | null, title: string | null, agentNames: Array<string>, status: Status, cancelRequested: boolean, error: string | null, errorCount: number, eventCount: number, startedAt: string, durationMs: number | null, labels: Record<string, string>, totalUnpriced: number, totalUsage: { inputTokens: number | null, outputTokens: number | null, totalTokens: number | null, cost: number | null, estimatedCost: number | null }, scores: Array<{ name: string, value: number, comment: string | null }>, parentRun: { id: string, threadId: string | null } | null, childRuns: Array<{ id: string }> } };

export type SpanChangesSubscriptionVariables = Exact<{
  runId: string | number;
}>;


export type SpanChangesSubscription = { spanUpdated: { mergedInto: string | null, id: string, kind: SpanKind, name: string, agentName: string | null, status: Status, startedAt: string, durationMs: number | null, usage: { totalTokens: number | null, cost: number | null, estimatedCost: number | null }, parent: { id: string } | null, start: { cursor: string }, end: { id: string } | null, childRuns: Array<{ id: string }> } };

export type DeltasSubscriptionVariables = Exact<{
  runId: string | number;
}>;


export type DeltasSubscription = { events: { cursor: string, timestamp: string, span: { id: string } | null, payload:
      | { content: string | null }
      | Record<PropertyKey, never>
     } };

export type ErasuresSubscriptionVariables = Exact<{ [key: string]: never; }>;


export type ErasuresSubscription = { runErased: string };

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
export const RunHeadFragmentDoc = new TypedDocumentString(`
    fragment RunHead on Run {
  id
  threadId
  title
  agentNames
  status
  cancelRequested
  error
  errorCount
  eventCount
  startedAt
  durationMs
  labels
  totalUsage {
    inputTokens
    outputTokens
    totalTokens
    cost
    estimatedCost
  }
  totalUnpriced
  scores {
    name
    value
    comment
  }
  parentRun {
    id
    threadId
  }
  childRuns {
    id
  }
}
    `, {"fragmentName":"RunHead"}) as unknown as TypedDocumentString<RunHeadFragment, unknown>;
export const ApprovalRowFragmentDoc = new TypedDocumentString(`
    fragment ApprovalRow on Approval {
  id
  toolName
  callId
  arguments
  requestedAt
  waiting
  granted
  comment
}
    `, {"fragmentName":"ApprovalRow"}) as unknown as TypedDocumentString<ApprovalRowFragment, unknown>;
export const RunReadingFragmentDoc = new TypedDocumentString(`
    fragment RunReading on Run {
  ...RunHead
  answer
  approvals {
    ...ApprovalRow
  }
  allSpans: spans(first: 1) {
    totalCount
  }
}
    fragment RunHead on Run {
  id
  threadId
  title
  agentNames
  status
  cancelRequested
  error
  errorCount
  eventCount
  startedAt
  durationMs
  labels
  totalUsage {
    inputTokens
    outputTokens
    totalTokens
    cost
    estimatedCost
  }
  totalUnpriced
  scores {
    name
    value
    comment
  }
  parentRun {
    id
    threadId
  }
  childRuns {
    id
  }
}
fragment ApprovalRow on Approval {
  id
  toolName
  callId
  arguments
  requestedAt
  waiting
  granted
  comment
}`, {"fragmentName":"RunReading"}) as unknown as TypedDocumentString<RunReadingFragment, unknown>;
export const RunRequestFragmentDoc = new TypedDocumentString(`
    fragment RunRequest on Run {
  request
}
    `, {"fragmentName":"RunRequest"}) as unknown as TypedDocumentString<RunRequestFragment, unknown>;
export const SpanRowFragmentDoc = new TypedDocumentString(`
    fragment SpanRow on Span {
  id
  kind
  name
  agentName
  status
  startedAt
  durationMs
  usage {
    totalTokens
    cost
    estimatedCost
  }
  parent {
    id
  }
  start {
    cursor
  }
  end {
    id
  }
  childRuns {
    id
  }
}
    `, {"fragmentName":"SpanRow"}) as unknown as TypedDocumentString<SpanRowFragment, unknown>;
export const RunToolsFragmentDoc = new TypedDocumentString(`
    fragment RunTools on Run {
  toolSpans: spans(filter: {kind: [TOOL]}, first: 100) {
    totalCount
    nodes {
      ...SpanRow
    }
  }
}
    fragment SpanRow on Span {
  id
  kind
  name
  agentName
  status
  startedAt
  durationMs
  usage {
    totalTokens
    cost
    estimatedCost
  }
  parent {
    id
  }
  start {
    cursor
  }
  end {
    id
  }
  childRuns {
    id
  }
}`, {"fragmentName":"RunTools"}) as unknown as TypedDocumentString<RunToolsFragment, unknown>;
export const TakeDeliveriesDocument = new TypedDocumentString(`
    mutation TakeDeliveries($consumer: String!, $holder: ID!, $filter: EventFilter, $from: StartAt!) {
  takeDeliveries(
    consumer: $consumer
    holder: $holder
    filter: $filter
    from: $from
  ) {
    lease
    leaseMs
    waitMs
    deliveries {
      id
      missed
      event {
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
    }
  }
}
    `) as unknown as TypedDocumentString<TakeDeliveriesMutation, TakeDeliveriesMutationVariables>;
export const ReportDeliveriesDocument = new TypedDocumentString(`
    mutation ReportDeliveries($consumer: String!, $lease: ID!, $handled: ID, $failure: DeliveryFailure, $release: Boolean!) {
  reportDeliveries(
    consumer: $consumer
    lease: $lease
    handled: $handled
    failure: $failure
    release: $release
  )
}
    `) as unknown as TypedDocumentString<ReportDeliveriesMutation, ReportDeliveriesMutationVariables>;
export const ConsumerWakeDocument = new TypedDocumentString(`
    subscription ConsumerWake($filter: EventFilter) {
  events(filter: $filter) {
    id
  }
}
    `) as unknown as TypedDocumentString<ConsumerWakeSubscription, ConsumerWakeSubscriptionVariables>;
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
export const CancelRunDocument = new TypedDocumentString(`
    mutation CancelRun($id: ID!, $reason: String) {
  cancelRun(id: $id, reason: $reason) {
    id
    status
  }
}
    `) as unknown as TypedDocumentString<CancelRunMutation, CancelRunMutationVariables>;
export const AnswerApprovalDocument = new TypedDocumentString(`
    mutation AnswerApproval($runId: ID!, $approvalId: ID!, $granted: Boolean!, $comment: String) {
  answerApproval(
    runId: $runId
    approvalId: $approvalId
    granted: $granted
    comment: $comment
  ) {
    id
    granted
    comment
  }
}
    `) as unknown as TypedDocumentString<AnswerApprovalMutation, AnswerApprovalMutationVariables>;
export const SteerRunDocument = new TypedDocumentString(`
    mutation SteerRun($id: ID!, $text: String!, $messageId: ID) {
  steerRun(id: $id, text: $text, messageId: $messageId) {
    id
    status
  }
}
    `) as unknown as TypedDocumentString<SteerRunMutation, SteerRunMutationVariables>;
export const ChatDocument = new TypedDocumentString(`
    query Chat($threadId: ID!, $after: Cursor) {
  headCursor
  chat(threadId: $threadId, after: $after) {
    cursor
    hasMore
    events {
      id
      type
      runId
      parentEventId
      details
      metadata
    }
  }
}
    `) as unknown as TypedDocumentString<ChatQuery, ChatQueryVariables>;
export const ChatEventsDocument = new TypedDocumentString(`
    subscription ChatEvents($threadId: ID!, $after: Cursor!) {
  events(
    filter: {threadId: $threadId, types: ["ui_turn", "ui_chunks", "ui_text", "run_start", "run_complete", "run_abandoned", "run_recovered", "run_cancelled", "run_score", "cancel_request", "approval_request", "approval_response", "steering_request", "steering"]}
    after: $after
  ) {
    id
    type
    runId
    parentEventId
    details
    metadata
  }
}
    `) as unknown as TypedDocumentString<ChatEventsSubscription, ChatEventsSubscriptionVariables>;
export const ErasuresAfterDocument = new TypedDocumentString(`
    subscription ErasuresAfter($after: Cursor!) {
  runErased(after: $after)
}
    `) as unknown as TypedDocumentString<ErasuresAfterSubscription, ErasuresAfterSubscriptionVariables>;
export const ClaimTurnDocument = new TypedDocumentString(`
    mutation ClaimTurn($threadId: ID!, $id: ID!, $user: String, $after: ID, $resume: Boolean, $bytes: SafeInt) {
  claimTurn(
    threadId: $threadId
    id: $id
    user: $user
    after: $after
    resume: $resume
    bytes: $bytes
  ) {
    refusal
    resumeRunId
  }
}
    `) as unknown as TypedDocumentString<ClaimTurnMutation, ClaimTurnMutationVariables>;
export const ConversationsDocument = new TypedDocumentString(`
    query Conversations($first: Int!) {
  headCursor
  threads(first: $first) {
    pageInfo {
      hasNextPage
    }
    nodes {
      id
      title
      startedAt
      lastActivityAt
    }
  }
}
    `) as unknown as TypedDocumentString<ConversationsQuery, ConversationsQueryVariables>;
export const TurnChangesDocument = new TypedDocumentString(`
    subscription TurnChanges($after: Cursor!) {
  events(filter: {types: ["run_start", "run_complete"]}, after: $after) {
    id
  }
}
    `) as unknown as TypedDocumentString<TurnChangesSubscription, TurnChangesSubscriptionVariables>;
export const ChatTokenDocument = new TypedDocumentString(`
    mutation ChatToken($labels: Labels!, $canScore: Boolean, $expiresInSeconds: Int) {
  createToken(
    scope: {labels: $labels}
    canControl: true
    canScore: $canScore
    expiresInSeconds: $expiresInSeconds
  ) {
    token
  }
}
    `) as unknown as TypedDocumentString<ChatTokenMutation, ChatTokenMutationVariables>;
export const TurnsDocument = new TypedDocumentString(`
    query Turns($id: ID!, $last: Int!, $before: Cursor) {
  headCursor
  thread(id: $id) {
    runs(last: $last, before: $before) {
      pageInfo {
        startCursor
        hasPreviousPage
      }
      nodes {
        ...RunReading
        ...RunRequest
        ...RunTools
      }
    }
  }
}
    fragment RunHead on Run {
  id
  threadId
  title
  agentNames
  status
  cancelRequested
  error
  errorCount
  eventCount
  startedAt
  durationMs
  labels
  totalUsage {
    inputTokens
    outputTokens
    totalTokens
    cost
    estimatedCost
  }
  totalUnpriced
  scores {
    name
    value
    comment
  }
  parentRun {
    id
    threadId
  }
  childRuns {
    id
  }
}
fragment SpanRow on Span {
  id
  kind
  name
  agentName
  status
  startedAt
  durationMs
  usage {
    totalTokens
    cost
    estimatedCost
  }
  parent {
    id
  }
  start {
    cursor
  }
  end {
    id
  }
  childRuns {
    id
  }
}
fragment ApprovalRow on Approval {
  id
  toolName
  callId
  arguments
  requestedAt
  waiting
  granted
  comment
}
fragment RunReading on Run {
  ...RunHead
  answer
  approvals {
    ...ApprovalRow
  }
  allSpans: spans(first: 1) {
    totalCount
  }
}
fragment RunRequest on Run {
  request
}
fragment RunTools on Run {
  toolSpans: spans(filter: {kind: [TOOL]}, first: 100) {
    totalCount
    nodes {
      ...SpanRow
    }
  }
}`) as unknown as TypedDocumentString<TurnsQuery, TurnsQueryVariables>;
export const RunChangesDocument = new TypedDocumentString(`
    subscription RunChanges($filter: RunFilter!, $after: Cursor!) {
  runUpdated(filter: $filter, after: $after) {
    ...RunHead
  }
}
    fragment RunHead on Run {
  id
  threadId
  title
  agentNames
  status
  cancelRequested
  error
  errorCount
  eventCount
  startedAt
  durationMs
  labels
  totalUsage {
    inputTokens
    outputTokens
    totalTokens
    cost
    estimatedCost
  }
  totalUnpriced
  scores {
    name
    value
    comment
  }
  parentRun {
    id
    threadId
  }
  childRuns {
    id
  }
}`) as unknown as TypedDocumentString<RunChangesSubscription, RunChangesSubscriptionVariables>;
export const SpanChangesDocument = new TypedDocumentString(`
    subscription SpanChanges($runId: ID!) {
  spanUpdated(runId: $runId) {
    ...SpanRow
    mergedInto
  }
}
    fragment SpanRow on Span {
  id
  kind
  name
  agentName
  status
  startedAt
  durationMs
  usage {
    totalTokens
    cost
    estimatedCost
  }
  parent {
    id
  }
  start {
    cursor
  }
  end {
    id
  }
  childRuns {
    id
  }
}`) as unknown as TypedDocumentString<SpanChangesSubscription, SpanChangesSubscriptionVariables>;
export const DeltasDocument = new TypedDocumentString(`
    subscription Deltas($runId: ID!) {
  events(
    filter: {runId: $runId, types: ["text_delta", "approval_request", "approval_response", "cancel_request"]}
    from: BEGINNING
  ) {
    cursor
    timestamp
    span {
      id
    }
    payload {
      ... on TextDeltaEvent {
        content
      }
    }
  }
}
    `) as unknown as TypedDocumentString<DeltasSubscription, DeltasSubscriptionVariables>;
export const ErasuresDocument = new TypedDocumentString(`
    subscription Erasures {
  runErased
}
    `) as unknown as TypedDocumentString<ErasuresSubscription, ErasuresSubscriptionVariables>;