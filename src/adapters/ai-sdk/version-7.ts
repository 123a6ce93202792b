import { AsyncLocalStorage } from 'node:async_hooks';
import { activeTraceId, type TraceSpan, traceIdOf } from '../core/open-telemetry.js';
import { toolOutcomeOf } from '../core/outcome.js';
import type { Method } from '../core/patch.js';
import type { Recorder } from '../core/recorder.js';
import { reportUnknownVersion, safely } from '../core/safely.js';
import { shared } from '../core/shared.js';
import type { Span } from '../core/span.js';
import { Call, type ModelRequest } from './call.js';
import { type Answer, messagesOf, type Part } from './shapes.js';
import { type Model, resolveModel, type WithGateway, watchModel } from './watch-model.js';

interface Event {
  callId: string;
}

interface StartEvent extends Event, ModelRequest {
  operationId: string;
  aiVersion?: string;
  functionId?: string;
  runtimeContext?: Record<string, unknown>;
  recordInputs?: boolean;
  recordOutputs?: boolean;
}

interface ToolEvent extends Event {
  toolCall: { toolCallId: string; toolName: string; input: unknown };
  toolOutput?: { type: string; output?: unknown; error?: unknown };
}

type Execution<Result> = Event & { execute(): PromiseLike<Result> };

/** What the integrations of `@ai-sdk/otel` keep of each call. They offer no other way to its span. */
interface OtherIntegration {
  name?: string;
  callStates?: Map<string, { rootSpan?: TraceSpan }>;
}

const NAME = 'eventail';
/** Where the SDK's `registerTelemetry` keeps the integrations. */
const REGISTRY = 'AI_SDK_TELEMETRY_INTEGRATIONS';
/** A stream that its reader has left may be read again at any time, so the oldest calls are forgotten past this many. */
const MOST_CALLS = 10_000;

/** Around a `streamObject` whose model is watched. The integration puts the call here once it has begun. */
const objectStreams = shared('ai-sdk-objects', () => new AsyncLocalStorage<{ call?: Call }>());

function registered(): OtherIntegration[] {
  return Reflect.get(globalThis, REGISTRY) ?? [];
}

function findTraceId(callId: string): string | undefined {
  const root = registered()
    .find((other) => other.callStates?.has(callId))
    ?.callStates?.get(callId)?.rootSpan;
  return traceIdOf(root) ?? activeTraceId();
}

/** A telemetry integration. The SDK ignores what its `on…` methods throw, but not what the `execute…` ones do. */
class Integration {
  readonly name = NAME;
  /** Each running call, with those of its spans that a later event will name. */
  readonly #calls = new Map<string, { call: Call; spans: Map<string, Span> }>();

  constructor(private readonly recorder: Recorder) {}

  onStart(event: StartEvent): void {
    const { callId, operationId, functionId, modelId, aiVersion = '7' } = event;
    if (Number.parseInt(aiVersion, 10) !== 7)
      reportUnknownVersion(`AI SDK ${aiVersion} is not a known version`);
    const isAgent = /^ai\.(?:generate|stream)(?:Text|Object)$/.test(operationId);
    if (!isAgent && !operationId.startsWith('ai.embed')) return;
    const agent = this.recorder.start({
      kind: isAgent ? 'agent' : 'operation',
      name: isAgent ? (functionId ?? modelId) : `embeddings ${modelId}`,
      details: isAgent ? { messages: messagesOf(event) } : {},
      bag: event.runtimeContext,
      records: { inputs: event.recordInputs !== false, outputs: event.recordOutputs !== false },
      findTraceId: () => findTraceId(callId),
    });
    const call = new Call(agent);
    const around = operationId === 'ai.streamObject' ? objectStreams.getStore() : undefined;
    if (around) around.call ??= call;
    // A caller that stops reading a stream and aborts it gets no further event.
    call.onStreamEnd = (broken) => broken && this.#take(callId)?.fail(broken.error);
    this.#calls.set(callId, { call, spans: new Map() });
    if (this.#calls.size > MOST_CALLS) this.#take(this.#calls.keys().next().value as string);
  }

  executeLanguageModelCall<Result>({ execute, ...event }: Execution<Result> & ModelRequest) {
    return this.#calls.get(event.callId)?.call.model(event, execute) ?? execute();
  }

  onToolExecutionStart({ callId, toolCall: { toolName, toolCallId, input } }: ToolEvent): void {
    this.#keep(callId, toolCallId, (call) => call.startTool(toolName, toolCallId, input));
  }

  executeTool<Result>({ callId, toolCallId, execute }: Execution<Result> & { toolCallId: string }) {
    const tool = this.#calls.get(callId)?.spans.get(toolCallId);
    return tool ? tool.around(execute) : execute();
  }

  onToolExecutionEnd({ callId, toolCall, toolOutput }: ToolEvent): void {
    const tool = this.#calls.get(callId)?.spans.get(toolCall.toolCallId);
    if (toolOutput?.type === 'tool-error') tool?.fail(toolOutput.error ?? 'The tool failed.');
    else tool?.end(toolOutcomeOf(toolOutput?.output));
  }

  onStepEnd({ callId, finishReason }: Event & { finishReason?: unknown }): void {
    this.#calls.get(callId)?.call.progress(finishReason);
  }

  onObjectStepStart({
    callId,
    provider,
    modelId,
    promptMessages,
  }: Event & ModelRequest & { promptMessages?: unknown }) {
    const watched = objectStreams.getStore()?.call;
    if (watched && watched === this.#calls.get(callId)?.call) return;
    this.#keep(callId, 'object', (call) => call.startModel({ provider, modelId, messages: promptMessages }));
  }

  onObjectStepEnd({ callId, objectText, usage, response }: Event & Answer & { objectText: string }): void {
    const { call, spans } = this.#calls.get(callId) ?? {};
    const model = spans?.get('object');
    if (model) call?.endModel(model, { content: [{ type: 'text', text: objectText }], usage, response });
  }

  onEmbedStart({
    callId,
    embedCallId,
    provider,
    modelId,
  }: Event & ModelRequest & { embedCallId: string }): void {
    this.#keep(callId, embedCallId, (call) => call.startModel({ provider, modelId }));
  }

  onEmbedEnd({
    callId,
    embedCallId,
    usage,
  }: Event & { embedCallId: string; usage: { tokens: number } }): void {
    this.#calls.get(callId)?.spans.get(embedCallId)?.end({ input_tokens: usage.tokens });
  }

  onEnd({ callId, content, error }: Event & { content?: Part[]; error?: unknown }) {
    const call = this.#take(callId);
    return error == null ? call?.finish(content) : call?.fail(error);
  }

  onAbort({ callId, reason }: Event & { reason?: unknown }) {
    return this.#take(callId)?.agent.fail(reason, AbortSignal.abort(reason));
  }

  onError({ callId, error }: Event & { error: unknown }) {
    return this.#take(callId)?.fail(error);
  }

  #keep(callId: string, key: string, start: (call: Call) => Span): void {
    const running = this.#calls.get(callId);
    if (running) safely(() => running.spans.set(key, start(running.call)));
  }

  #take(callId: string): Call | undefined {
    const call = this.#calls.get(callId)?.call;
    this.#calls.delete(callId);
    return call;
  }
}

/**
 * Registers the integration, in place of an earlier one. It goes first, so that its spans begin before
 * OpenTelemetry's copies of them, and so give the merged run its shape.
 */
export function register(recorder: Recorder): void {
  const others = registered().filter((other) => other.name !== NAME);
  Reflect.set(globalThis, REGISTRY, [new Integration(recorder), ...others]);
}

export type Version7 = WithGateway & { streamObject?: Method };

/** A copy of the module whose `streamObject` watches its model, since no integration is shown that stream. */
export function withObjectStreams(ai: Version7): object {
  const original = ai.streamObject;
  if (!original) return ai;
  const streamObject = (settings: { model: Model | string }) => {
    const around: { call?: Call } = {};
    const model = safely(() =>
      watchModel(resolveModel(ai, 'languageModel', settings.model), () => around.call),
    );
    return objectStreams.run(around, original, { ...settings, model: model ?? settings.model });
  };
  return { ...ai, streamObject };
}
