import { badInput, conflict, quote } from '../core/errors.js';
import type { Approval, ControlState } from '../event-system/index.js';
import type { Store } from '../store/store.js';
import { type Caller, idOf, record, recordWords, unknownRun } from './control-events.js';

export interface GivenAnswer {
  approvalId: string;
  granted: boolean;
  comment?: string | null | undefined;
  by: Caller;
}

export async function approvalsOf(store: Store, runId: string): Promise<Approval[]> {
  const view = await store.run(store.model.runs.get(runId));
  return view ? store.run(store.model.runs.approvals(view)) : [];
}

/** Answers an approval, unless it has an answer already. Of several that are given at once, one is stored. */
export async function answerApproval(store: Store, runId: string, answer: GivenAnswer): Promise<void> {
  const { approvalId, granted, comment, by } = answer;
  const approval = (await approvalsOf(store, runId)).find(({ id }) => id === approvalId);
  const run = await store.run(store.model.control.state(runId));
  if (!run) throw unknownRun(runId);
  if (!approval) throw badInput(`The run ${quote(runId)} has no approval ${quote(approvalId)}.`);
  if (approval.answer) return;
  if (!approval.waiting) {
    const state = run.cancelRequested ? 'has been stopped' : `is ${run.status}`;
    throw conflict(`The approval ${quote(approvalId)} is over: its run ${state}.`);
  }
  const details = { approval_id: approvalId, granted };
  const response = { type: 'approval_response', key: approvalId, details, by } as const;
  if (!(comment && (await recordWords(store, run, response, { comment }))))
    await record(store, run, response);
}

/**
 * Whether an `approval_response` came by {@link answerApproval}. Any key that may publish can store one too, for the
 * record, but it must not be able to make another agent call a tool.
 */
export function isVerified(
  store: Store,
  run: Pick<ControlState, 'id' | 'firstPosition'>,
  approvalId: string,
  responseId: string,
): boolean {
  return responseId === idOf(store, run, { type: 'approval_response', key: approvalId });
}
