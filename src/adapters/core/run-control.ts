import { AsyncLocalStorage } from 'node:async_hooks';
import { v7 as uuidv7 } from 'uuid';
import type { ClientError } from '../../client/errors.js';
import type { EventInput } from '../../events/event.js';
import type { Approval, ControlEvent, ControlListener } from './lease.js';

export interface Question {
  toolName: string;
  /** What the tool is to be called with. The person who is asked sees it. */
  arguments?: unknown;
  /** Withdraws the question, which then counts as denied. `askApproval` rejects with the signal's reason. */
  signal?: AbortSignal | undefined;
}

export interface Answer {
  granted: boolean;
  comment: string | null;
}

/** A framework's own approval or interrupt. */
export interface ApprovalRequest {
  id: string;
  toolName?: string | undefined;
  callId?: string | undefined;
  arguments?: unknown;
}

/** Adds an event to the run, at the place that the caller is in. */
export type Publish = (event: EventInput) => void;

/** How long a stopped run's work has to end by itself. */
const STOP_GRACE_MS = 1000;
const STOP = Symbol.for('eventail.stop');

/** Whether an error is the reason with which a run was stopped. */
export function isStop(error: unknown): boolean {
  return STOP in Object(error);
}

function eventOf(type: string, details: object): EventInput {
  return { id: uuidv7(), type, details } as EventInput;
}

/** What users have asked of one run: to stop, their answers to its approvals, and their steering. */
export class RunControl implements ControlListener {
  readonly #stop = new AbortController();
  /** The calls under way. They are no listeners of the signal, since Node warns of more than ten. */
  readonly #followers = new Set<() => void>();
  /** The lease is heard in the context of whichever run began to poll. What a stop sets off must not join that run. */
  readonly #inContext = AsyncLocalStorage.snapshot();
  readonly #heard = new Set<string>();
  readonly #steering: ControlEvent[] = [];
  /** The ids of the approvals that have been asked for, each with whether it is still without an answer. */
  readonly #approvals = new Map<string, boolean>();
  /** The calls of `ask` that wait, by the id of their approval. */
  readonly #askers = new Map<string, { resolve(answer: Answer): void; reject(error: unknown): void }>();

  /** `endNow` is called if the run's work has not ended soon after a stop. */
  constructor(private readonly endNow?: () => void) {}

  get signal(): AbortSignal {
    return this.#stop.signal;
  }

  /** The ids of the approvals that have no answer. */
  get waitingApprovals(): string[] {
    return [...this.#approvals].filter(([, waits]) => waits).map(([id]) => id);
  }

  /** Aborts `call` when the run is stopped, unless the returned function has been called. */
  follow(call: AbortController): () => void {
    const abort = () => call.abort(this.signal.reason);
    if (this.signal.aborted) abort();
    this.#followers.add(abort);
    return () => void this.#followers.delete(abort);
  }

  hear(event: ControlEvent): void {
    if (this.#heard.has(event.id)) return;
    this.#heard.add(event.id);
    const { type, details } = event;
    if (type === 'cancel_request') this.#inContext(() => this.#abort(details.reason));
    else if (type === 'steering_request') this.#steering.push(event);
    else if (type === 'approval_response') {
      const id = String(details.approval_id);
      const comment = typeof details.comment === 'string' ? details.comment : null;
      this.#approvals.set(id, false);
      this.#askers.get(id)?.resolve({ granted: details.granted === true, comment });
    }
  }

  deafen(error: ClientError): void {
    for (const asker of this.#askers.values()) asker.reject(error);
  }

  takeSteering(publish: Publish): string[] {
    return this.#steering.splice(0).map(({ details: { content, message_id } }) => {
      publish(eventOf('steering', { content, message_id }));
      return String(content);
    });
  }

  /** Takes the approvals that an earlier part of the run has asked for. */
  restore(approvals: Approval[]): void {
    for (const { id, granted } of approvals) this.#approvals.set(id, granted === null);
  }

  requestApproval({ id, toolName, callId, arguments: given }: ApprovalRequest, publish: Publish): void {
    if (this.#approvals.has(id)) return;
    this.#approvals.set(id, true);
    const details = { approval_id: id, tool_name: toolName, call_id: callId, arguments: given };
    publish(eventOf('approval_request', details));
  }

  /** Records an answer that did not come through the server. It does nothing unless that approval waits. */
  recordAnswer(id: string, { granted, comment }: Partial<Answer>, publish: Publish): void {
    if (!this.#approvals.get(id)) return;
    this.#approvals.set(id, false);
    publish(eventOf('approval_response', { approval_id: id, granted, comment: comment ?? undefined }));
  }

  async ask(
    { signal, ...question }: Question & Pick<ApprovalRequest, 'callId'>,
    publish: Publish,
  ): Promise<Answer> {
    this.signal.throwIfAborted();
    signal?.throwIfAborted();
    const id = uuidv7();
    const withdraw = () => this.#askers.get(id)?.reject(signal?.reason);
    signal?.addEventListener('abort', withdraw);
    // Neither the lease nor a promise keeps the process alive, and it has work left.
    const keepAlive = setInterval(() => {}, 60_000);
    try {
      return await new Promise<Answer>((resolve, reject) => {
        this.#askers.set(id, { resolve, reject });
        this.requestApproval({ ...question, id }, publish);
      });
    } catch (error) {
      if (!this.signal.aborted)
        this.recordAnswer(id, { granted: false, comment: 'The agent withdrew the question.' }, publish);
      throw error;
    } finally {
      clearInterval(keepAlive);
      signal?.removeEventListener('abort', withdraw);
      this.#askers.delete(id);
    }
  }

  #abort(cause: unknown): void {
    if (this.signal.aborted) return;
    // Frameworks send the message on to the user's browser, which is not to read why an operator or a rule has stopped it.
    const reason = new DOMException('The run was stopped.', 'AbortError');
    Object.defineProperties(reason, { [STOP]: { value: true }, cause: { value: cause } });
    this.#stop.abort(reason);
    for (const abort of this.#followers) abort();
    for (const asker of this.#askers.values()) asker.reject(reason);
    if (this.endNow) setTimeout(this.endNow, STOP_GRACE_MS).unref?.();
  }
}
