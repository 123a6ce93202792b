import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished } from 'vitest';
import { post, query } from '../support/clients.js';

export const LEASE_MS = 500;
export const limits = { leaseMs: LEASE_MS };

export async function postJson(url, path, body, headers = {}, signal = undefined) {
  const response = await fetch(url + path, { method: 'POST', body: JSON.stringify(body), headers, signal });
  return { status: response.status, ...(await response.json()) };
}

/** A process that renews a lease for its `runs`, and gathers what it hears. `kill` ends it without a word. */
export function startHolder(url, leaseId, runs, headers = {}) {
  const life = new AbortController();
  const holder = { url, runs, heard: [], answers: 0, kill: () => life.abort() };
  onTestFinished(holder.kill);
  void (async () => {
    for (let after = null; !life.signal.aborted; ) {
      const poll = { leaseId, runs: holder.runs, after };
      const answer = await postJson(holder.url, '/leases', poll, headers, life.signal).catch(() => ({}));
      if (!answer.events) {
        await sleep(20);
        continue;
      }
      after = answer.cursor;
      holder.answers++;
      holder.heard.push(...answer.events.map(({ type, runId, details }) => ({ type, runId, ...details })));
    }
  })();
  return holder;
}

export const start = (runId, lease, more = {}) => ({
  id: `${runId}-start`,
  type: 'run_start',
  runId,
  threadId: 't',
  details: { message: 'Refund order 7.', lease_id: lease },
  ...more,
});

export const end = (runId, details = {}, parentEventId = `${runId}-start`) => ({
  type: 'run_complete',
  runId,
  parentEventId,
  details,
});

export const ask = (runId, id, more = {}) => ({
  type: 'approval_request',
  runId,
  details: {
    approval_id: id,
    tool_name: 'refund',
    call_id: `call-${id}`,
    arguments: { cents: 700 },
    ...more,
  },
});

export const paused = (runId, lease = 'first') => [
  start(runId, lease),
  ask(runId, 'a'),
  end(runId, { outcome: 'paused' }),
];

export const runOf = async (url, id, fields, headers = {}) =>
  (await query(url, `query ($id: ID!) { run(id: $id) { ${fields} } }`, { id }, headers)).run;

export const statusOf = async (url, id, headers = {}) => (await runOf(url, id, 'status', headers))?.status;

export const becomes = (url, id, status) => expect.poll(() => statusOf(url, id)).toBe(status);

/** In log order. */
export async function typesOf(url, runId) {
  const document = 'query ($runId: ID) { events(filter: { runId: $runId }, first: 1000) { nodes { type } } }';
  return (await query(url, document, { runId })).events.nodes.map(({ type }) => type);
}

const outcome = ({ data, errors }) =>
  errors ? { code: errors[0].extensions.code, message: errors[0].message } : Object.values(data)[0];

/** The three mutations. Each resolves to its result, or to the code and message of its error. */
export function controlOf(url, headers = {}) {
  const call = async (document, variables) => outcome(await post(url, document, variables, headers));
  return {
    cancel: (id, reason) =>
      call('mutation ($id: ID!, $reason: String) { cancelRun(id: $id, reason: $reason) { status } }', {
        id,
        reason,
      }),
    answer: (runId, id, granted, comment) =>
      call(
        `mutation ($runId: ID!, $id: ID!, $granted: Boolean!, $comment: String) {
          answerApproval(runId: $runId, approvalId: $id, granted: $granted, comment: $comment) { granted comment } }`,
        { runId, id, granted, comment },
      ),
    steer: (id, text, messageId) =>
      call(
        'mutation ($id: ID!, $text: String!, $messageId: ID) { steerRun(id: $id, text: $text, messageId: $messageId) { status } }',
        { id, text, messageId },
      ),
  };
}

export const resume = (url, runId, resumeId, more = {}, headers = {}) =>
  postJson(url, '/leases/resume', { leaseId: `lease-${resumeId}`, runId, resumeId, ...more }, headers);
