import { v7 as uuidv7 } from 'uuid';
import { type MarkedRun, runIdOf, runStartIdOf } from '../../conventions/traces/run-mark.js';
import type { EventInput } from '../../events/event.js';
import type { Approval, Lease, Resumed } from './lease.js';
import { continueRunSpan, savedMarkOf, startRunSpan, type TraceSpan } from './open-telemetry.js';
import type { Details } from './outcome.js';
import { errorOwners, outcomeOf, withoutContent } from './outcome.js';
import { type Named, Run } from './run.js';
import { RunControl } from './run-control.js';
import { report, safely } from './safely.js';
import type { Sender } from './sender.js';
import { shared } from './shared.js';

/** Where an `instrument` sends to, and its default thread and labels. */
export interface Destination {
  readonly sender: Sender;
  readonly defaults: Named;
}

/** A paused run that this process has taken over. */
export interface Resumption extends Resumed {
  id: string;
  destination: Destination;
  lease: Lease;
}

/** What a run needs to know of a span in it. */
interface SpanInRun {
  readonly parent: SpanInRun | undefined;
  readonly internal: boolean;
  readonly records: { outputs: boolean };
  readonly hasStreamed: boolean;
}

/** The declared runs of this process that have not ended. */
export const openRuns = shared('open-runs', () => new Set<DeclaredRun>());

/** How long a run whose function did not wait for its work waits for a further call. See {@link DeclaredRun.#patience}. */
const BACKGROUND_MS = 2000;

/**
 * The run of an outermost `withRun`, from its `run_start` to its `run_complete`. The function, each open span
 * and a returned stream *hold* it. When nothing does, it is *idle*, and it ends unless a call starts soon.
 */
export class DeclaredRun {
  readonly id: string;
  readonly marked: MarkedRun | undefined;
  readonly traceSpan: TraceSpan | undefined;
  readonly control = new RunControl(() => this.end());
  readonly approvals: Approval[];
  /** Whether an adapter has traced a call in it, other than an internal one. */
  hasCalls = false;
  readonly #start: EventInput & { id: string };
  /** By the server that they go to. Calls of two `instrument`s may go to two. */
  readonly #runs = new Map<string, Run<DeclaredRun>>();
  readonly #releaseRuns: (() => void)[] = [];
  #first: Destination | undefined;
  /** What was published before any `instrument`. */
  readonly #waiting: EventInput[] = [];
  #holds = 0;
  readonly #spans = new Map<SpanInRun, () => Promise<unknown> | undefined>();
  /** How many of the function and its returned stream are still under way. */
  #callers = 0;
  #idle: { since: number; timer: ReturnType<typeof setTimeout>; over: Signal } | undefined;
  readonly #done = signal();
  #ended = false;
  /** Whether the platform keeps the process alive until the run is sent. */
  #keptAlive = false;
  /** How the top call that ended last did so. Internal calls do not count. */
  #lastCall: { outcome: Details; thrown: unknown; streamed: boolean } | undefined;
  /** Whether the function or its stream was under way when that call ended. */
  #awaited = false;
  #answer: string | undefined;
  #hasSent = false;
  #failure: Details | undefined;
  /** A call that is to record no outputs may have given the answer, or been quoted by the error. */
  readonly #withholds = { answer: false, error: false };

  constructor(
    private readonly options: Named & { request?: string | undefined },
    private readonly findDestination: () => Destination | undefined,
    private readonly resumed?: Resumption,
  ) {
    const destination = resumed?.destination ?? findDestination();
    const traced = safely(() =>
      resumed ? continueRunSpan(resumed.traceMark ?? '') : startRunSpan(destination !== undefined),
    );
    this.marked = traced?.run;
    this.traceSpan = traced?.span;
    this.id = resumed?.id ?? (traced ? runIdOf(traced.run) : uuidv7());
    this.approvals = resumed?.approvals ?? [];
    this.control.restore(this.approvals);
    this.#start = {
      id: resumed?.startId ?? (traced ? runStartIdOf(traced.run) : uuidv7()),
      type: 'run_start',
      timestamp: Date.now(),
      threadId: options.threadId ?? null,
      details: { message: options.request, trace_mark: traced && savedMarkOf(traced.run) },
      // The defaults of `instrument` are left to the calls, whose own metadata wins over them.
      metadata: options.labels ?? null,
    };
    openRuns.add(this);
    if (destination) this.runTo(destination);
  }

  /** Whether anything of it is under way. */
  get isBusy(): boolean {
    return this.#holds > 0 && !this.#ended;
  }

  /** Whether it has ended, and its function and returned stream have too. */
  get isOver(): boolean {
    return this.#ended && this.#callers === 0;
  }

  /** Whether a question that it puts now can be answered. */
  canAsk(): boolean {
    return !this.#ended && (this.#first ?? this.findDestination()) !== undefined;
  }

  /** While it is idle, a promise that it has ended or is busy again. */
  get idling(): Promise<void> | undefined {
    return this.#idle?.over.promise;
  }

  /** The run's events for one server, which is told of the run now if it has not been. */
  runTo(destination: Destination): Run<DeclaredRun> {
    const { sender } = destination;
    const known = this.#runs.get(sender.address);
    if (known) return known;
    const run = new Run(sender, {
      id: this.id,
      startId: this.#start.id,
      declared: this,
      control: this.control,
    });
    run.name(this.options);
    // A server that is first called after the end would never be told of that.
    if (this.#ended && this.#first) return new Run(sender, { id: this.id });
    this.#runs.set(sender.address, run);
    this.#first ??= destination;
    this.#releaseRuns.push(run.hold());
    if (destination === this.resumed?.destination)
      run.continueUnder(this.resumed.lease, this.resumed.labelKeys);
    else safely(() => run.publish(this.#start));
    for (const event of this.#waiting.splice(0)) safely(() => run.publish(event));
    // Some platforms accept a promise only while they are handling the request.
    this.#keptAlive = safely(() => sender.keepAliveUntil(this.#done.promise)) ?? false;
    return run;
  }

  /** Keeps the run from ending until the returned function is called, which may return something to wait for. */
  hold(): () => Promise<unknown> | undefined {
    let held = true;
    this.#holds++;
    this.#stopIdling();
    return () => {
      if (!held) return undefined;
      held = false;
      return --this.#holds === 0 || this.#ended ? this.#beginIdling() : undefined;
    };
  }

  /** A hold for the function, or for a stream that it returned. `gaveUp` says that the stream was not read to its end. */
  holdForCaller(): (gaveUp?: boolean) => Promise<unknown> | undefined {
    const release = this.hold();
    let held = true;
    this.#callers++;
    return (gaveUp) => {
      if (held) this.#callers--;
      if (held && gaveUp) this.#awaited = false;
      held = false;
      return release();
    };
  }

  /** Notes what the function returned. A function that only hands on the run's id has not answered. */
  returned(value: unknown): void {
    if (typeof value === 'string' && value !== this.id) this.#answer = value;
  }

  /** Notes that it sends its user a reply of its own making, so that no further call is to be expected after that. */
  noteReply(): void {
    this.#hasSent = true;
  }

  /** Notes what the function, or a stream that it returned, threw. */
  threw(error: unknown): void {
    errorOwners.set(Object(error), this);
    // The call knows more of its own error, such as that it is the reason of an abort.
    const call = this.#lastCall;
    const isCalls = call?.thrown !== undefined && call.thrown === error;
    this.#failure ??= isCalls ? call.outcome : outcomeOf(error);
  }

  spanStarted(span: SpanInRun): void {
    this.#spans.set(span, this.hold());
    this.hasCalls ||= !span.internal;
    if (span.records.outputs) return;
    this.#withholds.error = true;
    if (!span.internal) this.#withholds.answer = true;
  }

  /** A span that was cancelled for now comes here again if it goes on to its end. */
  spanEnded(span: SpanInRun, details: Details, thrown?: unknown): Promise<unknown> | undefined {
    if (!span.parent && !span.internal) {
      const { success, error, outcome } = details;
      this.#awaited = this.#callers > 0;
      this.#lastCall = { outcome: { success, error, outcome }, thrown, streamed: span.hasStreamed };
    }
    const release = this.#spans.get(span);
    this.#spans.delete(span);
    return release?.();
  }

  /** Publishes an event of the application's own that lies in no span. */
  publish(event: EventInput): void {
    const placed = {
      ...event,
      timestamp: event.timestamp ?? Date.now(),
      threadId: event.threadId ?? this.options.threadId ?? null,
      parentEventId: event.parentEventId ?? this.#start.id,
    };
    // Any other error would end the run's span as failed, which is for the function to decide.
    if (placed.type === 'error' && placed.parentEventId === this.#start.id)
      placed.details = { ...placed.details, recoverable: true };
    const destination = this.#first ?? this.findDestination();
    if (destination) this.runTo(destination).publish(placed);
    else this.#waiting.push(placed);
  }

  /** Ends the run now. `cause` says how, if something of it is still under way. */
  end(cause?: Details): void {
    if (this.#ended) return;
    const destination = this.#first ?? this.findDestination();
    if (destination) this.runTo(destination);
    else report('withRun recorded nothing, since instrument() has not been called.');
    this.#ended = true;
    const timestamp = this.#idle?.since ?? Date.now();
    this.#stopIdling();
    openRuns.delete(this);
    const details = this.#endDetails(cause);
    for (const run of this.#runs.values()) {
      const isFirst = run.sender.address === destination?.sender.address;
      const { threadId, labels } = run.name({}, isFirst ? destination.defaults : {});
      const end = { id: uuidv7(), type: 'run_complete', parentEventId: this.#start.id, timestamp, details };
      safely(() => run.publish({ ...end, threadId, metadata: labels } as EventInput));
    }
    for (const release of this.#releaseRuns) release();
    safely(() => this.traceSpan?.end());
    this.#done.resolve();
  }

  #endDetails(cause: Details | undefined): Details {
    if (this.control.signal.aborted) return { outcome: 'cancelled' };
    const outcome = this.#failure ?? cause ?? this.#lastCall?.outcome ?? {};
    const told = this.#withholds.error ? withoutContent(outcome) : outcome;
    return { ...told, result: this.#withholds.answer ? undefined : this.#answer };
  }

  /**
   * How long an idle run waits for a further call. One turn of the event loop lets a framework begin a call that was
   * made already. But a function may leave its work to the background, as in `void checkThenAnswer()`, and nothing
   * tells when that is over. Unless the run has had its say, it then waits longer, so that the check is not taken for the reply.
   */
  get #patience(): number {
    const hasReplied =
      this.#failure || this.#answer !== undefined || this.#hasSent || this.#lastCall?.streamed;
    return hasReplied || this.#awaited || this.control.signal.aborted ? 0 : BACKGROUND_MS;
  }

  #beginIdling(): Promise<unknown> | undefined {
    const senders = [...this.#runs.values()].map(({ sender }) => sender);
    const send = () => Promise.all(senders.map((sender) => safely(() => sender.beforeFreezing())));
    const freezes = !this.#keptAlive && senders.some((sender) => sender.mayFreeze);
    if (this.#ended) return this.#holds === 0 ? send() : undefined;
    const timer = setTimeout(() => this.end(), freezes ? 0 : this.#patience);
    // A process that has nothing else to do ends its idle runs at once.
    if (!freezes) timer.unref?.();
    this.#idle = { since: Date.now(), timer, over: signal() };
    return freezes ? this.#idle.over.promise.then(() => (this.#ended ? send() : undefined)) : undefined;
  }

  #stopIdling(): void {
    clearTimeout(this.#idle?.timer);
    this.#idle?.over.resolve();
    this.#idle = undefined;
  }
}

interface Signal {
  promise: Promise<void>;
  resolve(): void;
}

function signal(): Signal {
  let resolve = () => {};
  const promise = new Promise<void>((settle) => {
    resolve = settle;
  });
  return { promise, resolve };
}
