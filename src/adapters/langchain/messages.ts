import { finishReasonIn } from '../../conventions/model-call.js';
import type { JsonObject } from '../../core/json.js';
import { ratesOf } from '../core/model-details.js';
import type { Details } from '../core/outcome.js';

export interface ToolCall {
  id?: string;
  name?: string;
  args?: unknown;
}

interface Block extends ToolCall {
  type?: string;
  text?: string;
  reasoning?: string;
  thinking?: string;
  /** These three are the result of a tool that the provider ran. */
  toolCallId?: string;
  status?: string;
  output?: unknown;
}

export interface Message {
  id?: string;
  content?: string | Block[];
  /** The content in LangChain's own blocks, whatever the provider. */
  contentBlocks?: Block[];
  tool_calls?: ToolCall[];
  /** These two are the answer to a call of a tool. */
  tool_call_id?: string;
  status?: string;
  additional_kwargs?: { reasoning_content?: string };
  response_metadata?: {
    id?: string;
    model?: string;
    model_name?: string;
    normalized_finish_reason?: string;
    service_tier?: string;
    usage?: unknown;
  };
  usage_metadata?: {
    input_tokens?: number;
    output_tokens?: number;
    input_token_details?: { cache_read?: number; cache_creation?: number };
    output_token_details?: { reasoning?: number };
  };
}

export interface ModelResult {
  generations: { text: string; message?: Message }[][];
  llmOutput?: { tokenUsage?: { promptTokens?: number; completionTokens?: number } };
}

/** The details of a `model_response`. */
export function responseOf({ generations, llmOutput }: ModelResult): Details {
  const generation = generations[0]?.[0];
  const { text, message } = generation ?? {};
  const { usage_metadata: usage, response_metadata: response } = message ?? {};
  const model = response?.model_name ?? response?.model;
  const id = response?.id ?? message?.id;
  return {
    ...(model && { model }),
    // LangChain makes up an id of this form where the provider gave none.
    response_id: id?.startsWith('run-') ? undefined : id,
    messages: [message ?? { role: 'assistant', content: text }],
    finish_reason: response?.normalized_finish_reason ?? finishReasonIn(generation as unknown as JsonObject),
    input_tokens: usage?.input_tokens ?? llmOutput?.tokenUsage?.promptTokens,
    output_tokens: usage?.output_tokens ?? llmOutput?.tokenUsage?.completionTokens,
    cached_input_tokens: usage?.input_token_details?.cache_read,
    cache_write_tokens: usage?.input_token_details?.cache_creation,
    reasoning_tokens: usage?.output_token_details?.reasoning,
    ...ratesOf(response?.service_tier, response?.usage, usage),
  };
}

/** The reasoning in a streamed chunk, in LangChain's blocks, Anthropic's, or beside the content. */
export function reasoningOf({ content, additional_kwargs }: Message = {}): string {
  const blocks = Array.isArray(content) ? content : [];
  const inBlocks = blocks.map((block) => block.reasoning ?? block.thinking ?? '').join('');
  return inBlocks || (additional_kwargs?.reasoning_content ?? '');
}

/** The server reads a list as messages, and a state that is one must not pass for a request or an answer. */
function asState(state: unknown): unknown {
  return Array.isArray(state) ? { state } : state;
}

/** What a chain was asked. */
export function inputOf(state: unknown): unknown {
  const { messages } = Object(state);
  return messages ? [messages].flat() : asState(state);
}

/** What a chain answered. A graph returns its whole conversation, of which that is the last message. */
export function outputOf(state: unknown): unknown {
  const { messages } = Object(state);
  return Array.isArray(messages) ? messages.slice(-1) : asState(state);
}
