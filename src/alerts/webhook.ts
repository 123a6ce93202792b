import { createHash } from 'node:crypto';
import type { Webhook as Signer } from 'standardwebhooks';
import type { Failure } from '../client/consumer-loop.js';
import type { EventRecord } from '../event-system/index.js';
import type { Body } from '../events/event.js';
import type { Store } from '../store/store.js';
import { messageOf, missedMessage, type WebhookMessage } from './message.js';
import type { Receiver } from './server-consumer.js';
import { slackMessage } from './slack.js';

/** The answers of a receiver, or of its proxy, that is down or busy. They say nothing against the event. */
const OUTAGES = new Set([408, 425, 429, 502, 503, 504]);
/** A receiver that says no is asked again for a few seconds. */
const REFUSAL_ATTEMPTS = 5;
/** One that fails may have an outage of its own, or fail on this one event. It is given about an hour. */
const ERROR_ATTEMPTS = 125;

export interface WebhookSettings {
  url: string;
  /** Each signs every message, so that a secret can be replaced without a gap. */
  secret?: Signer[] | undefined;
  format: 'json' | 'slack';
  headers: Record<string, string>;
  timeoutMs: number;
  attempts?: number | undefined;
}

/** Posts a consumer's events. Its URL, secrets and headers, and whatever the receiver answers, go into no failure. */
export class Webhook implements Receiver {
  /** @param viewer Gives the project's URL, if that is known. */
  constructor(
    private readonly store: Store,
    private readonly name: string,
    private readonly settings: WebhookSettings,
    private readonly viewer: () => string | undefined,
  ) {}

  async receive(event: EventRecord, body: Body, signal: AbortSignal): Promise<Failure | undefined> {
    return this.#post(await messageOf(this.store, event, body, this.viewer()), event.position, signal);
  }

  tellMissed(id: string, signal: AbortSignal): Promise<Failure | undefined> {
    return this.#post(missedMessage(id, this.name, this.viewer()), 0, signal);
  }

  /** The same on every attempt and server. An event's own id may be unfit for a header, and recur in another project. */
  #idOf({ event }: WebhookMessage, position: number): string {
    const parts = JSON.stringify([this.store.cursors.logId, this.name, event.id, position]);
    return `msg_${createHash('sha256').update(parts).digest('hex').slice(0, 32)}`;
  }

  #headersFor(id: string, body: string): Headers {
    const time = new Date();
    const signatures = this.settings.secret?.map((signer) => signer.sign(id, time, body));
    const headers = new Headers({ 'user-agent': 'Eventail', 'content-type': 'application/json' });
    for (const [name, value] of Object.entries(this.settings.headers)) headers.set(name, value);
    headers.set('webhook-id', id);
    headers.set('webhook-timestamp', String(Math.floor(time.getTime() / 1000)));
    if (signatures) headers.set('webhook-signature', signatures.join(' '));
    return headers;
  }

  async #post(message: WebhookMessage, position: number, stop: AbortSignal): Promise<Failure | undefined> {
    const { url, format, timeoutMs } = this.settings;
    const body = JSON.stringify(format === 'slack' ? slackMessage(message, this.store.project) : message);
    const headers = this.#headersFor(this.#idOf(message, position), body);
    const timeout = AbortSignal.timeout(timeoutMs);
    try {
      const signal = AbortSignal.any([stop, timeout]);
      const response = await fetch(url, { method: 'POST', headers, body, redirect: 'manual', signal });
      // The status says all, and a body could be without end.
      await response.body?.cancel().catch(() => {});
      return response.ok ? undefined : this.#failureOf(response);
    } catch (error) {
      if (timeout.aborted)
        return { reason: `The receiver did not answer in ${timeoutMs} ms.`, attempts: null };
      // The error's message would name the address.
      const code = ((error as Error).cause as NodeJS.ErrnoException | undefined)?.code;
      return { reason: `The receiver could not be reached${code ? `: ${code}` : ''}.`, attempts: null };
    }
  }

  #failureOf({ status, headers }: Response): Failure {
    const reason = `The receiver answered ${status}${status < 400 ? ', and redirects are not followed' : ''}.`;
    const attempts = this.settings.attempts ?? (status < 500 ? REFUSAL_ATTEMPTS : ERROR_ATTEMPTS);
    const asked = headers.get('retry-after') ?? '';
    const retryAfterMs = (/^\d+$/.test(asked) ? Number(asked) * 1000 : Date.parse(asked) - Date.now()) || 0;
    return { reason, attempts: OUTAGES.has(status) ? null : attempts, retryAfterMs };
  }
}
