import { type TraceSpan, traceIdOf } from '../core/open-telemetry.js';
import { outcomeOf, parsed, toolOutcomeOf } from '../core/outcome.js';
import type { Recorder } from '../core/recorder.js';
import type { Details, Span, SpanStart } from '../core/span.js';
import { inputOf, type Message, type ModelResult, outputOf, reasoningOf, responseOf } from './messages.js';

/** The class of a chain, model or tool, as the path to it. */
type Serialized = { id?: string[] } | undefined;
type Metadata = Record<string, unknown> | undefined;

/** OpenInference's handler keeps its span for each of LangChain's runs, and never makes one the active span. */
export interface OpenInferenceHandler {
  runs?: Record<string, { span: TraceSpan } | undefined>;
}

export const NAME = 'eventail';
const GRAPH_CALLBACKS = Symbol.for('langgraph.graph_callback_handler');

/** The keys that LangChain and LangGraph add to the caller's metadata. */
const INTERNAL_KEY = /^(?:langgraph_|checkpoint_|ls_|lc_|__|timeoutMs$)/;

/**
 * The callbacks of one outermost call, and of all inside it. LangChain calls each piece of work a run.
 * It prints what a callback throws, and goes on.
 */
export class Handler {
  readonly name = NAME;
  /** In the background, callbacks would wait behind other handlers' and lose the caller's `withRun`. */
  readonly awaitHandlers = true;
  /** LangGraph then also calls `handleInterrupt`. */
  readonly [GRAPH_CALLBACKS] = true;
  readonly #spans = new Map<string, Span>();
  /** For each run that is only plumbing, such as a `RunnableLambda`, the span around it. */
  readonly #around = new Map<string, Span>();
  readonly #interrupted = new Set<string>();
  /** For each span, the error with which its latest part ran out of time. */
  readonly #timeouts = new WeakMap<Span, unknown>();

  constructor(
    private readonly recorder: Recorder,
    private readonly tracer: OpenInferenceHandler | undefined,
  ) {}

  copy(): this {
    return this;
  }

  // biome-ignore format: LangChain's callbacks have long lists of arguments
  handleChainStart(chain: Serialized, input: unknown, id: string, parentId?: string, tags: string[] = [], metadata?: Metadata, _type?: string, name = chain?.id?.at(-1)): void {
    const parent = this.#spanOf(parentId);
    // A graph is known by its path, since a bundler may have renamed its class.
    const isAgent = chain?.id?.join('/').startsWith('langgraph/pregel/') || name === 'AgentExecutor';
    const isNode = tags.some((tag) => tag.startsWith('graph:step:')) && !tags.includes('langsmith:hidden');
    if (isAgent || !parent) {
      const kind = isAgent ? 'agent' : 'operation';
      this.#start(id, parentId, metadata, { kind, name, details: { messages: inputOf(input) } });
    } else if (isNode) this.#start(id, parentId, metadata, { kind: 'operation', name });
    else this.#around.set(id, parent);
  }

  handleChainEnd(output: unknown, id: string, parentId?: string) {
    if (this.#interrupted.delete(id)) return this.#end(id, { outcome: 'paused' });
    const answers = this.#spans.get(id)?.kind === 'agent' || !this.#spanOf(parentId);
    return this.#end(id, answers ? { messages: outputOf(output) } : {});
  }

  handleChainError(error: unknown, id: string) {
    return this.#fail(id, error);
  }

  handleInterrupt({ runId }: { runId: string }): void {
    this.#interrupted.add(runId);
  }

  // biome-ignore format: LangChain's callbacks have long lists of arguments
  handleChatModelStart(model: Serialized, prompts: unknown[][], id: string, parentId?: string, _extra?: unknown, _tags?: string[], metadata?: Metadata): void {
    const name = (metadata?.ls_model_name as string | undefined) ?? model?.id?.at(-1);
    const details = { provider: metadata?.ls_provider, messages: prompts[0] };
    this.#start(id, parentId, metadata, { kind: 'model', name, details });
  }

  // biome-ignore format: LangChain's callbacks have long lists of arguments
  handleLLMStart(model: Serialized, prompts: string[], id: string, parentId?: string, extra?: unknown, tags?: string[], metadata?: Metadata): void {
    const messages = prompts.map((content) => ({ role: 'user', content }));
    this.handleChatModelStart(model, [messages], id, parentId, extra, tags, metadata);
  }

  // biome-ignore format: LangChain's callbacks have long lists of arguments
  handleLLMNewToken(token: string, _index: unknown, id: string, _parentId?: string, _tags?: string[], fields?: { chunk?: { message?: Message } }): void {
    this.#spans.get(id)?.stream('reasoning', reasoningOf(fields?.chunk?.message));
    this.#spans.get(id)?.stream('text', token);
  }

  /** Takes the place of `handleLLMNewToken` under `streamEvents` in its version 3. */
  handleChatModelStreamEvent(
    { delta }: { delta?: { type: string; text?: string; reasoning?: string } },
    id: string,
  ) {
    if (delta?.type === 'text-delta') this.#spans.get(id)?.stream('text', delta.text);
    if (delta?.type === 'reasoning-delta') this.#spans.get(id)?.stream('reasoning', delta.reasoning);
  }

  handleLLMEnd(result: ModelResult, id: string) {
    return this.#end(id, responseOf(result));
  }

  handleLLMError(error: unknown, id: string) {
    return this.#fail(id, error);
  }

  // biome-ignore format: LangChain's callbacks have long lists of arguments
  handleToolStart(tool: Serialized, input: string, id: string, parentId?: string, _tags?: string[], metadata?: Metadata, name = tool?.id?.at(-1), callId?: string): void {
    this.#start(id, parentId, metadata, { kind: 'tool', name, details: { call_id: callId, arguments: parsed(input) } });
  }

  handleToolEnd(output: unknown, id: string) {
    const { tool_call_id: isMessage, content, status } = Object(output);
    if (!isMessage) return this.#end(id, toolOutcomeOf(output));
    return this.#end(id, status === 'error' ? outcomeOf(content) : toolOutcomeOf(parsed(content)));
  }

  handleToolError(error: unknown, id: string) {
    return this.#fail(id, error);
  }

  // biome-ignore format: LangChain's callbacks have long lists of arguments
  handleRetrieverStart(retriever: Serialized, query: string, id: string, parentId?: string, _tags?: string[], metadata?: Metadata, name = retriever?.id?.at(-1)): void {
    this.#start(id, parentId, metadata, { kind: 'operation', name, details: { arguments: query } });
  }

  handleRetrieverEnd(documents: unknown, id: string) {
    return this.#end(id, { result: documents });
  }

  handleRetrieverError(error: unknown, id: string) {
    return this.#fail(id, error);
  }

  #spanOf(id: string | undefined): Span | undefined {
    return id === undefined ? undefined : (this.#spans.get(id) ?? this.#around.get(id));
  }

  #start(id: string, parentId: string | undefined, metadata: Metadata, start: SpanStart): void {
    const parent = this.#spanOf(parentId);
    if (parent) this.#timeouts.delete(parent);
    this.#spans.set(id, parent ? parent.child(start) : this.#startOutermost(id, metadata, start));
  }

  #startOutermost(id: string, metadata: Metadata, start: SpanStart): Span {
    const bag = Object.fromEntries(Object.entries(metadata ?? {}).filter(([key]) => !INTERNAL_KEY.test(key)));
    const { tracer } = this;
    const span = this.recorder.start({
      ...start,
      bag,
      findTraceId: tracer && (() => traceIdOf(tracer.runs?.[id]?.span)),
    });
    // By then the other handlers have been told of this start too.
    setTimeout(() => span.run.release());
    return span;
  }

  /** LangGraph throws the same "Abort" when it runs out of time as when it is aborted. Only its nodes are told which. */
  #fail(id: string, error: unknown): Promise<unknown> | undefined {
    const span = this.#spans.get(id);
    const { name, message } = Object(error);
    if (span?.parent && name === 'TimeoutError') this.#timeouts.set(span.parent, error);
    return this.#end(id, outcomeOf((span && message === 'Abort' && this.#timeouts.get(span)) || error));
  }

  #end(id: string, details: Details): Promise<unknown> | undefined {
    const span = this.#spans.get(id);
    this.#spans.delete(id);
    this.#around.delete(id);
    return span?.end(details);
  }
}
