// The parts of the AI SDK's values that are read. They are the same in versions 6 and 7, except where noted.
import { ratesOf } from '../core/model-details.js';
import type { Details } from '../core/outcome.js';

export interface Prompt {
  system?: unknown;
  /** Version 7's name for `system`. */
  instructions?: unknown;
  prompt?: unknown;
  messages?: unknown;
}

/** A part of a model's answer or of its stream. */
export interface Part {
  type: string;
  text?: string;
  delta?: string;
  id?: string;
  modelId?: string;
  toolCallId?: string;
  toolName?: string;
  input?: unknown;
  providerExecuted?: boolean;
  /** A tool's result is `result` in a model's answer, and `output` in a prompt. */
  result?: unknown;
  output?: unknown;
  isError?: boolean;
  preliminary?: boolean;
  /** The call that an approval is about. */
  toolCall?: Part;
  approvalId?: string;
  approved?: boolean;
  /** Why an approval was given or refused. */
  reason?: string;
  /** Version 7 has decided the approval itself. */
  isAutomatic?: boolean;
  finishReason?: unknown;
  usage?: Usage;
  providerMetadata?: Answer['providerMetadata'];
  error?: unknown;
}

export type ToolCall = Pick<Part, 'toolName' | 'toolCallId' | 'input'>;

/** A provider reports tokens as objects. Older providers, and the SDK's own results, have numbers and details. */
export interface Usage {
  inputTokens?: number | { total?: number; cacheRead?: number; cacheWrite?: number };
  outputTokens?: number | { total?: number; reasoning?: number };
  inputTokenDetails?: { cacheReadTokens?: number; cacheWriteTokens?: number };
  outputTokenDetails?: { reasoningTokens?: number };
  cachedInputTokens?: number;
  reasoningTokens?: number;
  /** The provider's own. */
  raw?: unknown;
}

export interface Answer {
  content: Part[];
  usage?: Usage | undefined;
  /** By the provider's name. */
  providerMetadata?: Record<string, { serviceTier?: unknown }> | undefined;
  /** A word, or in a provider's answer `{ unified, raw }`. */
  finishReason?: unknown;
  /** The text to parse, where version 7 is not to parse all of it. */
  structuredOutputText?: string | undefined;
  response?: { id?: string | undefined; modelId?: string | undefined } | undefined;
}

/** Replaces the bytes of files, which JSON would spell out one by one, with base64. */
function withBase64(value: unknown, levels = 6): unknown {
  if (value instanceof ArrayBuffer) return Buffer.from(value).toString('base64');
  if (value instanceof Uint8Array) return Buffer.from(value).toString('base64');
  if (levels === 0) return value;
  if (Array.isArray(value)) return value.map((item) => withBase64(item, levels - 1));
  if (value?.constructor !== Object) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, withBase64(item, levels - 1)]));
}

function listOf(given: unknown, role: string): unknown[] {
  return typeof given === 'string' ? [{ role, content: given }] : [given ?? []].flat();
}

export function partsOf(message: unknown): Part[] {
  const { content } = Object(message);
  return Array.isArray(content) ? content : [];
}

export function messagesOf({ system, instructions, prompt, messages }: Prompt): unknown {
  return withBase64([...listOf(instructions ?? system, 'system'), ...listOf(messages ?? prompt, 'user')]);
}

export function finishReasonOf({ finishReason }: Answer): string | undefined {
  return Object(finishReason).unified ?? finishReason;
}

/** The details of a `model_response`. */
export function responseOf(answer: Answer): Details {
  const { content, usage = {}, response } = answer;
  const { inputTokens, outputTokens, inputTokenDetails, outputTokenDetails } = usage;
  const input = typeof inputTokens === 'object' ? inputTokens : { total: inputTokens };
  const output = typeof outputTokens === 'object' ? outputTokens : { total: outputTokens };
  return {
    ...(response?.modelId && { model: response.modelId }),
    response_id: response?.id,
    messages: withBase64([{ role: 'assistant', content }]),
    finish_reason: finishReasonOf(answer),
    input_tokens: input.total,
    output_tokens: output.total,
    cached_input_tokens: input.cacheRead ?? inputTokenDetails?.cacheReadTokens ?? usage.cachedInputTokens,
    cache_write_tokens: input.cacheWrite ?? inputTokenDetails?.cacheWriteTokens,
    reasoning_tokens: output.reasoning ?? outputTokenDetails?.reasoningTokens ?? usage.reasoningTokens,
    ...ratesOf(Object.values(answer.providerMetadata ?? {})[0]?.serviceTier, usage.raw),
  };
}

/** The setting `output`, which says how to parse a call's last text. */
export interface Output {
  name?: string;
  parseCompleteOutput?(options: { text: string }, context: object): Promise<unknown>;
}

/** Throws what the SDK throws when it parses that answer. Like the SDK, it skips one that has no text to parse. */
export async function checkOutput(output: Output, answer: Answer): Promise<void> {
  const finishReason = finishReasonOf(answer);
  const texts = answer.content.flatMap((part) => (part.type === 'text' ? part.text : []));
  const text = answer.structuredOutputText ?? texts.join('');
  if (finishReason !== 'stop' && (finishReason === 'tool-calls' || !text)) return;
  await output.parseCompleteOutput?.(
    { text },
    { response: answer.response, usage: answer.usage, finishReason },
  );
}
