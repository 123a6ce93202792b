import { finishReasonIn } from '../../conventions/model-call.js';
import type { JsonObject } from '../../core/json.js';
import { modelDetails, ratesOf } from '../core/model-details.js';
import type { Details } from '../core/outcome.js';
import { patch } from '../core/patch.js';
import { safely } from '../core/safely.js';
import type { ModelStart } from './invocation.js';
import type { ModelCall } from './model-call.js';
import type { Item } from './tool-calls.js';

interface Request {
  systemInstructions?: string;
  input: string | unknown[];
  modelSettings?: object;
  tools?: unknown[];
  handoffs?: { toolName: string }[];
  signal?: AbortSignal;
}

type Counts = Record<string, number>;

interface Response {
  id?: string;
  responseId?: string;
  output: Item[];
  usage?: {
    inputTokens?: number;
    outputTokens?: number;
    inputTokensDetails?: Counts | Counts[];
    outputTokensDetails?: Counts | Counts[];
  };
  providerData?: { model?: string; service_tier?: string; usage?: unknown };
}

interface StreamEvent {
  type: string;
  delta?: string;
  response?: Response;
  /** The provider's own event: one of the Responses API, a chunk of Chat Completions, or a part of the AI SDK. */
  event?: {
    type?: string;
    delta?: string;
    model?: string;
    service_tier?: string;
    usage?: unknown;
    choices?: { delta?: { reasoning?: string; reasoning_content?: string } }[];
  };
}

/** Starts the span of a model call in the run around it. */
export type StartModel = (start: ModelStart) => ModelCall | undefined;

export function itemsOf(input: unknown): unknown[] {
  return Array.isArray(input) ? input : [{ role: 'user', content: input }];
}

function countOf(details: Counts | Counts[] | undefined, key: string): number | undefined {
  return [details ?? []].flat().find((counts) => key in counts)?.[key];
}

/** The SDK moves a text's citations into its `providerData`. */
function withSources(item: object): object {
  const { content } = item as { content?: unknown };
  if (!Array.isArray(content)) return item;
  const lift = (part: { providerData?: { annotations?: unknown } }) => {
    const { annotations, ...providerData } = part.providerData ?? {};
    return annotations ? { ...part, providerData, annotations } : part;
  };
  return { ...item, content: content.map(lift) };
}

/** The reason in a provider's response or in one of its events. The AI SDK's is an object. */
function reasonIn(data: unknown): string | undefined {
  const { finishReason, response } = Object(data);
  return (
    finishReason?.unified ??
    finishReasonIn((response ?? data) as JsonObject) ??
    finishReasonIn(data as JsonObject)
  );
}

/** What only the events of a stream say of its response. */
interface Streamed {
  model?: string | undefined;
  reason?: string | undefined;
  tier?: string | undefined;
  usage?: unknown;
}

function responseOf(
  { id, responseId, output, usage = {}, providerData }: Response,
  streamed: Streamed = {},
): Details {
  const model = providerData?.model ?? streamed.model;
  // The Responses API gives a reason only for an answer that it cut short.
  const usualReason = output.some(({ type }) => type === 'function_call') ? 'tool_calls' : 'stop';
  return {
    ...(model && { model }),
    response_id: responseId ?? id,
    messages: output.map(withSources),
    finish_reason: reasonIn(providerData) ?? streamed.reason ?? usualReason,
    input_tokens: usage.inputTokens,
    output_tokens: usage.outputTokens,
    cached_input_tokens: countOf(usage.inputTokensDetails, 'cached_tokens'),
    cache_write_tokens: countOf(usage.inputTokensDetails, 'cache_write_tokens'),
    reasoning_tokens: countOf(usage.outputTokensDetails, 'reasoning_tokens'),
    // With Chat Completions, the SDK leaves the audio tokens out of its own usage.
    ...ratesOf(providerData?.service_tier ?? streamed.tier, providerData?.usage ?? streamed.usage, {
      input_tokens_details: { audio_tokens: countOf(usage.inputTokensDetails, 'audio_tokens') },
      output_tokens_details: { audio_tokens: countOf(usage.outputTokensDetails, 'audio_tokens') },
    }),
  };
}

function reasoningOf({ event }: StreamEvent): unknown {
  if (/reasoning.*delta$/.test(event?.type ?? '')) return event?.delta;
  const delta = event?.choices?.[0]?.delta;
  return delta?.reasoning ?? delta?.reasoning_content;
}

async function* watchStream(call: ModelCall, events: AsyncIterable<StreamEvent>, signal?: AbortSignal) {
  const streamed: Streamed = {};
  try {
    await call.span.run.beforeModelCall();
    for await (const event of events) {
      safely(() => {
        streamed.model ??= event.event?.model;
        streamed.tier ??= event.event?.service_tier;
        streamed.usage = event.event?.usage ?? streamed.usage;
        streamed.reason ??= reasonIn(event.event);
        if (event.type === 'output_text_delta') call.stream('text', event.delta);
        else if (event.type === 'model') call.stream('reasoning', reasoningOf(event));
        else if (event.response) call.answer(responseOf(event.response, streamed), event.response.output);
      });
      yield event;
    }
  } catch (error) {
    call.fail(error, signal);
    throw error;
  } finally {
    call.end({ outcome: 'cancelled' });
  }
}

/** Makes a model report its calls, whichever run makes them. The SDK's hooks tell nothing of models. */
export function watchModel(model: object, name: string | undefined, start: StartModel): void {
  const begin = ({ systemInstructions: content, input, modelSettings, tools = [], handoffs = [] }: Request) =>
    safely(() => {
      const messages = [...(content ? [{ role: 'system', content }] : []), ...itemsOf(input)];
      return start({
        name: name ?? Reflect.get(model, '_model'),
        details: { messages, ...modelDetails(modelSettings, [...tools, ...handoffs]) },
        input,
        handoffs: handoffs.map(({ toolName }) => toolName),
      });
    });
  patch('a model', model, 'getResponse', (original) => async (request: Request, ...rest) => {
    const call = begin(request);
    await call?.span.run.beforeModelCall();
    try {
      const response = await original.call(model, request, ...rest);
      safely(() => call?.answer(responseOf(response), response.output));
      return response;
    } catch (error) {
      call?.fail(error, request.signal);
      throw error;
    }
  });
  patch('a model', model, 'getStreamedResponse', (original) => (request: Request, ...rest) => {
    const call = begin(request);
    const events = original.call(model, request, ...rest);
    return call ? watchStream(call, events, request.signal) : events;
  });
}
