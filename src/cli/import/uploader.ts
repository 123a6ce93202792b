import { DEFAULT_LIMITS } from '../../core/limits.js';
import { type IngestReport, lineError, STORE_HEADER } from '../../ingest/jsonl/records.js';
import { type Answer, type EventsEndpoint, errorIn, limitOf, refusalOf } from '../events-endpoint.js';
import { nextBatch, type Parameters, type Size, type Upload, USUAL } from './batch.js';

export type Counts = Omit<IngestReport, 'errors'>;

/** The server refused or is gone, so no further file would fare better. */
export class UploadError extends Error {}

type Report = IngestReport & { otherLogs?: number };

function reportIn({ status, text }: Answer): Report | undefined {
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
  /** The log records that the server did not keep. */
  otherLogs = 0;
  /** The id of the store that gave the latest answer. */
  storeId: string | undefined;
  /** Called when sending has failed for good. */
  onFailure: (() => void) | undefined;
  /** How long to wait for a server that is away, if not the usual time. */
  patienceMs: number | undefined;
  #hasReport = false;
  readonly #queue: Upload[] = [];
  #queuedLength = 0;
  readonly #most: Size = { uploads: Number.POSITIVE_INFINITY, bytes: DEFAULT_LIMITS.otlpBytes };
  readonly #told = new Set<string>();
  #request: Promise<void> | undefined;
  #failure: UploadError | undefined;

  constructor(
    private readonly endpoint: EventsEndpoint,
    private readonly otlpParameters: Parameters,
    private readonly onRejection: (message: string) => void,
  ) {}

  /** Adds what one record gave. Returns false, as a stream's `write` does, if {@link send} should be awaited next. */
  add(uploads: readonly Upload[]): boolean {
    for (const upload of uploads) {
      this.#queue.push(upload);
      this.#queuedLength += upload.json?.length ?? 0;
    }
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

  /** Sends nothing, to learn {@link storeId}, and that the server takes events from this process. */
  async greet(): Promise<void> {
    await this.#sendBatch();
  }

  get #full(): boolean {
    return this.#queue.length >= USUAL.uploads || this.#queuedLength >= USUAL.bytes;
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

  async #sendBatch(): Promise<void> {
    const { uploads, isOtlp, parameters, body } = nextBatch(this.#queue, this.#most);
    const { endpoint, otlpParameters, patienceMs } = this;
    const answer = await endpoint.request(
      isOtlp ? { report: 'true', ...otlpParameters } : parameters,
      body,
      (response) => this.#read(response),
      { path: isOtlp ? '/v1/traces' : '/events', patienceMs },
    );
    const report = reportIn(answer);
    this.#hasReport ||= report !== undefined;
    if (report) return this.#settle(uploads, report);
    const reason = refusalOf(answer);
    if (answer.status !== 413) throw new Error(reason);
    // The server, or a proxy before it, has lower limits than the defaults.
    if (uploads.length === 1) this.#settle(uploads, { errors: [{ line: 1, reason }] });
    else if (limitOf(answer) === 'batchEvents') this.#most.uploads = Math.ceil(uploads.length / 2);
    else this.#most.bytes = Math.min(this.#most.bytes, body.length) / 2;
  }

  /** Once Eventail has answered here, another's answer is a proxy's that stands in for it, and the request is repeated. */
  async #read(response: Response): Promise<Answer> {
    const answer = { status: response.status, text: await response.text() };
    this.storeId = response.headers.get(STORE_HEADER) ?? this.storeId;
    const isProxy = this.#hasReport && answer.status !== 413 && !reportIn(answer) && !errorIn(answer);
    if (isProxy) throw new Error(`A proxy answered with status ${answer.status}`);
    return answer;
  }

  #settle(batch: Upload[], report: Partial<Report>): void {
    this.#queue.splice(0, batch.length);
    for (const name of ['stored', 'duplicates', 'dropped'] as const) this.counts[name] += report[name] ?? 0;
    this.otherLogs += report.otherLogs ?? 0;
    // The server numbers what it was sent from 1.
    const reasons = new Map(report.errors?.map(({ line, reason }) => [line, reason]));
    let sent = 0;
    for (const upload of batch) {
      this.#queuedLength -= upload.json?.length ?? 0;
      const reason = upload.error ?? reasons.get(++sent);
      if (reason === undefined) continue;
      this.counts.rejected++;
      if (this.#told.has(reason)) continue;
      if (upload.once) this.#told.add(reason);
      const error = lineError(upload, upload.label ? `${upload.label}: ${reason}` : reason);
      this.onRejection(`${upload.origin.locate(error.line)}: ${error.reason}`);
    }
  }
}
