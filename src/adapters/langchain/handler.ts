import { modelDetails } from '../core/model-details.js';
import { type TraceSpan, traceIdOf } from '../core/open-telemetry.js';
import type { Details } from '../core/outcome.js';
import { outcomeOf, parsed, toolOutcomeOf } from '../core/outcome.js';
import type { Recorder } from '../core/recorder.js';
import { safely } from '../core/safely.js';
import type { Span, SpanStart } from '../core/span.js';
import { type Audience, isMiddleware, isUnstreamed } from './audience.js';
import { tieToCalls } from './calls.js';
import { approvalsOf, type Interrupt, recordAnswers } from './interrupts.js';
import { inputOf, type Message, type ModelResult, outputOf, reasoningOf, responseOf } from './messages.js';
import { outcomeOfMessage, recordProviderTools, WaitingCalls } from './tool-calls.js';

/** The class of a chain, model or tool, as the path to it. */
type Serialized = { id?: string[] } | undefined;
/** What a model is asked with, as its provider spells it. */
type Extra = { invocation_params?: { tools?: unknown }; options?: { tools?: unknown } } | undefined;
type Metadata = Record<string, unknown> | undefined;

/** OpenInference's handler keeps its span for each of LangChain's runs, and never makes one the active span. */
export interface OpenInferenceHandler {
  runs?: Record<string, { span: TraceSpan } | undefined>;
}

export const NAME = 'eventail';
const GRAPH_CALLBACKS = Symbol.for('langgraph.graph_callback_handler');

/** The keys that LangChain and LangGraph add to the caller's metadata. */
const INTERNAL_KEY = /^(?:langgraph_|checkpoint_|ls_|lc_|__|timeoutMs$)/;

/** A span, and those around it. */
function lineOf(span: Span | undefined): Span[] {
  return span ? [span, ...lineOf(span.parent)] : [];
}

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
  /** For each node of a graph, the calls of tools that it may answer. */
  readonly #waiting = new WeakMap<Span, WaitingCalls>();
  readonly #graphs = new WeakSet<Span>();
  /** The model calls that have streamed. */
  readonly #streamed = new WeakSet<Span>();
  readonly #interrupted = new Set<string>();
  /** For each span, the error with which its latest part ran out of time. */
  readonly #timeouts = new WeakMap<Span, unknown>();

  constructor(
    private readonly recorder: Recorder,
    private readonly tracer: OpenInferenceHandler | undefined,
    private readonly audience: Audience,
  ) {}

  copy(): this {
    return this;
  }

  // biome-ignore format: LangChain's callbacks have long lists of arguments
  handleChainStart(chain: Serialized, input: unknown, id: string, parentId?: string, tags: string[] = [], metadata?: Metadata, _type?: string, name = chain?.id?.at(-1)): void {
    const parent = this.spanOf(parentId);
    // A graph is known by its path, since a bundler may have renamed its class.
    const isAgent = chain?.id?.join('/').startsWith('langgraph/pregel/') || name === 'AgentExecutor';
    const isNode = tags.some((tag) => tag.startsWith('graph:step:')) && !tags.includes('langsmith:hidden');
    if (isAgent) {
      const isUnheard = !this.audience.hearsSubgraphs && this.#graphsAround(parent) > 0;
      const details = { messages: inputOf(input), stream: this.audience.streams || undefined };
      const graph = this.#start(id, parentId, metadata, { kind: 'agent', name, details }, isUnheard || isUnstreamed(tags));
      this.#graphs.add(graph);
      if (!graph.parent) recordAnswers(graph, input);
    } else if (!parent) {
      this.#start(id, parentId, metadata, { kind: 'operation', name, details: { messages: inputOf(input) } }, isUnstreamed(tags));
    } else if (isNode) {
      const node = this.#start(id, parentId, metadata, { kind: 'operation', name }, isMiddleware(name));
      this.#waiting.set(node, new WaitingCalls(node, input, isMiddleware(name)));
    } else this.#around.set(id, parent);
  }

  handleChainEnd(output: unknown, id: string, parentId?: string) {
    if (this.#interrupted.delete(id)) return this.#end(id, { outcome: 'paused' });
    const span = this.#spans.get(id);
    if (span) this.#waiting.get(span)?.answer(output);
    const answers = span?.kind === 'agent' || !this.spanOf(parentId);
    return this.#end(id, answers ? { messages: outputOf(output), ...this.#ifUnsaid(span) } : {});
  }

  handleChainError(error: unknown, id: string) {
    const span = this.#spans.get(id);
    if (span && outcomeOf(error).outcome === 'paused') this.#waiting.get(span)?.pause();
    return this.#fail(id, error);
  }

  handleInterrupt({ runId, interrupts = [] }: { runId: string; interrupts?: Interrupt[] }): void {
    for (const request of interrupts.flatMap(approvalsOf)) this.#spans.get(runId)?.requestApproval(request);
    this.#interrupted.add(runId);
  }

  // biome-ignore format: LangChain's callbacks have long lists of arguments
  handleChatModelStart(model: Serialized, prompts: unknown[][], id: string, parentId?: string, extra?: Extra, tags?: string[], metadata?: Metadata) {
    const name = (metadata?.ls_model_name as string | undefined) ?? model?.id?.at(-1);
    const { invocation_params: request, options } = extra ?? {};
    const settings = { temperature: metadata?.ls_temperature, max_tokens: metadata?.ls_max_tokens, ...request };
    const details = { provider: metadata?.ls_provider, messages: prompts[0], ...modelDetails(settings, request?.tools ?? options?.tools) };
    return this.#start(id, parentId, metadata, { kind: 'model', name, details }, isUnstreamed(tags)).run.beforeModelCall();
  }

  // biome-ignore format: LangChain's callbacks have long lists of arguments
  handleLLMStart(model: Serialized, prompts: string[], id: string, parentId?: string, extra?: Extra, tags?: string[], metadata?: Metadata) {
    const messages = prompts.map((content) => ({ role: 'user', content }));
    return this.handleChatModelStart(model, [messages], id, parentId, extra, tags, metadata);
  }

  // biome-ignore format: LangChain's callbacks have long lists of arguments
  handleLLMNewToken(token: string, _index: unknown, id: string, _parentId?: string, _tags?: string[], fields?: { chunk?: { message?: Message } }): void {
    this.#stream(id, 'reasoning', reasoningOf(fields?.chunk?.message));
    this.#stream(id, 'text', token);
  }

  /** Takes the place of `handleLLMNewToken` under `streamEvents` in its version 3. */
  handleChatModelStreamEvent(
    { delta }: { delta?: { type: string; text?: string; reasoning?: string } },
    id: string,
  ) {
    if (delta?.type === 'text-delta') this.#stream(id, 'text', delta.text);
    if (delta?.type === 'reasoning-delta') this.#stream(id, 'reasoning', delta.reasoning);
  }

  handleLLMEnd(result: ModelResult, id: string) {
    const model = this.#spans.get(id);
    const parent = model?.parent ?? model;
    if (parent) safely(() => recordProviderTools(parent, result.generations[0]?.[0]?.message));
    return this.#end(id, { ...responseOf(result), ...this.#ifUnsaid(model) });
  }

  handleLLMError(error: unknown, id: string) {
    return this.#fail(id, error);
  }

  // biome-ignore format: LangChain's callbacks have long lists of arguments
  handleToolStart(tool: Serialized, input: string, id: string, parentId?: string, _tags?: string[], metadata?: Metadata, name = tool?.id?.at(-1), callId?: string): void {
    for (const span of lineOf(this.spanOf(parentId))) this.#waiting.get(span)?.started(name, callId);
    this.#start(id, parentId, metadata, { kind: 'tool', name, details: { call_id: callId, arguments: parsed(input) } });
  }

  handleToolEnd(output: unknown, id: string) {
    return this.#end(
      id,
      Object(output).tool_call_id ? outcomeOfMessage(output as Message) : toolOutcomeOf(output),
    );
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

  /** The span of one of LangChain's runs, or else the span around it. */
  spanOf(id: string | undefined): Span | undefined {
    return id === undefined ? undefined : (this.#spans.get(id) ?? this.#around.get(id));
  }

  /** How many graphs a span lies in, itself included. None if it lies in a tool, whose content is never speech. */
  #graphsAround(span: Span | undefined): number {
    const line = lineOf(span);
    return line.some(({ kind }) => kind === 'tool')
      ? 0
      : line.filter((each) => this.#graphs.has(each)).length;
  }

  /**
   * Marks the end of a model call or a subgraph as internal, unless its text has been streamed. The graph around it
   * may drop or rewrite that text, as a guard does, and its own last message is the answer.
   */
  #ifUnsaid(span: Span | undefined): Details {
    return span && !this.#streamed.has(span) && this.#graphsAround(span.parent) > 0 ? { internal: true } : {};
  }

  #stream(id: string, kind: 'text' | 'reasoning', content: string | undefined): void {
    const model = this.#spans.get(id);
    if (!model || !content) return;
    if (kind === 'text') this.#streamed.add(model);
    model.stream(kind, content);
  }

  #start(
    id: string,
    parentId: string | undefined,
    metadata: Metadata,
    given: SpanStart,
    isInternal = false,
  ): Span {
    const start = isInternal ? { ...given, internal: true } : given;
    const parent = this.spanOf(parentId);
    if (parent) this.#timeouts.delete(parent);
    const span = parent ? parent.child(start) : this.#startOutermost(id, metadata, start);
    this.#spans.set(id, span);
    tieToCalls(span);
    return span;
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
