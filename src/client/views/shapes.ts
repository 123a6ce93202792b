import type { ApprovalRowFragment, RunHeadFragment, SpanRowFragment } from '../generated/graphql.js';

/** A span, with the fields of the schema's `Span` that a list or a waterfall draws. */
export type LiveSpan = Readonly<SpanRowFragment & { runId: string }>;

/** What a run has asked a person to approve, with the fields of the schema's `Approval`. */
export type LiveApproval = Readonly<ApprovalRowFragment>;

/** A run as a conversation shows it. The fields that it shares with the schema's `Run` mean the same. */
export interface Turn extends Readonly<RunHeadFragment> {
  /** The user's message, whole. `title` is only its start. */
  readonly request: string | null;
  /** The last thing that it said, growing as it streams. It is complete once `status` is not RUNNING. */
  readonly answer: string | null;
  /** Its own tool calls, oldest first. Those at work are RUNNING. In a thread, a turn holds its first 100. */
  readonly tools: readonly LiveSpan[];
  readonly toolCount: number;
  /** Oldest first. Those that are `waiting` can be answered with `client.answerApproval`. */
  readonly approvals: readonly LiveApproval[];
}

export interface LiveRun extends Turn {
  /** Its spans and those of the delegates that are followed, oldest first. */
  readonly spans: readonly LiveSpan[];
}

export function compareText(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}

export function byStart(a: LiveSpan, b: LiveSpan): number {
  return compareText(a.startedAt, b.startedAt) || compareText(a.start.cursor, b.start.cursor);
}
