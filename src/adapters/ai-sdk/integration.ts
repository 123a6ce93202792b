import { AsyncLocalStorage } from 'node:async_hooks';
import { CallSignal } from '../core/call-signal.js';
import { activeTraceId, type TraceSpan, traceIdOf } from '../core/open-telemetry.js';
import { toolOutcomeOf } from '../core/outcome.js';
import type { Recorder } from '../core/recorder.js';
import { reportUnknownVersion, safely } from '../core/safely.js';
import { shared } from '../core/shared.js';
import type { Span } from '../core/span.js';
import { Call, type ModelRequest } from './call.js';
import { type Answer, messagesOf, type Output, type Part } from './shapes.js';
import { stoppably, untilAborted } from './stoppable-requests.js';
import type { Tools } from './tool-calls.js';
import type { TransformedText } from './transformed-text.js';

interface Event {
  callId: string;
}

export interface StartEvent extends Event, ModelRequest {
  operationId: string;
  aiVersion?: string;
  functionId?: string;
  runtimeContext?: Record<string, unknown>;
  tools?: Tools;
  /** A word in `generateObject`. */
  output?: Output | string;
  recordInputs?: boolean;
  recordOutputs?: boolean;
}

export interface ToolEvent extends Event {
  toolCall: { toolCallId: string; toolName: string; input: unknown };
  toolOutput?: { type: string; output?: unknown; error?: unknown };
}

interface Running {
  call: Call;
  /** The model calls that a later event will name. */
  models: Map<string, Span>;
  start: StartEvent;
  /** The tracing channel will say how it ends. */
  endsOnChannel: boolean;
  /** Whether it was made through a wrapper, which has given the SDK the run's signal. */
  isWrapped: boolean;
}

type Execution<Result> = Event & { execute(): PromiseLike<Result> };

/** What the integrations of `@ai-sdk/otel` keep of each call. They offer no other way to its span. */
interface OtherIntegration {
  name?: string;
  callStates?: Map<string, { rootSpan?: TraceSpan }>;
}

export const NAME = 'eventail';
/** Where the SDK's `registerTelemetry` keeps the integrations. */
export const REGISTRY = 'AI_SDK_TELEMETRY_INTEGRATIONS';
/** A stream that its reader has left may be read again at any time, so the oldest calls are forgotten past this many. */
const MOST_CALLS = 10_000;

/** What a wrapper knows of a call. The integration puts the call here once it has begun. */
export interface WrappedCall {
  /** As the SDK names it, such as "ai.streamText". */
  operationId: string;
  call?: Call;
  signal: CallSignal;
  transformed?: TransformedText;
}

/** Around a call that is made through a wrapper, which can do what no integration can. */
export const wrappedCalls = shared('ai-sdk-wrapped-calls', () => new AsyncLocalStorage<WrappedCall>());

export function registered(): OtherIntegration[] {
  return Reflect.get(globalThis as object, REGISTRY) ?? [];
}

function findTraceId(callId: string): string | undefined {
  const root = registered()
    .find((other) => other.callStates?.has(callId))
    ?.callStates?.get(callId)?.rootSpan;
  return traceIdOf(root) ?? activeTraceId();
}

/** A telemetry integration. The SDK ignores what its `on…` methods throw, but not what the `execute…` ones do. */
export class Integration {
  readonly name = NAME;
  readonly #calls = new Map<string, Running>();
  /** The latest call that the SDK has announced on its tracing channel. */
  #announced: string | undefined;

  constructor(private readonly recorder: Recorder) {}

  announce(callId: string): void {
    this.#announced = callId;
  }

  callOf(callId: string): Call | undefined {
    return this.#calls.get(callId)?.call;
  }

  /** A signal of the run's stop, for a call whose SDK has not been given one. */
  missingSignalOf(callId: string): AbortSignal | undefined {
    const running = this.#calls.get(callId);
    return running && !running.isWrapped ? new CallSignal().follow(running.call.agent).signal : undefined;
  }

  /** Forgets a call, which the caller is to end. */
  take(callId: string): Call | undefined {
    const call = this.callOf(callId);
    this.#calls.delete(callId);
    return call;
  }

  onStart(event: StartEvent): void {
    const { callId, operationId, functionId, modelId, aiVersion = '7' } = event;
    if (Number.parseInt(aiVersion, 10) !== 7)
      reportUnknownVersion(`AI SDK ${aiVersion} is not a known version`);
    const isAgent = /^ai\.(?:generate|stream)(?:Text|Object)$/.test(operationId);
    if (!isAgent && !operationId.startsWith('ai.embed')) return;
    const streams = operationId.startsWith('ai.stream');
    const agent = this.recorder.start({
      kind: isAgent ? 'agent' : 'operation',
      name: isAgent ? (functionId ?? modelId) : `embeddings ${modelId}`,
      details: isAgent ? { messages: messagesOf(event), ...(streams && { stream: true }) } : {},
      bag: event.runtimeContext,
      records: { inputs: event.recordInputs !== false, outputs: event.recordOutputs !== false },
      findTraceId: () => findTraceId(callId),
    });
    const call = new Call(agent);
    const around = wrappedCalls.getStore();
    const isWrapped = around?.operationId === operationId && !around.call;
    if (isWrapped) {
      around.call = call;
      around.signal.follow(agent);
      call.transformed = around.transformed;
    }
    // A caller that stops reading a stream and aborts it gets no further event.
    call.onStreamBreak = (error) => this.take(callId)?.fail(error);
    this.#calls.set(callId, {
      call,
      models: new Map(),
      start: event,
      endsOnChannel: operationId === 'ai.generateText' && this.#announced === callId,
      isWrapped,
    });
    if (this.#calls.size > MOST_CALLS) this.take(this.#calls.keys().next().value as string);
    call.tools.resume(event, event.tools);
  }

  executeLanguageModelCall<Result>({ execute, ...event }: Execution<Result> & ModelRequest) {
    const stop = this.missingSignalOf(event.callId);
    return (
      this.callOf(event.callId)?.model(event, stop ? () => stoppably(stop, execute) : execute) ?? execute()
    );
  }

  onToolExecutionStart({ callId, toolCall }: ToolEvent): void {
    safely(() => this.callOf(callId)?.tools.start(toolCall));
  }

  executeTool<Result>({ callId, toolCallId, execute }: Execution<Result> & { toolCallId: string }) {
    const tool = this.callOf(callId)?.tools.spanOf(toolCallId);
    const stop = this.missingSignalOf(callId);
    const run = () => (tool ? tool.around(execute) : execute());
    return stop ? untilAborted(stop, run) : run();
  }

  onToolExecutionEnd({ callId, toolCall, toolOutput }: ToolEvent): void {
    const tool = this.callOf(callId)?.tools.spanOf(toolCall.toolCallId);
    if (toolOutput?.type === 'tool-error') tool?.fail(toolOutput.error ?? 'The tool failed.');
    else tool?.end(toolOutcomeOf(toolOutput?.output));
  }

  onStepEnd({ callId, content, finishReason }: Event & { content?: Part[]; finishReason?: unknown }): void {
    this.callOf(callId)?.readStep(content);
    this.callOf(callId)?.progress(finishReason);
  }

  onObjectStepStart({
    callId,
    provider,
    modelId,
    promptMessages,
  }: Event & ModelRequest & { promptMessages?: unknown }) {
    const { start, isWrapped } = this.#calls.get(callId) ?? {};
    // The wrapper of `streamObject` watches its model.
    if (isWrapped && start?.operationId === 'ai.streamObject') return;
    this.#keep(callId, 'object', (call) =>
      call.startModel({
        ...start,
        system: undefined,
        instructions: undefined,
        provider,
        modelId,
        messages: promptMessages,
      }),
    );
  }

  onObjectStepEnd({ callId, objectText, ...answer }: Event & Answer & { objectText: string }): void {
    const { call, models } = this.#calls.get(callId) ?? {};
    const model = models?.get('object');
    if (model) call?.endModel(model, { ...answer, content: [{ type: 'text', text: objectText }] });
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
    this.#calls.get(callId)?.models.get(embedCallId)?.end({ input_tokens: usage.tokens });
  }

  /** The SDK parses `output` only after this, and the call fails if that does. */
  onEnd({ callId, error }: Event & { error?: unknown }) {
    const { start, endsOnChannel } = this.#calls.get(callId) ?? {};
    const output = typeof start?.output === 'object' ? start.output : undefined;
    // The channel cannot make the caller wait until the end has been sent.
    if (endsOnChannel && !this.recorder.sender.mayFreeze) return undefined;
    const call = this.take(callId);
    return error == null ? call?.finish(output) : call?.fail(error);
  }

  onAbort({ callId, reason }: Event & { reason?: unknown }) {
    return this.take(callId)?.agent.fail(reason, AbortSignal.abort(reason));
  }

  onError({ callId, error }: Event & { error: unknown }) {
    return this.take(callId)?.fail(error);
  }

  #keep(callId: string, key: string, start: (call: Call) => Span): void {
    const running = this.#calls.get(callId);
    if (running) safely(() => running.models.set(key, start(running.call)));
  }
}
