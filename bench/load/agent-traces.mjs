import { randomBytes, randomUUID } from 'node:crypto';
import { prose } from './conversations.mjs';

// Traces of chat agents, as OTLP requests in their JSON form. Each turn is a trace: an agent, a model call, a tool
// and a second model call. Each prompt repeats the conversation so far, so a span takes about 12 kB on average.

const TURNS = 10;
const SPANS_OF_A_TURN = 4;
const CONVERSATIONS_AT_ONCE = 12;
const SYSTEM = prose(4000);
const TOOLS = ['search_orders', 'get_customer', 'refund'].map((name) => ({
  type: 'function',
  name,
  description: prose(150),
  parameters: { type: 'object', properties: { query: { type: 'string' } }, required: ['query'] },
}));

/** The spans of one request, and of one call of {@link agentTraces}. */
export const REQUEST_SPANS = CONVERSATIONS_AT_ONCE * SPANS_OF_A_TURN;
export const AGENT_SPANS = REQUEST_SPANS * TURNS;

const hex = (bytes) => randomBytes(bytes).toString('hex');

function partOf({ role, content, call, callId }) {
  if (call) return { type: 'tool_call', ...call };
  return role === 'tool'
    ? { type: 'tool_call_response', id: callId, response: content }
    : { type: 'text', content };
}

const inParts = (messages) =>
  JSON.stringify(messages.map((message) => ({ role: message.role, parts: [partOf(message)] })));

/** OpenTelemetry's own convention, which has all messages in one attribute. */
const GEN_AI = {
  scope: 'gen_ai',
  agent: ({ thread, user, question, answer }) => ({
    'gen_ai.operation.name': 'invoke_agent',
    'gen_ai.agent.name': 'support',
    'gen_ai.conversation.id': thread,
    'user.id': user,
    'gen_ai.input.messages': inParts([question]),
    'gen_ai.output.messages': inParts([answer]),
  }),
  model: (prompt, reply) => ({
    'gen_ai.operation.name': 'chat',
    'gen_ai.provider.name': 'openai',
    'gen_ai.request.model': 'gpt-4o-mini',
    'gen_ai.system_instructions': JSON.stringify([{ type: 'text', content: SYSTEM }]),
    'gen_ai.input.messages': inParts(prompt),
    'gen_ai.tool.definitions': JSON.stringify(TOOLS),
    'gen_ai.response.finish_reasons': [reply.call ? 'tool_call' : 'stop'],
    'gen_ai.response.id': `resp_${hex(12)}`,
    'gen_ai.response.model': 'gpt-4o-mini-2024-07-18',
    'gen_ai.usage.input_tokens': 1200 + prompt.length * 150,
    'gen_ai.usage.output_tokens': 200,
    'gen_ai.output.messages': inParts([reply]),
  }),
  tool: (call, result) => ({
    'gen_ai.operation.name': 'execute_tool',
    'gen_ai.tool.name': call.name,
    'gen_ai.tool.call.id': call.id,
    'gen_ai.tool.call.arguments': JSON.stringify(call.arguments),
    'gen_ai.tool.call.result': result,
  }),
};

function flattened(prefix, messages) {
  const fieldsOf = ({ role, content, call, callId }) => ({
    role,
    content,
    tool_call_id: callId,
    'tool_calls.0.tool_call.id': call?.id,
    'tool_calls.0.tool_call.function.name': call?.name,
    'tool_calls.0.tool_call.function.arguments': JSON.stringify(call?.arguments),
  });
  return Object.fromEntries(
    messages.flatMap((message, index) =>
      Object.entries(fieldsOf(message)).map(([key, value]) => [`${prefix}.${index}.message.${key}`, value]),
    ),
  );
}

/** OpenInference, which has an attribute for each field of each message, and the raw request beside them. */
const OPEN_INFERENCE = {
  scope: '@arizeai/openinference-instrumentation-openai',
  agent: ({ thread, user, question, answer }) => ({
    'openinference.span.kind': 'AGENT',
    'session.id': thread,
    'user.id': user,
    'input.value': question.content,
    'output.value': answer.content,
  }),
  model: (prompt, reply) => {
    const messages = [{ role: 'system', content: SYSTEM }, ...prompt];
    return {
      'openinference.span.kind': 'LLM',
      'llm.provider': 'openai',
      'llm.model_name': 'gpt-4o-mini-2024-07-18',
      'llm.invocation_parameters': '{"model":"gpt-4o-mini","temperature":0.2}',
      'input.value': JSON.stringify({ model: 'gpt-4o-mini', messages }),
      'input.mime_type': 'application/json',
      ...flattened('llm.input_messages', messages),
      ...Object.fromEntries(
        TOOLS.map((tool, at) => [`llm.tools.${at}.tool.json_schema`, JSON.stringify(tool)]),
      ),
      'output.value': JSON.stringify({ id: `chatcmpl-${hex(12)}`, choices: [{ message: reply }] }),
      'output.mime_type': 'application/json',
      ...flattened('llm.output_messages', [reply]),
      'llm.token_count.prompt': 1200 + prompt.length * 150,
      'llm.token_count.completion': 200,
    };
  },
  tool: (call, result) => ({
    'openinference.span.kind': 'TOOL',
    'tool.name': call.name,
    'input.value': JSON.stringify(call.arguments),
    'output.value': result,
  }),
};

function anyValue(value) {
  if (Array.isArray(value)) return { arrayValue: { values: value.map(anyValue) } };
  return typeof value === 'number' ? { intValue: value } : { stringValue: value };
}

const keyValues = (attributes) =>
  Object.entries(attributes)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => ({ key, value: anyValue(value) }));

/** Yields each turn's spans, in the order in which they end. Every other turn's answer is not ASCII. */
function* conversation(convention, startMs) {
  const [thread, user] = [randomUUID(), `user-${hex(1)}`];
  const messages = [];
  for (let turn = 0; turn < TURNS; turn++) {
    const [traceId, rootId] = [hex(16), hex(8)];
    const nanos = (ms) => `${startMs + turn * 10_000 + ms}000000`;
    const span = (name, from, to, attributes, ids = { spanId: hex(8), parentSpanId: rootId }) => ({
      traceId,
      ...ids,
      name,
      kind: 1,
      startTimeUnixNano: nanos(from),
      endTimeUnixNano: nanos(to),
      attributes: keyValues(attributes),
      status: { code: 0 },
      flags: 257,
    });
    const question = { role: 'user', content: prose(250) };
    const call = { id: `call_${hex(12)}`, name: TOOLS[turn % 3].name, arguments: { query: prose(40) } };
    const asking = { role: 'assistant', call };
    const result = { role: 'tool', callId: call.id, content: prose(800) };
    const answer = {
      role: 'assistant',
      content: prose(700) + (turn % 2 === 1 ? 'That’s all — ask away.' : ''),
    };
    yield [
      span('chat gpt-4o-mini', 5, 900, convention.model([...messages, question], asking)),
      span(`execute_tool ${call.name}`, 905, 1200, convention.tool(call, result.content)),
      span('chat gpt-4o-mini', 1205, 3000, convention.model([...messages, question, asking, result], answer)),
      span('invoke_agent support', 0, 3005, convention.agent({ thread, user, question, answer }), {
        spanId: rootId,
      }),
    ];
    messages.push(question, asking, result, answer);
  }
}

/** Yields the requests of some new conversations, one request for each turn. A third of them use OpenInference. */
export function* agentTraces(startMs) {
  const resource = {
    attributes: keyValues({ 'service.name': 'support', 'deployment.environment.name': 'prod' }),
  };
  const scopes = [
    [GEN_AI, 2 / 3],
    [OPEN_INFERENCE, 1 / 3],
  ].map(([convention, share]) => ({
    name: convention.scope,
    going: Array.from({ length: share * CONVERSATIONS_AT_ONCE }, () => conversation(convention, startMs)),
  }));
  for (let turn = 0; turn < TURNS; turn++) {
    const scopeSpans = scopes.map(({ name, going }) => ({
      scope: { name },
      spans: going.flatMap((each) => each.next().value),
    }));
    yield { resourceSpans: [{ resource, scopeSpans }] };
  }
}
