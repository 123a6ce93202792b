import type { Destination } from '../destination.js';

/** Once a run has a thread, every span that is stored takes one. So its latest few events tell. */
const LATEST_EVENTS = 8;

/** What one request says of threads. A span takes its own, else that of the span around it, else its run's. */
export class Threads {
  /** By the id of the span's start. */
  readonly #spans = new Map<string, { parent: string | null; thread: string | null }>();
  /** For each run, the thread of its earliest span that names one. */
  readonly #named = new Map<string, { thread: string; start: number }>();
  readonly #ofStoredRuns = new Map<string, string | null>();
  readonly #inherited = new Map<string, string | null>();

  constructor(private readonly destination: Destination) {}

  note(
    span: { runId: string; start: number },
    id: string,
    parent: string | null,
    thread: string | null,
  ): void {
    this.#spans.set(id, { parent, thread: thread ?? this.#spans.get(id)?.thread ?? null });
    if (thread && span.start < (this.#named.get(span.runId)?.start ?? Number.POSITIVE_INFINITY)) {
      this.#named.set(span.runId, { thread, start: span.start });
    }
  }

  /** The thread of the span whose start has this id. Call it once all the request's spans are noted. */
  async of(runId: string, id: string): Promise<string | null> {
    return (await this.#around(id)) ?? (await this.#ofRun(runId)) ?? this.#named.get(runId)?.thread ?? null;
  }

  async #around(first: string): Promise<string | null> {
    const path = new Set<string>();
    let thread: string | null | undefined;
    for (let id: string | null = first; id && thread === undefined && !path.has(id); ) {
      path.add(id);
      const span = this.#spans.get(id);
      thread = span?.thread ?? this.#inherited.get(id);
      if (!span && thread === undefined) thread = (await this.destination.find([id])).get(id)?.threadId;
      id = span?.parent ?? null;
    }
    for (const id of path) this.#inherited.set(id, thread ?? null);
    return thread ?? null;
  }

  async #ofRun(runId: string): Promise<string | null> {
    if (!this.#ofStoredRuns.has(runId)) {
      const latest = await this.destination.eventsOf(runId, LATEST_EVENTS);
      this.#ofStoredRuns.set(runId, latest.find((event) => event.threadId)?.threadId ?? null);
    }
    return this.#ofStoredRuns.get(runId) ?? null;
  }
}
