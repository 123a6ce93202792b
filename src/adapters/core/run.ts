import { v7 as uuidv7 } from 'uuid';
import { encodeEvent } from '../../client/encode-event.js';
import type { EventInput } from '../../events/event.js';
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
  #id: string | undefined;
  #first: EventInput | undefined;
  #findId: (() => string | undefined) | undefined;
  #threadId: string | undefined;
  readonly #labelKeys = new Set<string>();

  constructor(
    readonly sender: Sender,
    { id, findId, startId, declared }: RunStart<Declared>,
  ) {
    this.#id = id;
    this.#findId = findId;
    this.startId = startId;
    this.declared = declared;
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

  publish(event: EventInput): void {
    if (this.#id === undefined && !this.#first) {
      this.#first = event;
      return;
    }
    this.release();
    this.sender.add(encode({ ...event, runId: this.id }));
  }

  /** Stops waiting for the trace's id. */
  release(): void {
    const first = this.#first;
    this.#first = undefined;
    if (first) this.sender.add(encode({ ...first, runId: this.id }));
  }
}
