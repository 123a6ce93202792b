import type { Document } from './documents.js';
import {
  AnswerApprovalDocument,
  type AnswerApprovalMutation,
  CancelRunDocument,
  type CancelRunMutation,
  SteerRunDocument,
  type SteerRunMutation,
} from './generated/graphql.js';

/** The ways to reach a run's agent. Each is sent once, as a query is. They need `CONTROL`, or a token with `canControl`. */
export interface Control {
  /** Asks a run and its delegates to stop. It is RUNNING until its agent has. A finished run stays as it is. */
  cancelRun(id: string, options?: { reason?: string | undefined }): Promise<CancelRunMutation['cancelRun']>;
  /** Resolves to the answer that counts, which is the first that anyone gave. Rejects with `CONFLICT` if it is too late for any. */
  answerApproval(
    runId: string,
    approvalId: string,
    answer: { granted: boolean; comment?: string | undefined },
  ): Promise<AnswerApprovalMutation['answerApproval']>;
  /** Sends a message to a running agent, or rejects with `CONFLICT`. With a `messageId`, it is safe to retry. */
  steerRun(
    id: string,
    text: string,
    options?: { messageId?: string | undefined },
  ): Promise<SteerRunMutation['steerRun']>;
}

type Query = <Data, Variables>(document: Document<Data, Variables>, variables: Variables) => Promise<Data>;

export function createControl(query: Query): Control {
  return {
    cancelRun: async (id, options) =>
      (await query(CancelRunDocument, { id, reason: options?.reason ?? null })).cancelRun,
    answerApproval: async (runId, approvalId, { granted, comment }) =>
      (await query(AnswerApprovalDocument, { runId, approvalId, granted, comment: comment ?? null }))
        .answerApproval,
    steerRun: async (id, text, options) =>
      (await query(SteerRunDocument, { id, text, messageId: options?.messageId ?? null })).steerRun,
  };
}
