import { safely } from '../core/safely.js';
import { type ConnectionOptions, Sender } from '../core/sender.js';
import { encodeSpan, type SdkSpan } from './encode-span.js';
import { traceTransport } from './trace-transport.js';

export type { ConnectionOptions };

/** Long enough for an instrumentation to name a span that it has started, and for a short span to be sent only once. */
const GATHER_MS = 20;
const SAMPLED = 1;

/**
 * A span processor for the OpenTelemetry SDK that sends each span when it starts, and again when it ends.
 * It takes the place of an exporter. If one sends to the same server as well, each span is still stored once.
 */
export class EventailSpanProcessor {
  readonly #sender: Sender;
  /** The spans that have started or ended since the last were sent. */
  readonly #changed = new Set<SdkSpan>();
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(options: ConnectionOptions = {}) {
    this.#sender = new Sender(traceTransport(options), options);
  }

  onStart(span: SdkSpan): void {
    if (!(span.spanContext().traceFlags & SAMPLED)) return;
    this.#changed.add(span);
    this.#timer ??= setTimeout(() => this.#send(), GATHER_MS);
  }

  onEnd(span: SdkSpan): void {
    this.onStart(span);
    const isLocalRoot = !span.parentSpanContext || span.parentSpanContext.isRemote;
    if (!isLocalRoot || !this.#changed.has(span)) return;
    void this.#send();
    safely(() => this.#sender.beforeFreezing());
  }

  /** Waits for the server, for five seconds at most. */
  async forceFlush(): Promise<void> {
    await this.#send();
    await this.#sender.flush();
  }

  async shutdown(): Promise<void> {
    await this.#send();
    await this.#sender.beforeExit();
  }

  async #send(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    for (const span of this.#changed) {
      const { resource } = span;
      if (resource.asyncAttributesPending) await resource.waitForAsyncAttributes?.().catch(() => {});
      if (this.#changed.delete(span)) safely(() => this.#sender.add(encodeSpan(span)));
    }
  }
}
