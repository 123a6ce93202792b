// What a user does to a run.
import { query } from '../../support/clients.js';

export function stop(url, id, reason = undefined) {
  const document = 'mutation ($id: ID!, $reason: String) { cancelRun(id: $id, reason: $reason) { id } }';
  return query(url, document, { id, reason });
}

export function answer(url, runId, id, granted, comment = undefined) {
  const document = `mutation ($runId: ID!, $id: ID!, $granted: Boolean!, $comment: String) {
    answerApproval(runId: $runId, approvalId: $id, granted: $granted, comment: $comment) { id }
  }`;
  return query(url, document, { runId, id, granted, comment });
}

export function steer(url, id, text) {
  return query(url, 'mutation ($id: ID!, $text: String!) { steerRun(id: $id, text: $text) { id } }', {
    id,
    text,
  });
}

/** Undefined until the run is stored. */
export async function approvalsOf(url, id) {
  const document =
    'query ($id: ID!) { run(id: $id) { approvals { id toolName arguments granted comment } } }';
  return (await query(url, document, { id })).run?.approvals;
}
