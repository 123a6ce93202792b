import { AsyncLocalStorage } from 'node:async_hooks';
import { v7 as uuidv7 } from 'uuid';
import type { EventInput } from '../../events/event.js';
import type { DeclaredRun } from './declared-run.js';
import type { Details } from './outcome.js';
import { errorOwners, outcomeOf, withoutContent } from './outcome.js';
import type { Labels, Run } from './run.js';
import { type Answer, type ApprovalRequest, RunControl } from './run-control.js';
import { safely } from './safely.js';
import { shared } from './shared.js';

const KINDS = {
  agent: { start: 'agent_start', end: 'agent_complete', nameField: undefined },
  model: { start: 'model_request', end: 'model_response', nameField: 'model' },
  tool: { start: 'tool_start', end: 'tool_complete', nameField: 'tool_name' },
  operation: { start: 'operation_start', end: 'operation_complete', nameField: 'operation' },
};

const JOIN_MS = 30;

/** What surrounds the code that is running. */
export interface Scope {
  /** The run of the outermost `withRun`. */
  declared?: DeclaredRun | undefined;
  /** The innermost span. */
  span?: Span | undefined;
  /** These two are the options of the `withRun`s around it. */
  threadId?: string | undefined;
  labels?: Labels | undefined;
  /** What starts here is never shown as speech. */
  internal?: boolean | undefined;
}

export const scopes = shared('scopes', () => new AsyncLocalStorage<Scope>());

export function currentScope(): Scope {
  return scopes.getStore() ?? {};
}

/** The spans of this process that have not ended. */
export const openSpans = shared('open-spans', () => new Set<Span>());

export interface SpanStart {
  kind: keyof typeof KINDS;
  name: string | undefined;
  details?: Details;
  threadId?: string | undefined;
  labels?: Labels | undefined;
  /** Keeps it and all below it from being shown as speech, as for a guardrail. Default: as the current scope is. */
  internal?: boolean | undefined;
  /** Whether to record what goes in and what comes out. Default: as the span around it does, else both. */
  records?: { inputs: boolean; outputs: boolean } | undefined;
}

/** A piece of an agent's work. It publishes its start when it is made, and its end once. */
export class Span {
  readonly id = uuidv7();
  readonly threadId: string | undefined;
  readonly agentName: string | undefined;
  readonly records: { inputs: boolean; outputs: boolean };
  readonly kind: SpanStart['kind'];
  readonly internal: boolean;
  readonly control: RunControl;
  /** Whether it, or a span below it, has streamed text that is not internal. */
  hasStreamed = false;
  /** What both its start and its end say. */
  readonly #identity: Details;
  readonly #open = new Set<Span>();
  /** Outside `withRun`, the spans hold their run. */
  readonly #releaseRun: (() => void) | undefined;
  readonly #endListeners: (() => void)[] = [];
  #ended = false;
  #delta: { type: string; content: string } | undefined;
  #joining: ReturnType<typeof setTimeout> | undefined;

  constructor(
    readonly run: Run<DeclaredRun>,
    readonly parent: Span | undefined,
    { kind, name, details = {}, threadId, labels, records, internal }: SpanStart,
  ) {
    const { start, nameField } = KINDS[kind];
    this.kind = kind;
    this.#identity = { ...(nameField && { [nameField]: name }), call_id: details.call_id };
    this.threadId = threadId ?? parent?.threadId;
    this.agentName = kind === 'agent' ? name : parent?.agentName;
    this.records = records ?? parent?.records ?? { inputs: true, outputs: true };
    this.internal = Boolean(parent?.internal || (internal ?? currentScope().internal));
    // A pool that was made during a run keeps that run's context. A stop must not abort its calls for good.
    this.control = parent?.control ?? (run.declared?.isOver ? new RunControl() : run.control);
    this.#releaseRun = run.declared ? undefined : run.hold();
    const told = this.records.inputs ? details : withoutContent(details);
    this.#publish(
      start,
      { ...this.#identity, ...told, ...(this.internal && { internal: true }) },
      { id: this.id, parentEventId: parent?.id ?? run.startId, metadata: labels },
    );
    openSpans.add(this);
    run.declared?.spanStarted(this);
  }

  get ended(): boolean {
    return this.#ended;
  }

  /** For a tool, the framework's id for its call. */
  get callId(): string | undefined {
    return this.#identity.call_id as string | undefined;
  }

  /** Calls `listener` just before the span's end is published, or now if it has been. */
  onEnd(listener: () => void): void {
    if (this.#ended) listener();
    else this.#endListeners.push(listener);
  }

  /** Publishes a framework's own approval. A call that is internal or inside a tool cannot pause its run, so it asks nobody. */
  requestApproval(request: ApprovalRequest): void {
    if (this.parent || this.internal) return;
    const told = { ...request, arguments: this.records.inputs ? request.arguments : undefined };
    safely(() => this.control.requestApproval(told, (event) => this.note(event)));
  }

  /** Records the answer that the application has given the framework, if the run's approval has none yet. */
  recordAnswer(id: string, answer: Partial<Answer>): void {
    safely(() => this.control.recordAnswer(id, answer, (event) => this.note(event)));
  }

  /** Starts a part of this span, which ends with it at the latest. */
  child(start: SpanStart): Span {
    const child = new Span(this.run, this, start);
    this.#open.add(child);
    return child;
  }

  /** The scope in which whatever starts lies inside this span. */
  scope(): Scope {
    const outer = currentScope();
    const { declared } = this.run;
    // A framework may run a tool in the context of whoever reads its stream, which can be another run's.
    const own = outer.declared === declared ? outer : {};
    return { ...own, declared, threadId: undefined, span: this, internal: this.internal || own.internal };
  }

  around<Result>(work: () => Result): Result {
    return scopes.run(this.scope(), work);
  }

  /** Publishes streamed text: the first piece at once, and those that follow closely as one. */
  stream(kind: 'text' | 'reasoning', content: unknown): void {
    if (typeof content !== 'string' || !content || this.#ended || !this.records.outputs) return;
    if (kind === 'text' && !this.internal)
      for (let span: Span | undefined = this; span; span = span.parent) span.hasStreamed = true;
    const type = `${kind}_delta`;
    if (this.#delta?.type !== type) this.#publishDelta();
    this.#delta = { type, content: (this.#delta?.content ?? '') + content };
    if (!this.#joining) this.#tick();
  }

  /** As {@link stream}, for text that may reach the user only after the span has ended. */
  streamText(content: string): void {
    if (!this.#ended) this.stream('text', content);
    else if (content && this.records.outputs) this.#publish('text_delta', { content });
  }

  /** Publishes an event of the application's own inside this span. */
  note(event: EventInput): void {
    this.#publishDelta();
    const { agentName, threadId, id: parentEventId } = this;
    this.run.publish({ agentName, threadId, parentEventId, ...event } as EventInput);
  }

  /** Ends the span. The end of a run's last span may return something that the caller should wait for. */
  end(details: Details = {}): Promise<unknown> | undefined {
    return this.#end(details, undefined);
  }

  /** Ends the span as failed, or as cancelled if the error is an abort. */
  fail(error: unknown, signal?: AbortSignal): Promise<unknown> | undefined {
    errorOwners.set(Object(error), this.run.declared ?? this.run);
    return this.#end(outcomeOf(error, signal), error);
  }

  /** Cancels a call that may yet go on. If it does, its end overrules this, unless its `withRun` has ended by then. */
  cancelForNow(reason: string): void {
    if (this.#ended) return;
    // Only an agent has an end that a later one overrules. Any other span just stops holding its `withRun`.
    if (this.kind === 'agent') this.#publish('cancellation', { reason });
    this.#leaveForNow();
  }

  #leaveForNow(): void {
    for (const child of this.#open) child.#leaveForNow();
    openSpans.delete(this);
    this.#releaseRun?.();
    void this.run.declared?.spanEnded(this, { outcome: 'cancelled' });
  }

  /** After a stop, an error is the stop's doing, and the outermost call is cancelled however it ends. */
  #unlessStopped(details: Details): Details {
    if (!this.control.signal.aborted || (this.parent && details.success !== false)) return details;
    return { ...details, success: undefined, error: undefined, outcome: 'cancelled' };
  }

  #end(given: Details, thrown: unknown): Promise<unknown> | undefined {
    if (this.#ended) return undefined;
    this.#ended = true;
    const details = this.#unlessStopped(given);
    for (const listener of this.#endListeners) listener();
    clearTimeout(this.#joining);
    this.#publishDelta();
    const failed = details.success === false;
    for (const child of this.#open) child.end({ outcome: details.outcome ?? 'cancelled' });
    // A parent that another bundle's copy of this class made has not started this span as its child.
    if (this.parent && #open in this.parent) this.parent.#open.delete(this);
    openSpans.delete(this);
    const told = this.records.outputs ? details : withoutContent(details);
    const type = failed && this.kind === 'tool' ? 'tool_error' : KINDS[this.kind].end;
    this.#publish(type, { ...this.#identity, ...told });
    this.#releaseRun?.();
    const { declared, sender } = this.run;
    if (declared) return declared.spanEnded(this, told, thrown);
    return this.parent && !this.parent.ended ? undefined : safely(() => sender.beforeFreezing());
  }

  #tick(): void {
    this.#joining = this.#delta && setTimeout(() => this.#tick(), JOIN_MS);
    this.#publishDelta();
  }

  #publishDelta(): void {
    if (this.#delta) this.#publish(this.#delta.type, { content: this.#delta.content });
    this.#delta = undefined;
  }

  #publish(type: string, details: Details, envelope?: Details): void {
    const { agentName, threadId } = this;
    const event = { id: uuidv7(), parentEventId: this.id, type, agentName, threadId, details, ...envelope };
    safely(() => this.run.publish({ ...event, timestamp: Date.now() } as EventInput));
  }
}
