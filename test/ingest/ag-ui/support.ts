import { query } from '../../support/clients.js';
import { postEvents, toLines } from '../support.js';

export const START = { type: 'RUN_STARTED', threadId: 't', runId: 'r' };
export const FINISH = { type: 'RUN_FINISHED', threadId: 't', runId: 'r' };

export const post = (url, events, search = '') => postEvents(url, toLines(events), search);

export function said(messageId, deltas, more = {}) {
  return [
    { type: 'TEXT_MESSAGE_START', messageId, ...more },
    ...deltas.map((delta) => ({ type: 'TEXT_MESSAGE_CONTENT', messageId, delta })),
    { type: 'TEXT_MESSAGE_END', messageId },
  ];
}

export function called(toolCallId, toolCallName, deltas) {
  return [
    { type: 'TOOL_CALL_START', toolCallId, toolCallName },
    ...deltas.map((delta) => ({ type: 'TOOL_CALL_ARGS', toolCallId, delta })),
    { type: 'TOOL_CALL_END', toolCallId },
  ];
}

export async function runOf(url, id = 'r') {
  const { run } = await query(
    url,
    `query ($id: ID!) { run(id: $id) { title answer status error threadId usage { inputTokens outputTokens } parentRun { id }
      spans { nodes { depth kind name status text arguments result } } } }`,
    { id },
  );
  return run && { ...run, spans: run.spans.nodes };
}
