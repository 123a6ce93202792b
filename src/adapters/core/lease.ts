// A lease tells the server that this process is still working on its runs, and is how it hears what users ask of them.
// A run's first start names the lease. One long poll then renews it for all runs, and brings their control events.
import { v4 as uuidv4 } from 'uuid';
import { retryDelay, sleep } from '../../client/backoff.js';
import { ClientError, isOutage } from '../../client/errors.js';
import type { Connection } from './connection.js';
import { LeaseRoute } from './lease-route.js';
import { report, safely } from './safely.js';

/** A `cancel_request`, `approval_response` or `steering_request`. */
export interface ControlEvent {
  id: string;
  type: string;
  runId: string;
  details: Record<string, unknown>;
}

export interface ControlListener {
  /** An event may come twice. */
  hear(event: ControlEvent): void;
  /** The server refuses the lease, so nothing can be heard for now. */
  deafen(error: ClientError): void;
}

/** A question that a run has put to a person. */
export interface Approval {
  id: string;
  toolName: string | null;
  /** The framework's id for the call of the tool. */
  callId: string | null;
  /** Null while it has no answer. */
  granted: boolean | null;
  comment: string | null;
}

export interface ResumeRequest {
  runId: string;
  threadId?: string | undefined;
  evenIfWaiting?: boolean | undefined;
}

/** A paused run that is now this lease's. The server has stored its new `run_start`. */
export interface Resumed {
  startId: string;
  threadId: string | null;
  labelKeys: string[];
  approvals: Approval[];
  /** How its first part marked OpenTelemetry's spans. */
  traceMark?: string | null;
}

const REFUSALS = {
  UNKNOWN: 'RUN_NOT_FOUND',
  NOT_PAUSED: 'RUN_NOT_PAUSED',
  WAITING: 'APPROVAL_WAITING',
} as const;

type ResumeAnswer =
  ({ resumed: true } & Resumed) | { resumed: false; reason: keyof typeof REFUSALS; message: string };

/** A lease lapses after 20 seconds, so both waits leave time for a further try. */
const LONGEST_RETRY_MS = 1000;
const AFTER_REFUSAL_MS = 10_000;
const MOST_STOPS = 1000;
/** How long no checks are made after the server has had no rule that stops runs, or has not answered. */
const CHECK_REST_MS = 10_000;

export class Lease {
  readonly id = uuidv4();
  readonly #route: LeaseRoute;
  /** By the id of their run. Calls in one trace share a run, and each has a listener. */
  readonly #listeners = new Map<string, Set<ControlListener>>();
  /** The latest stops, by their run, for a further call in the same trace. */
  readonly #stops = new Map<string, ControlEvent>();
  #cursor: string | null = null;
  #polling: AbortController | undefined;
  #checksRestUntil = 0;

  constructor(connection: Connection) {
    this.#route = new LeaseRoute(connection);
  }

  /** Keeps a run alive until the returned function is called. */
  hold(runId: string, listener?: ControlListener): () => void {
    // An entry of its own, since one listener may hold a run twice.
    const entry: ControlListener = {
      hear: (event) => listener?.hear(event),
      deafen: (error) => listener?.deafen(error),
    };
    const entries = this.#listeners.get(runId) ?? new Set();
    this.#listeners.set(runId, entries.add(entry));
    if (!this.#polling) {
      this.#polling = new AbortController();
      void this.#poll(this.#polling.signal);
    }
    const stop = this.#stops.get(runId);
    if (stop) entry.hear(stop);
    return () => {
      if (entries.delete(entry) && entries.size === 0) this.#listeners.delete(runId);
      if (this.#listeners.size > 0) return;
      this.#polling?.abort();
      this.#polling = undefined;
    };
  }

  /** Whether a {@link check} is worth its request. */
  get mayMeetRules(): boolean {
    return performance.now() >= this.#checksRestUntil;
  }

  restFromChecks(): void {
    this.#checksRestUntil = performance.now() + CHECK_REST_MS;
  }

  /** Resolves once the server's rules have seen what it has of a run, and any stop has been heard. It never rejects. */
  async check(runId: string): Promise<void> {
    const background = this.#polling?.signal;
    if (!background) return;
    try {
      const { hasRules, events } = await this.#route.post<{ hasRules: boolean; events: ControlEvent[] }>(
        'leases/check',
        { leaseId: this.id, runId },
        { expected: 'events', background },
      );
      if (!hasRules) this.restFromChecks();
      for (const event of events) this.#deliver(event);
    } catch {
      // The poll reports what is wrong.
      if (!background.aborted) this.restFromChecks();
    }
  }

  /** Takes over a paused run, or rejects with why not. It tries through an outage of `patienceMs`. */
  async resume(request: ResumeRequest, patienceMs: number): Promise<Resumed> {
    // With the same id, a request whose answer was lost wins again.
    const input = { ...request, leaseId: this.id, resumeId: uuidv4(), timestamp: Date.now() };
    const deadline = performance.now() + patienceMs;
    for (let failures = 0; ; failures++) {
      try {
        const answer = await this.#route.post<ResumeAnswer>('leases/resume', input, { expected: 'resumed' });
        if (answer.resumed) return answer;
        throw new ClientError(REFUSALS[answer.reason], answer.message);
      } catch (error) {
        if (!isOutage(error as Error) || performance.now() > deadline) throw error;
        await new Promise((resolve) => setTimeout(resolve, delayAfter(failures)));
      }
    }
  }

  async #poll(signal: AbortSignal): Promise<void> {
    let failures = 0;
    while (!signal.aborted) {
      try {
        const { cursor, events } = await this.#route.post<{ cursor: string | null; events: ControlEvent[] }>(
          'leases',
          { leaseId: this.id, runs: [...this.#listeners.keys()], after: this.#cursor },
          { expected: 'events', background: signal },
        );
        if (signal.aborted) return;
        failures = 0;
        this.#cursor = cursor;
        for (const event of events) this.#deliver(event);
      } catch (error) {
        if (signal.aborted) return;
        const isRefusal = this.#noteFailure(error as ClientError);
        await sleep(isRefusal ? AFTER_REFUSAL_MS : delayAfter(failures++), signal, { unref: true });
      }
    }
  }

  #deliver(event: ControlEvent): void {
    if (event.type === 'cancel_request') this.#stops.set(event.runId, event);
    if (this.#stops.size > MOST_STOPS) this.#stops.delete(this.#stops.keys().next().value as string);
    for (const listener of this.#listeners.get(event.runId) ?? []) safely(() => listener.hear(event));
  }

  /** Returns whether the server itself refuses the lease. What a proxy answers may pass, as an outage does. */
  #noteFailure(error: ClientError): boolean {
    if (isOutage(error) || error.code === 'INTERNAL_SERVER_ERROR') return false;
    // A wrong token is reported when events are published.
    if (error.code !== 'UNAUTHENTICATED' && error.code !== 'FORBIDDEN')
      report(`leases are refused, so runs cannot be stopped, and a quiet one looks dead. ${error.message}`);
    if (error.proxyStatus !== undefined) return false;
    for (const listeners of this.#listeners.values())
      for (const listener of listeners) listener.deafen(error);
    return true;
  }
}

function delayAfter(failures: number): number {
  return Math.min(retryDelay(failures), LONGEST_RETRY_MS);
}
