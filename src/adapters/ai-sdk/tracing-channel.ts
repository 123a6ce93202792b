// Version 7 also reports its calls on a diagnostics channel of Node's. That tells less than an integration is told,
// but it tells of two things that an integration misses: a call that has `telemetry.integrations` of its own, and
// the moment at which `generateText` has parsed its output.
import { nodeProcess } from '../../core/node-process.js';
import { safely } from '../core/safely.js';
import { shared } from '../core/shared.js';
import type { Span } from '../core/span.js';
import { currentScope, scopes } from '../core/span.js';
import type { ModelRequest } from './call.js';
import type { Integration, StartEvent, ToolEvent } from './integration.js';
import type { Answer, Part } from './shapes.js';
import { type ModelRequests, modelRequests, watchFetch } from './stoppable-requests.js';

interface Message {
  type: string;
  event: StartEvent & ModelRequest & ToolEvent;
  /** Absent if the call is to record no inputs or no outputs. */
  result?: Answer & { stream?: ReadableStream<Part>; output?: ToolEvent['toolOutput'] };
  error?: unknown;
}

const CALLS = ['generateText', 'streamText', 'embed', 'embedMany'];

/** Tells an integration of the calls that the SDK does not tell it of. */
export class ChannelListener {
  /** The calls that have begun, until it is known whether the integration was told. */
  readonly #begun = new Map<string, StartEvent>();
  /** The calls of which only the channel tells, each with the error of its latest model call. */
  readonly #untold = new Map<string, unknown>();
  readonly #models = new WeakMap<Message, Span>();

  readonly #requests = new WeakMap<Message, ModelRequests>();

  constructor(private readonly integration: Integration) {}

  start(message: Message): void {
    const { type, event } = message;
    if (CALLS.includes(type)) {
      this.#begun.set(event.callId, event);
      this.integration.announce(event.callId);
      // The SDK tells its integrations in this same turn.
      queueMicrotask(() => safely(() => this.#adopt(event.callId)));
      return;
    }
    if (!this.#untold.has(event.callId)) return;
    const call = this.integration.callOf(event.callId);
    if (type === 'languageModelCall' && call) this.#models.set(message, call.startModel(event));
  }

  /** The scope in which the SDK is to do the work that a message announces. */
  scopeOf({ type, event }: Message) {
    if (type !== 'executeTool' || !this.#untold.has(event.callId)) return currentScope();
    return this.integration.callOf(event.callId)?.tools.start(event.toolCall).scope() ?? currentScope();
  }

  /** What lets a stop end the requests of a model that the integration does not wrap. */
  requestsOf(message: Message): ModelRequests | undefined {
    const { type, event } = message;
    if (type !== 'languageModelCall' || !this.#untold.has(event.callId)) return undefined;
    const requests = { signal: this.integration.missingSignalOf(event.callId) };
    this.#requests.set(message, requests);
    watchFetch();
    return requests;
  }

  end(message: Message): void {
    const requests = this.#requests.get(message);
    if (requests) requests.signal = undefined;
    const { type, event, result, error } = message;
    const { callId } = event;
    const isUntold = this.#untold.has(callId);
    if (type === 'generateText' || (isUntold && CALLS.includes(type))) this.#endCall(message);
    else if (!isUntold) return;
    else if (type === 'languageModelCall') this.#endModel(message);
    else if (type === 'step' && result) this.integration.onStepEnd({ ...result, callId });
    else if (type === 'executeTool') {
      const toolOutput = 'error' in message ? { type: 'tool-error', error } : result?.output;
      this.integration.onToolExecutionEnd({ ...event, ...(toolOutput && { toolOutput }) });
    }
  }

  #adopt(callId: string): void {
    const event = this.#begun.get(callId) as StartEvent;
    this.#begun.delete(callId);
    if (this.integration.callOf(callId)) return;
    this.#untold.set(callId, undefined);
    this.integration.onStart(event);
  }

  #endModel(message: Message): void {
    const { event, result, error } = message;
    const call = this.integration.callOf(event.callId);
    const model = this.#models.get(message);
    if (!call || !model) return;
    this.#untold.set(event.callId, error);
    if ('error' in message) model.fail(error);
    // The SDK reads the stream that a listener puts here.
    else if (result?.stream) result.stream = call.watch(model, result.stream);
    else call.endModel(model, result ?? { content: [] });
  }

  #endCall(message: Message): void {
    const { type, event, result, error } = message;
    // Of a stream whose model failed, the channel says only that it had no output.
    const cause = type === 'streamText' ? this.#untold.get(event.callId) : undefined;
    const isUntold = this.#untold.delete(event.callId);
    if (type === 'streamText' && !('error' in message)) return void this.integration.onEnd(event);
    const call = this.integration.take(event.callId);
    if ('error' in message) void call?.fail(cause ?? error);
    else if (isUntold && type.startsWith('embed') && call) {
      call.startModel(event).end({ input_tokens: Object(result).usage?.tokens });
      void call.finish();
    } else void call?.finish();
  }
}

/** Makes `listener` the one that hears the channel. Runtimes other than Node have none. */
export function listen(listener: ChannelListener): void {
  const current = shared('ai-sdk-channel', () => {
    const holder = { listener };
    const channel = nodeProcess()
      ?.getBuiltinModule('node:diagnostics_channel')
      .tracingChannel('ai:telemetry');
    channel?.start.subscribe((message) => safely(() => holder.listener.start(message as Message)));
    channel?.asyncEnd.subscribe((message) => safely(() => holder.listener.end(message as Message)));
    channel?.start.bindStore(
      scopes as never,
      (message) => safely(() => holder.listener.scopeOf(message as Message)) ?? currentScope(),
    );
    channel?.start.bindStore(modelRequests as never, (message) =>
      safely(() => holder.listener.requestsOf(message as Message)),
    );
    return holder;
  });
  current.listener = listener;
}
