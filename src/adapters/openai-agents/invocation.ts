import { CallSignal } from '../core/call-signal.js';
import type { TraceSpan } from '../core/open-telemetry.js';
import type { Details } from '../core/outcome.js';
import type { CallStart, Recorder } from '../core/recorder.js';
import { reportUnknownVersion, safely } from '../core/safely.js';
import { adoptTraceSpan } from '../core/scope.js';
import { currentScope, type Scope, Span, scopes } from '../core/span.js';
import { InputGuard, ModelCall } from './model-call.js';
import { type Interruption, type Item, type Tool, ToolCalls } from './tool-calls.js';

export interface Result {
  interruptions?: Interruption[];
  history?: Item[];
  rawResponses?: unknown[];
  finalOutput?: unknown;
  /** These two are a streamed result's. */
  completed?: Promise<void>;
  cancelled?: boolean;
}

export interface InvocationOptions {
  signal: AbortSignal | undefined;
  /** Given if it goes on from an interrupted run: what that run was waiting for. */
  resumes: Interruption[] | undefined;
  /** How many input guardrails have to pass. */
  inputGuardrails: number;
  /** Whether the runner has output guardrails of its own, which check every agent. */
  checksAllOutput: boolean;
  /** Whether the calling code runs in an input or output guardrail. */
  isInGuardrail(): boolean;
}

export interface Agent {
  name: string;
  outputGuardrails?: unknown[];
}

export interface ModelStart {
  name: string | undefined;
  details: Details;
  input: unknown;
  /** The names of the tools that hand off. */
  handoffs: string[];
}

/** One call of `Runner.run`: an agent, and each that it hands off to. */
export class Invocation {
  /** The trace that OpenInference's instrumentation makes of it. */
  traceId: string | undefined;
  readonly inputGuard: InputGuard;
  tools: ToolCalls;
  readonly #callSignal: CallSignal;
  #agent: Span;
  /** Whether an output guardrail may yet block what the current agent says. */
  #isChecked: boolean;
  #model: { input: unknown; call: ModelCall } | undefined;
  /**
   * The scope of the runner's loop. What the application starts there, as in a guardrail, a hook or dynamic
   * instructions, lies inside the current agent and is internal. Tools leave it for scopes of their own.
   */
  readonly #loop: Scope;
  readonly #outer = currentScope();

  constructor(
    recorder: Recorder,
    agent: Agent,
    private readonly start: CallStart,
    private readonly options: InvocationOptions,
  ) {
    this.#agent = recorder.start({ ...start, findTraceId: () => this.traceId });
    this.#callSignal = new CallSignal(options.signal).follow(this.#agent);
    this.#isChecked = this.#checks(agent);
    this.#loop = { ...this.#agent.scope(), internal: true };
    this.inputGuard = new InputGuard(options.inputGuardrails);
    this.tools = new ToolCalls(this.#agent, options.signal);
    this.tools.resume(options.resumes ?? []);
  }

  /** The caller's signal, which a stop of the run aborts too. */
  get signal(): AbortSignal {
    return this.#callSignal.signal;
  }

  loop<Value>(work: () => Value): Value {
    return scopes.run(this.#loop, work);
  }

  /** Marks OpenInference's copy of one of the SDK's spans, which is internal where the adapter's own span is. */
  adopt(span: TraceSpan, isModel: boolean): void {
    const isSpoken = this.#isInLoop() && !(isModel && this.#isChecked);
    scopes.run(isSpoken ? this.#outer : currentScope(), adoptTraceSpan, span);
  }

  handOff(agent: Agent): void {
    const { name } = agent;
    const from = this.#agent;
    const { threadId, records, internal } = from;
    const details = { handed_off_by: from.agentName, stream: this.start.details?.stream };
    this.tools.settle([]);
    from.child({ kind: 'tool', name: `handoff_to_${name}`, internal }).end();
    // The next agent starts first, so that the run never seems to have ended.
    this.#agent = new Span(from.run, from.parent, {
      ...this.start,
      name,
      details,
      threadId,
      records,
      internal,
    });
    this.#callSignal.follow(this.#agent);
    this.#loop.span = this.#agent;
    this.#isChecked = this.#checks(agent);
    this.tools = new ToolCalls(this.#agent, this.options.signal);
    from.end({ handed_off_to: name });
  }

  /** A model that passes its `input` on to another, as one that adds a fallback does, makes one call with it. */
  startModel({ name, details, input, handoffs }: ModelStart): ModelCall | undefined {
    if (this.#model && this.#model.input === input && !this.#model.call.span.ended) return undefined;
    const start = { kind: 'model', name, details } as const;
    // A guardrail or a tool may call a model itself.
    if (!this.#isInLoop()) return new ModelCall((currentScope().span ?? this.#agent).child(start));
    const { tools } = this;
    tools.settle(Array.isArray(input) ? input : []);
    const span = this.#agent.child({ ...start, internal: this.#isChecked });
    const call = new ModelCall(span, this.inputGuard, (output) => tools.read(output, handoffs));
    this.#model = { input, call };
    return call;
  }

  startTool({ name }: Tool, call: Item): void {
    const tool = this.tools.start(call, name);
    // The SDK runs each tool in an asynchronous task of its own, and calls this hook from it.
    scopes.enterWith({ ...tool.scope(), internal: tool.internal });
  }

  /** Notes that the tool in whose task this is called has failed. */
  failTool(error: unknown): void {
    this.tools.fail(currentScope().span, error);
  }

  finish(result: Result): Promise<unknown> | undefined {
    if (result.cancelled) return this.fail(new DOMException('The stream was closed.', 'AbortError'));
    const { interruptions = [] } = result;
    safely(() => this.tools.pause(interruptions, result.history ?? []));
    if (interruptions.length > 0) return this.#agent.end({ outcome: 'paused' });
    if (!this.#model && !this.options.resumes && result.rawResponses?.length)
      reportUnknownVersion('the Agents SDK called a model that the adapter did not see');
    return this.#agent.end({ response: safely(() => result.finalOutput) });
  }

  fail(error: unknown): Promise<unknown> | undefined {
    safely(() => this.tools.abandon(error));
    return this.#agent.fail(error, this.options.signal);
  }

  #checks(agent: Agent): boolean {
    return this.options.checksAllOutput || Boolean(agent.outputGuardrails?.length);
  }

  #isInLoop(): boolean {
    return currentScope() === this.#loop && !this.options.isInGuardrail();
  }
}
