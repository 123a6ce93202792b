import { v7 as uuidv7 } from 'uuid';
import { encodeEvent } from '../../client/encode-event.js';
import type { EventInput } from '../../events/event.js';
import { spanRole } from '../../events/roles.js';
import type { Lease } from './lease.js';
import { RuleCheck } from './rule-check.js';
import { RunControl } from './run-control.js';
import type { Sender } from './sender.js';
import { shrink } from './shrink.js';

export type Labels = Record<string, string | number | boolean | null | undefined>;

export interface RunStart<Declared> {
  /** Undefined while it has to be learnt from `findId`. */
  id: string | undefined;
  findId?: () => string | undefined;
  /** The `run_start` that the run's top calls lie under. */
  startId?: string | undefined;
  /** The `withRun` that the run belongs to. It is only carried here, for the run's spans. */
  declared?: Declared;
  /** What is told when users stop, answer or steer the run. Default: a new one. */
  control?: RunControl;
}

export interface Named {
  threadId?: string | undefined;
  labels?: Labels | undefined;
}

function encode(event: EventInput): string {
  try {
    return encodeEvent(event);
  } catch {
    return encodeEvent({ ...event, details: shrink(event.details ?? {}) } as EventInput);
  }
}

/**
 * The events of one run, on their way to one server. Where OpenTelemetry traces the same work, the run takes the trace's id,
 * so that the server can merge the two copies. That id is known only once the work is under way: the first event waits for it.
 */
export class Run<Declared = unknown> {
  readonly startId: string | undefined;
  readonly declared: Declared | undefined;
  readonly control: RunControl;
  #id: string | undefined;
  #first: EventInput | undefined;
  #findId: (() => string | undefined) | undefined;
  #threadId: string | undefined;
  readonly #labelKeys = new Set<string>();
  #holds = 0;
  /** Set while a lease lists the run. */
  #leaveLease: (() => void) | undefined;
  #ruleCheck: RuleCheck | undefined;

  constructor(
    readonly sender: Sender,
    { id, findId, startId, declared, control = new RunControl() }: RunStart<Declared>,
  ) {
    this.#id = id;
    this.#findId = findId;
    this.startId = startId;
    this.declared = declared;
    this.control = control;
  }

  /** Reading it settles it. */
  get id(): string {
    this.#id ??= this.#findId?.() ?? uuidv7();
    this.#findId = undefined;
    return this.#id;
  }

  /**
   * The thread and labels for an event: those given, and the defaults for what the run has no value yet.
   * A default that contradicted an earlier call's label would give the run two owners.
   */
  name(given: Named, defaults: Named = {}): Named {
    const lacking = Object.entries(defaults.labels ?? {}).filter(([key]) => !this.#labelKeys.has(key));
    const labels = { ...Object.fromEntries(lacking), ...given.labels };
    for (const key of Object.keys(labels)) this.#labelKeys.add(key);
    this.#threadId ??= given.threadId ?? defaults.threadId;
    return { threadId: given.threadId ?? this.#threadId, labels };
  }

  /**
   * Keeps the run alive on the server, and has `control` told of what users ask, from the next start that is published.
   * Call the returned function after publishing the end.
   */
  hold(): () => void {
    let held = true;
    this.#holds++;
    return () => {
      if (held && --this.#holds === 0) this.#letGo();
      held = false;
    };
  }

  /** Goes on from an earlier part of the run, for which the server has stored a start that names this lease. */
  continueUnder(lease: Lease, labelKeys: string[]): void {
    for (const key of labelKeys) this.#labelKeys.add(key);
    this.#joinLease(lease);
  }

  /** Returns what a model call must wait for, if anything. See {@link RuleCheck}. */
  beforeModelCall(): Promise<void> | undefined {
    return this.#ruleCheck?.beforeModelCall();
  }

  publish(event: EventInput): void {
    if (this.#id === undefined && !this.#first) {
      this.#first = event;
      return;
    }
    this.release();
    this.#send(event);
  }

  /** Stops waiting for the trace's id. */
  release(): void {
    const first = this.#first;
    this.#first = undefined;
    if (first) this.#send(first);
  }

  #send(event: EventInput): void {
    const begins = this.#holds > 0 && !this.#leaveLease && spanRole(event.type)?.starts;
    const lease = begins ? this.sender.lease() : undefined;
    const details = lease ? { ...event.details, lease_id: lease.id } : event.details;
    this.sender.add(encode({ ...event, details, runId: this.id } as EventInput));
    if (lease) this.#joinLease(lease);
  }

  #joinLease(lease: Lease): void {
    this.#leaveLease = lease.hold(this.id, this.control);
    this.#ruleCheck = new RuleCheck(this.sender, lease, this.id);
  }

  #letGo(): void {
    // Until the server has the run's end, only the lease keeps it from being abandoned.
    if (this.#leaveLease) this.sender.afterSending(this.#leaveLease);
    this.#leaveLease = undefined;
    this.#ruleCheck = undefined;
  }
}
