// Version 7 lets an integration wrap a call of a model, but not add to its signal. So where the application calls the
// SDK's own functions, the signal goes to the requests that the provider makes with `fetch` during that call.
import { AsyncLocalStorage } from 'node:async_hooks';
import { shared } from '../core/shared.js';

/** Around one call of a model. Its signal is taken away once the model has answered, since a context may live on. */
export interface ModelRequests {
  signal: AbortSignal | undefined;
}

export const modelRequests = shared('ai-sdk-requests', () => new AsyncLocalStorage<ModelRequests>());
const wrapped = shared('ai-sdk-fetches', () => new WeakSet<typeof fetch>());

/** Wraps the global `fetch`, again if it has been replaced. Outside `modelRequests` that changes nothing. */
export function watchFetch(): void {
  if (wrapped.has(globalThis.fetch)) return;
  // A Proxy keeps what others have put on the function, as Next.js does.
  const watched = new Proxy(globalThis.fetch, {
    apply(original, self, args: Parameters<typeof fetch>) {
      const stop = modelRequests.getStore()?.signal;
      if (!stop) return Reflect.apply(original, self, args);
      const [input, init] = args;
      const given = init?.signal ?? (input instanceof Request ? input.signal : undefined);
      const signal = given ? AbortSignal.any([given, stop]) : stop;
      return Reflect.apply(original, self, [input, { ...init, signal }]);
    },
  });
  wrapped.add(watched);
  Reflect.set(globalThis, 'fetch', watched);
}

/** Rejects when the signal is aborted, though `work` may go on. After an abort, it does not begin. */
export async function untilAborted<Result>(signal: AbortSignal, work: () => PromiseLike<Result>) {
  signal.throwIfAborted();
  let abort = () => {};
  const aborted = new Promise<never>((_, reject) => {
    abort = () => reject(signal.reason);
  });
  signal.addEventListener('abort', abort);
  try {
    return await Promise.race([aborted, work()]);
  } finally {
    signal.removeEventListener('abort', abort);
  }
}

/** Runs a call of a model, so that `signal` ends its requests and their streams. */
export async function stoppably<Result>(signal: AbortSignal, execute: () => PromiseLike<Result>) {
  const requests: ModelRequests = { signal };
  watchFetch();
  try {
    return await untilAborted(signal, () => modelRequests.run(requests, execute));
  } finally {
    requests.signal = undefined;
  }
}
