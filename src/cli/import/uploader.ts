import { DEFAULT_LIMITS } from '../../core/limits.js';
import type { Place } from '../../ingest/jsonl/record-splitter.js';
import { type IngestReport, type LineError, lineError } from '../../ingest/jsonl/records.js';
import { type Answer, type EventsEndpoint, refusalOf } from '../events-endpoint.js';

/** A request of this size keeps a live server busy only briefly. */
const BATCH_EVENTS = 2000;
const BATCH_BYTES = DEFAULT_LIMITS.requestBytes / 8;

/** An event's JSON line, or why a record gave none. Both queue up, so that rejections are told in order. */
export type Upload = Place & ({ json: string; error?: undefined } | { json?: undefined; error: string });

export type Counts = Omit<IngestReport, 'errors'>;

/** The server refused or is gone, so no further file would fare better. */
export class UploadError extends Error {}

function reportIn({ status, text }: Answer): IngestReport | undefined {
  if (status !== 200 && status !== 422) return undefined;
  try {
    const report = JSON.parse(text);
    return typeof report.stored === 'number' ? report : undefined;
  } catch {
    return undefined;
  }
}

/** Sends events in order, one request at a time. What is added during a request makes up the next. */
export class Uploader {
  readonly counts: Counts = { stored: 0, duplicates: 0, dropped: 0, rejected: 0 };
  /** Called when sending has failed for good. */
  onFailure: (() => void) | undefined;
  readonly #queue: Upload[] = [];
  #queuedLength = 0;
  #maxEvents = BATCH_EVENTS;
  #maxBytes = BATCH_BYTES;
  #request: Promise<void> | undefined;
  #failure: UploadError | undefined;

  constructor(
    private readonly endpoint: EventsEndpoint,
    readonly parameters: Record<string, string | undefined>,
    private readonly onRejection: (error: LineError) => void,
  ) {}

  /** Returns false, as a stream's `write` does, if {@link send} should be awaited before more is added. */
  add(upload: Upload): boolean {
    this.#queue.push(upload);
    this.#queuedLength += upload.json?.length ?? 0;
    return !this.#full;
  }

  /** Sees that the queue is on its way, and waits until it has room. */
  async send(): Promise<void> {
    this.#start();
    while (this.#full && this.#request) await this.#request;
    if (this.#failure) throw this.#failure;
  }

  /** Waits until all that was added is acknowledged. */
  async finish(): Promise<void> {
    this.#start();
    while (this.#request) await this.#request;
    if (this.#failure) throw this.#failure;
  }

  get #full(): boolean {
    return this.#queue.length >= BATCH_EVENTS || this.#queuedLength >= BATCH_BYTES;
  }

  #start(): void {
    if (this.#request || this.#failure || this.#queue.length === 0) return;
    this.#request = this.#sendBatch()
      .catch((error) => {
        this.#failure = new UploadError(error.message);
        this.onFailure?.();
      })
      .then(() => {
        this.#request = undefined;
        this.#start();
      });
  }

  #nextBatch(): Upload[] {
    let [count, bytes] = [0, 0];
    for (const { json = '' } of this.#queue) {
      bytes += Buffer.byteLength(json) + 1;
      if (count > 0 && (count === this.#maxEvents || bytes > this.#maxBytes)) break;
      count++;
    }
    return this.#queue.slice(0, count);
  }

  async #sendBatch(): Promise<void> {
    const batch = this.#nextBatch();
    // A blank line stands for a record that could not be read, so line numbers are places in the batch.
    const body = batch.map(({ json }) => json ?? '').join('\n');
    const answer = await this.endpoint.request(this.parameters, body, async (response) => {
      return { status: response.status, text: await response.text() };
    });
    const report = reportIn(answer);
    if (report) return this.#settle(batch, report);
    const reason = refusalOf(answer);
    if (answer.status !== 413 || reason.includes('"indexBytes"')) throw new Error(reason);
    // The server, or a proxy before it, has lower limits than the defaults.
    if (reason.includes('"batchEvents"')) this.#maxEvents = Math.ceil(batch.length / 2);
    else if (batch.length > 1) this.#maxBytes = Buffer.byteLength(body) / 2;
    if (batch.length === 1) this.#settle(batch, { errors: [{ line: 1, reason }] });
  }

  #settle(
    batch: Upload[],
    { stored = 0, duplicates = 0, dropped = 0, errors = [] }: Partial<IngestReport>,
  ): void {
    this.#queue.splice(0, batch.length);
    this.counts.stored += stored;
    this.counts.duplicates += duplicates;
    this.counts.dropped += dropped;
    const reasons = new Map(errors.map(({ line, reason }) => [line - 1, reason]));
    for (const [index, upload] of batch.entries()) {
      this.#queuedLength -= upload.json?.length ?? 0;
      const reason = upload.error ?? reasons.get(index);
      if (reason === undefined) continue;
      this.counts.rejected++;
      this.onRejection(lineError(upload, reason));
    }
  }
}
