import { T0 } from '../../support/samples.js';

/** The text that stands in each kind of hidden place, in a user's own runs. `OUTSIDE` fills all of other users' runs. */
export const marksOf = (suffix) =>
  Object.fromEntries(
    ['TOOL_DATA', 'PROMPTS', 'ERRORS', 'USAGE', 'METADATA', 'OUTSIDE'].map((kind) => [
      kind,
      `zq${kind.toLowerCase().replace('_', '')}${suffix}`,
    ]),
  );

const text = (role, content) => ({ role, content });

/** One run of Eventail's own events, with something in every place. `amount` varies its hidden numbers. */
function ownRun(runId, user, marks, said, amount) {
  const { TOOL_DATA, PROMPTS, ERRORS, USAGE, METADATA } = marks;
  const call = {
    id: 'c1',
    type: 'function',
    function: { name: 'search', arguments: JSON.stringify({ q: TOOL_DATA }) },
  };
  const history = [
    text('system', PROMPTS),
    text('user', said),
    { role: 'assistant', content: [{ type: 'reasoning', text: PROMPTS }], tool_calls: [call] },
    { role: 'tool', tool_call_id: 'c1', content: TOOL_DATA },
  ];
  const usage = { input_tokens: amount, output_tokens: amount, cost: amount / 1000 };
  return [
    ['agent_start', { message: said, messages: history, system_prompt: PROMPTS, note: METADATA }],
    ['model_request', { model: USAGE, provider: USAGE, messages: [...history, text('user', PROMPTS)] }],
    ['reasoning_delta', { content: PROMPTS }],
    ['text_delta', { content: said }],
    ['model_response', { model: USAGE, responseId: USAGE, ...usage, messages: history.slice(2, 3) }],
    ['tool_call', { tool_name: 'search', call_id: 'c1', arguments: { q: TOOL_DATA } }],
    ['tool_result', { call_id: 'c1', output: TOOL_DATA, toolMetadata: { q: TOOL_DATA } }],
    [
      'tool_start',
      { tool_name: 'search', call_id: 'c2', arguments: { q: TOOL_DATA + (amount > 500 ? '!' : '') } },
    ],
    ['tool_error', { tool_name: 'search', call_id: 'c2', error: ERRORS }],
    ['tool_call', { tool_name: 'mcp', call_id: 'c3' }],
    [
      'tool_complete',
      { call_id: 'c3', result: { isError: true, content: [{ type: 'text', text: `${ERRORS} 1` }] } },
    ],
    ['tool_call', { tool_name: 'shell', call_id: 'c4' }],
    ['tool_result', { call_id: 'c4', success: false, output: `${ERRORS} 2` }],
    ['operation_start', { operation: METADATA }],
    ['operation_complete', { operation: METADATA, result: { ...marks, OUTSIDE: null } }],
    ['external_agent_start', { agent_name: 'expert', task: PROMPTS }],
    ['external_agent_complete', { agent_name: 'expert', response_text: said, cost: amount }],
    ['step_cost', usage],
    ['my_own', { note: METADATA, content: METADATA, error: ERRORS }],
    ['error', { message: `${ERRORS} 3`, recoverable: true }],
    ['approval_request', { approval_id: `${runId}.tool`, tool_name: 'search', arguments: { q: TOOL_DATA } }],
    ['approval_response', { approval_id: `${runId}.tool`, granted: true, comment: METADATA }],
    ['approval_request', { approval_id: `${runId}.interrupt`, arguments: { ...marks, OUTSIDE: null } }],
    ['steering_request', { message_id: 'm', content: said }],
    ['cancel_request', { reason: METADATA }],
    ['agent_complete', { success: false, response: `${ERRORS} 4` }],
    ['run_score', { name: METADATA, value: amount, comment: METADATA }],
  ].map(([type, details], index) => ({
    id: `${runId}.${index}`,
    type,
    runId,
    threadId: 'shared',
    agentName: 'planner',
    parentEventId: index === 0 ? null : `${runId}.0`,
    timestamp: T0 + index,
    details,
    metadata: { user, tag: METADATA },
  }));
}

/** A trace as one OTLP request, root last. */
export function traceOf(traceId, user, marks, said, amount) {
  const { TOOL_DATA, PROMPTS, ERRORS, USAGE, METADATA } = marks;
  const parts = (role, type, content) => JSON.stringify([{ role, parts: [{ type, content }] }]);
  const span = (number, name, attributes, more = {}) => ({
    traceId,
    spanId: `${traceId.slice(0, 15)}${number}`,
    parentSpanId: number === 1 ? undefined : `${traceId.slice(0, 15)}1`,
    name,
    startTimeUnixNano: `${T0 + 100 + number}000000000`,
    endTimeUnixNano: `${T0 + (number === 1 ? 110 : 101 + number)}000000000`,
    attributes: Object.entries(attributes).map(([key, value]) => ({
      key,
      value: typeof value === 'number' ? { intValue: value } : { stringValue: value },
    })),
    ...more,
  });
  const tool = {
    'gen_ai.operation.name': 'execute_tool',
    'gen_ai.tool.name': 'search',
    'gen_ai.tool.call.arguments': TOOL_DATA,
  };
  return [
    span(2, `chat ${USAGE}`, {
      'gen_ai.operation.name': 'chat',
      'gen_ai.request.model': USAGE,
      'gen_ai.usage.input_tokens': amount,
      'gen_ai.system_instructions': PROMPTS,
      'gen_ai.input.messages': parts('user', 'text', PROMPTS),
      'gen_ai.output.messages': parts('assistant', 'reasoning', PROMPTS),
    }),
    span(3, 'execute_tool search', { ...tool, 'gen_ai.tool.call.result': TOOL_DATA }),
    span(4, 'execute_tool search', tool, { status: { code: 2, message: `${ERRORS} 5` } }),
    span(5, METADATA, { 'db.query.text': METADATA }),
    span(1, 'invoke_agent planner', {
      'gen_ai.operation.name': 'invoke_agent',
      'gen_ai.agent.name': 'planner',
      'gen_ai.conversation.id': 'shared',
      'user.id': user,
      'gen_ai.system_instructions': PROMPTS,
      'gen_ai.input.messages': parts('user', 'text', said),
      'gen_ai.output.messages': parts('assistant', 'text', said),
    }),
  ];
}

export const otlp = (spans) => JSON.stringify({ resourceSpans: [{ scopeSpans: [{ spans }] }] });

/** Ann's runs, which name events of others as parents. */
export async function publishOwn(app, marks, amount) {
  const [first, second] = [
    ownRun('own', 'ann', marks, 'hello', amount),
    ownRun('helped', 'ann', marks, 'hello', 1000 - amount),
  ];
  second[0].parentEventId = 'outside.5';
  const delegate = {
    id: 'delegate.0',
    type: 'agent_start',
    runId: 'delegate',
    parentEventId: 'own.5',
    timestamp: T0 + 6,
  };
  const belowOutside = {
    id: 'own.late',
    type: 'step',
    runId: 'own',
    parentEventId: 'outside.8',
    timestamp: T0 + 7,
  };
  await app.publish([...first, ...second, delegate, belowOutside]);
  await app.traces(otlp(traceOf('a'.repeat(32), 'ann', marks, 'hello', amount)));
}

/** Bob's runs, in Ann's thread and linked to her events in both directions. */
export async function publishOthers(app, { OUTSIDE }) {
  const marks = Object.fromEntries(Object.keys(marksOf('')).map((kind) => [kind, OUTSIDE]));
  const events = ownRun('outside', OUTSIDE, marks, OUTSIDE, 7).map((event) => ({
    ...event,
    agentName: OUTSIDE,
    timestamp: event.timestamp - 50,
    metadata: { ...event.metadata, inherited: OUTSIDE },
  }));
  events[8].parentEventId = 'own.3';
  const runless = {
    type: OUTSIDE,
    threadId: 'shared',
    parentEventId: 'own.0',
    metadata: { user: 'ann' },
    details: { note: OUTSIDE },
  };
  await app.publish([
    ...events,
    runless,
    { type: OUTSIDE, runId: OUTSIDE, threadId: OUTSIDE, timestamp: T0 + 999 },
  ]);
  await app.traces(otlp(traceOf('b'.repeat(32), OUTSIDE, marks, OUTSIDE, 7)));
}
