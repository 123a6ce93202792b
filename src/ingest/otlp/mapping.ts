import type { EventType, FieldName } from '../../events/catalog.js';

// How spans become events. To support another convention, add its attributes here and to docs/opentelemetry.md.

export type Kind = 'agent' | 'tool' | 'model' | 'operation';

/** The first row whose attribute has one of its values decides. With none, a span is an operation. */
// biome-ignore format: a table reads best with one entry a line
export const KINDS: [attribute: string, values: string[], Kind][] = [
  ['gen_ai.operation.name', ['invoke_agent'], 'agent'],
  ['gen_ai.operation.name', ['execute_tool'], 'tool'],
  ['gen_ai.operation.name', ['chat', 'text_completion', 'generate_content', 'embeddings'], 'model'],
  ['openinference.span.kind', ['AGENT'], 'agent'],
  ['openinference.span.kind', ['TOOL'], 'tool'],
  ['openinference.span.kind', ['LLM', 'EMBEDDING'], 'model'],
  ['ai.operationId', ['ai.generateText', 'ai.streamText', 'ai.generateObject', 'ai.streamObject'], 'agent'],
  ['ai.operationId', ['ai.toolCall'], 'tool'],
  ['ai.operationId', ['ai.generateText.doGenerate', 'ai.streamText.doStream', 'ai.generateObject.doGenerate', 'ai.streamObject.doStream'], 'model'],
  ['ai.operationId', ['ai.embed.doEmbed', 'ai.embedMany.doEmbed', 'ai.rerank.doRerank'], 'model'],
];

/**
 * The attributes that give each value. The first that holds something readable is taken. A name
 * is text, `json` is parsed if it is JSON, and `said` is what was last said in a prompt or an answer.
 * A final `.*` stands for a list of messages that is spread over numbered attributes.
 */
// biome-ignore format: a table reads best with one entry a line
export const SOURCES = {
  agentName: ['name', 'gen_ai.agent.name', 'agent.name'],
  /** Names an agent span only. Other spans take their agent from the one around them. */
  functionName: ['name', 'ai.telemetry.functionId'],
  threadId: ['name', 'gen_ai.conversation.id', 'session.id', 'ai.telemetry.metadata.sessionId', 'ai.telemetry.metadata.threadId'],
  tool_name: ['name', 'gen_ai.tool.name', 'tool.name', 'ai.toolCall.name'],
  call_id: ['name', 'gen_ai.tool.call.id', 'tool_call.id', 'tool.id', 'ai.toolCall.id'],
  model: ['name', 'gen_ai.request.model', 'gen_ai.response.model', 'llm.model_name', 'embedding.model_name', 'ai.model.id'],
  arguments: ['json', 'gen_ai.tool.call.arguments', 'ai.toolCall.args', 'input.value'],
  result: ['json', 'gen_ai.tool.call.result', 'ai.toolCall.result', 'output.value'],
  message: ['said', 'gen_ai.input.messages', 'ai.prompt', 'ai.prompt.messages', 'llm.input_messages.*', 'input.value'],
  response: ['said', 'gen_ai.output.messages', 'ai.response.text', 'llm.output_messages.*', 'output.value'],
  input_tokens: ['amount', 'gen_ai.usage.input_tokens', 'gen_ai.usage.prompt_tokens', 'llm.token_count.prompt', 'ai.usage.inputTokens', 'ai.usage.promptTokens', 'ai.usage.tokens'],
  output_tokens: ['amount', 'gen_ai.usage.output_tokens', 'gen_ai.usage.completion_tokens', 'llm.token_count.completion', 'ai.usage.outputTokens', 'ai.usage.completionTokens'],
  total_tokens: ['amount', 'gen_ai.usage.total_tokens', 'llm.token_count.total', 'ai.usage.totalTokens'],
  cost: ['amount', 'llm.cost.total', 'gen_ai.usage.cost'],
} as const satisfies Record<string, readonly ['name' | 'json' | 'said' | 'amount', ...string[]]>;

export type SourceName = keyof typeof SOURCES;
type Field = SourceName & FieldName;

export interface Shape {
  start: EventType;
  end: EventType;
  /** The end's type if the span failed. Default: `end`. */
  failure?: EventType;
  /** The field, on both events, that is the span's own name unless an attribute gives another. */
  named?: 'tool_name' | 'model' | 'operation';
  startFields: Field[];
  endFields: Field[];
}

const USAGE: Field[] = ['input_tokens', 'output_tokens', 'total_tokens', 'cost'];

// biome-ignore format: a table reads best with one entry a line
export const SHAPES: Record<Kind, Shape> = {
  agent: { start: 'agent_start', end: 'agent_complete', startFields: ['message'], endFields: ['response', ...USAGE] },
  tool: { start: 'tool_start', end: 'tool_complete', failure: 'tool_error', named: 'tool_name', startFields: ['call_id', 'arguments'], endFields: ['call_id', 'result', ...USAGE] },
  model: { start: 'model_request', end: 'model_response', named: 'model', startFields: ['message'], endFields: ['response', ...USAGE] },
  operation: { start: 'operation_start', end: 'operation_complete', named: 'operation', startFields: ['message'], endFields: ['result', ...USAGE] },
};
