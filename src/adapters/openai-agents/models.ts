import { patch } from '../core/patch.js';
import { safely } from '../core/safely.js';
import type { Details, Span } from '../core/span.js';

interface Request {
  systemInstructions?: string;
  input: string | unknown[];
  signal?: AbortSignal;
}

type Counts = Record<string, number>;

interface Response {
  id?: string;
  responseId?: string;
  output: unknown[];
  usage?: {
    inputTokens?: number;
    outputTokens?: number;
    inputTokensDetails?: Counts | Counts[];
    outputTokensDetails?: Counts | Counts[];
  };
  providerData?: { model?: string };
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
    choices?: { delta?: { reasoning?: string; reasoning_content?: string } }[];
  };
}

/** Starts the span of a model call in the run around it. */
export type StartModel = (name: string | undefined, messages: unknown[], input: unknown) => Span | undefined;

export function itemsOf(input: unknown): unknown[] {
  return Array.isArray(input) ? input : [{ role: 'user', content: input }];
}

function countOf(details: Counts | Counts[] | undefined, key: string): number | undefined {
  return [details ?? []].flat().find((counts) => key in counts)?.[key];
}

function responseOf(
  { id, responseId, output, usage = {}, providerData }: Response,
  answeredBy?: string,
): Details {
  const model = providerData?.model ?? answeredBy;
  return {
    ...(model && { model }),
    response_id: responseId ?? id,
    messages: output,
    input_tokens: usage.inputTokens,
    output_tokens: usage.outputTokens,
    cached_input_tokens: countOf(usage.inputTokensDetails, 'cached_tokens'),
    cache_write_tokens: countOf(usage.inputTokensDetails, 'cache_write_tokens'),
    reasoning_tokens: countOf(usage.outputTokensDetails, 'reasoning_tokens'),
  };
}

function reasoningOf({ event }: StreamEvent): unknown {
  if (/reasoning.*delta$/.test(event?.type ?? '')) return event?.delta;
  const delta = event?.choices?.[0]?.delta;
  return delta?.reasoning ?? delta?.reasoning_content;
}

async function* watchStream(span: Span, events: AsyncIterable<StreamEvent>, signal?: AbortSignal) {
  let answeredBy: string | undefined;
  try {
    for await (const event of events) {
      safely(() => {
        answeredBy ??= event.event?.model;
        if (event.type === 'output_text_delta') span.stream('text', event.delta);
        else if (event.type === 'model') span.stream('reasoning', reasoningOf(event));
        else if (event.response) span.end(responseOf(event.response, answeredBy));
      });
      yield event;
    }
  } catch (error) {
    span.fail(error, signal);
    throw error;
  } finally {
    span.end({ outcome: 'cancelled' });
  }
}

/** Makes a model report its calls, whichever run makes them. The SDK's hooks tell nothing of models. */
export function watchModel(model: object, name: string | undefined, start: StartModel): void {
  const begin = ({ systemInstructions: content, input }: Request) =>
    safely(() => {
      const messages = [...(content ? [{ role: 'system', content }] : []), ...itemsOf(input)];
      return start(name ?? Reflect.get(model, '_model'), messages, input);
    });
  patch('a model', model, 'getResponse', (original) => async (request: Request, ...rest) => {
    const span = begin(request);
    try {
      const response = await original.call(model, request, ...rest);
      safely(() => span?.end(responseOf(response)));
      return response;
    } catch (error) {
      span?.fail(error, request.signal);
      throw error;
    }
  });
  patch('a model', model, 'getStreamedResponse', (original) => (request: Request, ...rest) => {
    const span = begin(request);
    const events = original.call(model, request, ...rest);
    return span ? watchStream(span, events, request.signal) : events;
  });
}
