import { v7 as uuidv7 } from 'uuid';
import type { EventInput } from '../events/event.js';
import { encodeEvent } from './encode-event.js';
import { ClientError, isolate } from './errors.js';
import { Outbox, type OutboxOptions } from './outbox.js';

export interface PublisherOptions {
  /** Characters of JSON that unsent events may take. Past it, new events are refused and reported. Default: 64 Mi. */
  bufferSize?: number | undefined;
  /** Told of each event that the client gives up on. Default: `console.error`, once for the same cause in a row. */
  onPublishError?: ((error: ClientError, event: EventInput) => void) | undefined;
  /** Told when publishing meets an outage, through which it keeps trying. Default: `console.warn`. */
  onPublishDelay?: ((error: ClientError) => void) | undefined;
}

export function warnOfDelay(error: ClientError): void {
  console.warn(`Eventail: events are waiting to be published. ${error.message}`);
}

/** Gives events their ids, queues them, and reports those that are given up on. */
export class Publisher {
  readonly #outbox: Outbox;
  #lastLogged: string | undefined;

  constructor(
    transport: Pick<OutboxOptions, 'send' | 'pipe'>,
    private readonly options: PublisherOptions,
  ) {
    this.#outbox = new Outbox({
      ...transport,
      bufferSize: options.bufferSize,
      onDelay: (error) => isolate(() => (options.onPublishDelay ?? warnOfDelay)(error)),
      onSettled: (error, json) => {
        if (error) this.#report(error, JSON.parse(json));
        else this.#lastLogged = undefined;
      },
    });
  }

  publish(input: EventInput): string {
    const given = input?.id;
    const event = { ...input, id: given == null || given === '' ? uuidv7() : given };
    const refusal = this.#enqueue(event);
    if (refusal) {
      this.#outbox.countLoss(refusal);
      this.#report(refusal, event);
    }
    return event.id;
  }

  flush(signal?: AbortSignal): Promise<void> {
    return this.#outbox.flush(signal);
  }

  /** Gives up on what is still unsent. */
  close(): void {
    this.#outbox.close();
  }

  #enqueue(event: EventInput): ClientError | undefined {
    try {
      return this.#outbox.add(encodeEvent(event));
    } catch (cause) {
      const [reason] = String((cause as Error)?.message).split('\n');
      return new ClientError('BAD_USER_INPUT', `The event cannot be written as JSON: ${reason}.`, { cause });
    }
  }

  #report(error: ClientError, event: EventInput): void {
    const { onPublishError } = this.options;
    if (onPublishError) isolate(() => onPublishError(error, event));
    else if (error.message !== this.#lastLogged) {
      this.#lastLogged = error.message;
      console.error(`Eventail: the event ${JSON.stringify(event.id)} was not published. ${error.message}`);
    }
  }
}
