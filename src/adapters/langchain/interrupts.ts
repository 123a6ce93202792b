// LangGraph's interrupts as approvals, and their answers as what a graph is resumed with.
import type { Approval } from '../core/lease.js';
import type { ApprovalRequest } from '../core/run-control.js';
import type { Span } from '../core/span.js';

export interface Interrupt {
  id?: string;
  value?: unknown;
}

/** An interrupt's id. If one interrupt asks about several tools, their approvals add their place to it. */
const APPROVAL_ID = /^([\da-f]{32})(?::(\d+))?$/;

/** `humanInTheLoopMiddleware` asks about all of a step's tools in one interrupt, or about each in its own. */
export function approvalsOf({ id, value }: Interrupt): ApprovalRequest[] {
  if (!id) return [];
  const { actionRequests, type, name, args, tool_call_id: callId } = Object(value);
  if (type === 'tool_approval') return [{ id, toolName: name, arguments: args, callId }];
  if (!Array.isArray(actionRequests)) return [{ id, arguments: value }];
  return actionRequests.map((action, at) => ({
    id: `${id}:${at}`,
    toolName: action?.name,
    arguments: action?.args,
  }));
}

function decisionOf({ granted, comment }: Approval): object {
  return granted ? { type: 'approve' } : { type: 'reject', ...(comment && { message: comment }) };
}

/**
 * The value for `new Command({ resume })` that answers a resumed run's interrupts. An `interrupt()` of your own
 * returns `true` or `false`, and `humanInTheLoopMiddleware` gets its decisions.
 */
export function resumeOf(approvals: Approval[]): Record<string, unknown> {
  const values: Record<string, unknown> = {};
  for (const approval of approvals) {
    const [, id, at] = APPROVAL_ID.exec(approval.id) ?? [];
    if (!id) continue;
    const together = approvals.filter((other) => other.id.startsWith(id));
    if (together.some(({ granted }) => granted === null)) continue;
    if (at !== undefined) values[id] = { decisions: together.map(decisionOf) };
    else values[id] = approval.toolName ? decisionOf(approval) : approval.granted;
  }
  return values;
}

/** Records the answers with which the application itself resumes a graph. Any but `false` or a rejection grants. */
export function recordAnswers(graph: Span, input: unknown): void {
  const { lg_name: kind, resume } = Object(input);
  if (kind !== 'Command' || resume === undefined) return;
  const isById = Object.keys(Object(resume)).some((key) => APPROVAL_ID.test(key));
  for (const approvalId of graph.control.waitingApprovals) {
    const [, id, at] = APPROVAL_ID.exec(approvalId) ?? [];
    const value = id && (isById ? resume[id] : resume);
    const answer = at === undefined ? value : value?.decisions?.[at];
    if (answer !== undefined)
      graph.recordAnswer(approvalId, { granted: answer !== false && answer?.type !== 'reject' });
  }
}
