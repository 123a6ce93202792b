import { outcomeOf, parsed, toolOutcomeOf } from '../core/outcome.js';
import type { CallStart, Recorder } from '../core/recorder.js';
import { reportUnknownVersion, safely } from '../core/safely.js';
import { currentScope, scopes } from '../core/scope.js';
import { Span } from '../core/span.js';

export interface ToolCall {
  callId?: string;
  arguments?: string;
  action?: unknown;
  operation?: unknown;
}

export interface Result {
  interruptions?: unknown[];
  rawResponses?: unknown[];
  finalOutput?: unknown;
  /** These two are a streamed result's. */
  completed?: Promise<void>;
  cancelled?: boolean;
}

/** What the model is told when a tool throws and has no `errorFunction`. With `tracingDisabled`, it is the only sign. */
const DEFAULT_TOOL_ERROR = 'An error occurred while running the tool';

/** One call of `Runner.run`: an agent, and each that it hands off to. */
export class Invocation {
  /** The trace that OpenInference's instrumentation makes of it. */
  traceId: string | undefined;
  #agent: Span;
  #model: { input: unknown; span: Span } | undefined;
  readonly #tools = new Map<string | undefined, Span>();
  readonly #toolErrors = new Map<Span | undefined, string>();

  constructor(
    recorder: Recorder,
    private readonly start: CallStart,
    private readonly signal: AbortSignal | undefined,
    /** It goes on from an interrupted run, whose model calls its result includes. */
    private readonly resumes: boolean,
  ) {
    this.#agent = recorder.start({ ...start, findTraceId: () => this.traceId });
  }

  /** Runs something that starts a span. Unless one of the tools does so, that is the agent's, as for a guardrail. */
  around<Value>(work: () => Value): Value {
    const scope = currentScope();
    return scope.span === this.#agent.parent ? scopes.run({ ...scope, span: this.#agent }, work) : work();
  }

  handOff(name: string): void {
    const from = this.#agent;
    const { threadId, records } = from;
    const details = { handed_off_by: from.agentName };
    from.child({ kind: 'tool', name: `handoff_to_${name}` }).end();
    // The next agent starts first, so that the run never seems to have ended.
    this.#agent = new Span(from.run, from.parent, { ...this.start, name, details, threadId, records });
    from.end({ handed_off_to: name });
  }

  /** A model that passes its `input` on to another, as one that adds a fallback does, makes one call with it. */
  startModel(name: string | undefined, messages: unknown[], input: unknown): Span | undefined {
    if (this.#model && this.#model.input === input && !this.#model.span.ended) return undefined;
    this.#model = { input, span: this.#agent.child({ kind: 'model', name, details: { messages } }) };
    return this.#model.span;
  }

  startTool(name: string, call: ToolCall): void {
    const details = {
      call_id: call.callId,
      arguments: parsed(call.arguments) ?? call.action ?? call.operation,
    };
    const tool = this.#agent.child({ kind: 'tool', name, details });
    this.#tools.set(call.callId, tool);
    // The SDK runs each tool in an asynchronous task of its own, and calls this hook from it.
    scopes.enterWith(tool.scope());
  }

  /** Notes that the tool in whose task this is called has failed. */
  failTool(error: string): void {
    this.#toolErrors.set(scopes.getStore()?.span, error);
  }

  endTool(call: ToolCall, output: string): void {
    const tool = this.#tools.get(call.callId);
    const hidden = String(output).startsWith(DEFAULT_TOOL_ERROR) ? 'Tool execution failed.' : undefined;
    const error = this.#toolErrors.get(tool) ?? hidden;
    if (error) tool?.end({ result: output, ...outcomeOf(error, this.signal) });
    else tool?.end(toolOutcomeOf(parsed(output)));
  }

  finish(result: Result): Promise<unknown> | undefined {
    if (result.cancelled) return this.fail(new DOMException('The stream was closed.', 'AbortError'));
    if (result.interruptions?.length) return this.#agent.end({ outcome: 'paused' });
    if (!this.#model && !this.resumes && result.rawResponses?.length)
      reportUnknownVersion('the Agents SDK called a model that the adapter did not see');
    return this.#agent.end({ response: safely(() => result.finalOutput) });
  }

  fail(error: unknown): Promise<unknown> | undefined {
    return this.#agent.fail(error, this.signal);
  }
}
