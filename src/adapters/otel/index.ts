import { watchProcessEnd } from '../core/process-end.js';
import { safely } from '../core/safely.js';
import { type ConnectionOptions, Sender } from '../core/sender.js';
import { encodeSpan, type SdkSpan } from './encode-span.js';
import { HeldTraces } from './held-traces.js';
import { traceTransport } from './trace-transport.js';

export { flush } from '../core/flush.js';
export type { ConnectionOptions };

/** Long enough for an instrumentation to name a span that it has started, and for a short span to be sent only once. */
const GATHER_MS = 20;
const SAMPLED = 1;
const ERROR = 2;
/** An instrumentation may drop a span without ending it, so the oldest open spans are forgotten past this many. */
const MOST_OPEN = 10_000;

/**
 * A span processor for the OpenTelemetry SDK that sends each span when it starts, and again when it ends.
 * It takes the place of an exporter. If one sends to the same server as well, each span is still stored once.
 */
export class EventailSpanProcessor {
  readonly #sender: Sender;
  readonly #held: HeldTraces;
  /** The spans that have started or ended since the last were sent. */
  readonly #changed = new Set<SdkSpan>();
  readonly #open = new Set<SdkSpan>();
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(options: ConnectionOptions = {}) {
    this.#sender = new Sender(traceTransport(options), options, {
      gather: () => this.#send(),
      abort: (error) => this.#abort(error),
    });
    this.#held = new HeldTraces(this.#sender);
    watchProcessEnd();
  }

  onStart(span: SdkSpan): void {
    if (!this.#note(span)) return;
    this.#open.add(span);
    if (this.#open.size <= MOST_OPEN) return;
    const oldest = this.#open.values().next().value as SdkSpan;
    this.#open.delete(oldest);
    this.#held.release(oldest);
  }

  onEnd(span: SdkSpan): void {
    this.#open.delete(span);
    const isLocalRoot = !span.parentSpanContext || span.parentSpanContext.isRemote;
    if (!this.#note(span) || !isLocalRoot) return;
    void this.#send();
    safely(() => this.#sender.beforeFreezing());
  }

  /** Waits for the server, for five seconds at most. `flush` also tells whether all was stored. */
  async forceFlush(): Promise<void> {
    await this.#sender.flush();
  }

  async shutdown(): Promise<void> {
    await this.#send();
    await this.#sender.beforeExit();
  }

  /** Has a span sent soon, and returns whether it is one to send. */
  #note(span: SdkSpan): boolean {
    if (!(span.spanContext().traceFlags & SAMPLED)) return false;
    this.#changed.add(span);
    this.#timer ??= setTimeout(() => this.#send(), GATHER_MS);
    return true;
  }

  async #send(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    for (const span of this.#changed) {
      const { resource } = span;
      if (resource.asyncAttributesPending) await resource.waitForAsyncAttributes?.().catch(() => {});
      if (this.#changed.delete(span)) safely(() => this.#add(span));
    }
  }

  #add(span: SdkSpan): void {
    const leaseId = this.#open.has(span) ? this.#held.hold(span) : undefined;
    this.#sender.add(encodeSpan(span, { leaseId }));
    if (span.ended) this.#held.release(span);
  }

  /** Queues all spans at once, and the open ones as ended. The spans themselves, which others may export, stay as they are. */
  #abort(error: string | undefined): void {
    const status = { code: ERROR, message: error ?? 'AbortError: The process ended.' };
    for (const span of new Set([...this.#open, ...this.#changed]))
      safely(() => this.#sender.add(encodeSpan(span, span.ended ? {} : { cutShort: status })));
    this.#open.clear();
    this.#changed.clear();
  }
}
