import type { OperationRequest } from './documents.js';
import { type ClientError, isolate } from './errors.js';
import { Resumable } from './resumable.js';
import type { Subscriber, Subscriptions } from './subscriptions.js';

export interface Observer<Data> {
  /** If it throws, the subscription ends with that error. */
  next(data: Data): void;
  /** The subscription has ended for a reason that no retry can mend. Without it, that is an unhandled rejection. */
  error?(error: ClientError): void;
  /** The client was closed. */
  complete?(): void;
  /** The server has the subscription now. Called at the start, and again after each `disconnected`. */
  connected?(): void;
  /** It is off the socket and will resume: after an outage, which is the `cause`, or at once with a new token. */
  disconnected?(cause?: ClientError): void;
}

/** Call it to unsubscribe. */
export interface Subscription {
  (): void;
  /** Resolves when the start is fixed: whatever anyone publishes from then on is delivered. */
  readonly ready: Promise<void>;
}

/** A subscription that its owner can take off the socket for a while. */
export interface Observation {
  subscription: Subscription;
  isLog: boolean;
  pause(): void;
  resume(): void;
}

export function observe(
  subscriptions: Subscriptions,
  request: OperationRequest,
  observer: Omit<Observer<never>, 'next'> & Pick<Subscriber, 'next'>,
): Observation {
  let started!: () => void;
  let failed!: (error: unknown) => void;
  const ready = new Promise<void>((resolve, reject) => {
    started = resolve;
    failed = reject;
  });
  ready.catch(() => {}); // the observer is told, whether or not anyone awaits this
  let ended = false;
  const end = (error?: Error) => {
    if (ended) return;
    ended = true;
    if (!error) {
      started();
      observer.complete?.();
      return;
    }
    failed(error);
    if (!observer.error) throw error;
    observer.error(error as ClientError);
  };

  let subscriber: Subscriber | undefined;
  const resume = () => {
    try {
      const { next, connected, disconnected } = observer;
      subscriber ??= { resumable: new Resumable(request), started, next, end, connected, disconnected };
      if (!ended) subscriptions.add(subscriber);
    } catch (error) {
      // Later, so that the observer is never called before its owner has the subscription.
      queueMicrotask(() => isolate(() => end(error as Error)));
    }
  };
  const pause = () => subscriber && subscriptions.remove(subscriber);
  const stop = () => {
    ended = true;
    started();
    pause();
  };
  resume();
  return {
    subscription: Object.assign(stop, { ready }),
    isLog: subscriber?.resumable.isLog ?? false,
    pause,
    resume,
  };
}
