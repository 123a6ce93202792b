import { AsyncLocalStorage } from 'node:async_hooks';
import { CallSignal } from '../core/call-signal.js';
import { patch } from '../core/patch.js';
import { ReaderWatch } from '../core/reader-watch.js';
import { safely } from '../core/safely.js';
import { shared } from '../core/shared.js';
import type { Span } from '../core/span.js';

/** A call of `stream()` or of a model. The handler puts the first span here that begins within it. */
interface Call {
  span?: Span;
  signal: CallSignal;
  outer: Call | undefined;
}

const calls = shared('langchain-calls', () => new AsyncLocalStorage<Call>());

/** Ties a span that has just begun to the calls that began it. */
export function tieToCalls(span: Span): void {
  for (let call = calls.getStore(); call && !call.span; call = call.outer) {
    call.span = span;
    call.signal.follow(span);
  }
}

function callWith(given: AbortSignal | undefined): Call {
  return { signal: new CallSignal(given), outer: calls.getStore() };
}

/** A stream of the same class and chunks, which reads no further ahead, and cancels `span` when its reader leaves it. */
function watched(stream: ReadableStream, span: Span | undefined): ReadableStream {
  const reader = stream.getReader();
  let isReading = false;
  // A graph runs to its end unread. Any other stream stands still, and would keep its `withRun` open for good.
  const watch =
    span?.run.declared && span.kind !== 'agent' ? new ReaderWatch(span, () => isReading) : undefined;
  watch?.progress();
  const source = {
    async pull(controller: ReadableStreamDefaultController) {
      isReading = true;
      const { done, value } = await reader.read().finally(() => {
        isReading = false;
      });
      watch?.progress();
      if (done) controller.close();
      else controller.enqueue(value);
    },
    async cancel(reason: unknown) {
      await Promise.all([safely(() => span?.end({ outcome: 'cancelled' })), reader.cancel(reason)]);
    },
  };
  return new (stream.constructor as typeof ReadableStream)(source, { highWaterMark: 0 });
}

/**
 * LangChain calls no callback when a reader leaves a stream, as with `break`. So each `stream()` of the module
 * `@langchain/core/runnables` is wrapped, and cancels its span. It also gets the signal of its run, as
 * every graph does by this, since a graph's `invoke` streams. `inherited` gives the signal of the call around it.
 */
export function watchStreams(runnables: object, inherited: () => AbortSignal | undefined): void {
  for (const { prototype } of Object.values(runnables)) {
    if (!prototype || !Object.hasOwn(prototype, 'stream')) continue;
    patch("LangChain's Runnable", prototype, 'stream', (original) => {
      return async function (input, options, ...rest) {
        const call = callWith(options?.signal ?? inherited());
        const config = { ...options, signal: call.signal.signal };
        const stream = await calls.run(call, () => original.call(this, input, config, ...rest));
        // A subclass, such as LangGraph's, has a constructor of its own, and wraps a stream that is watched already.
        if (Object.getPrototypeOf(stream?.constructor ?? {}) !== ReadableStream) return stream;
        return watched(stream, call.span);
      };
    });
  }
}

/**
 * Gives a model the signal of its run, also outside a graph or a stream. A model's options are part of its cache's key,
 * so that happens after the cache is asked. `spanOfRun` finds the span of one of LangChain's run managers.
 */
export function watchModel(
  model: { prototype: object } | undefined,
  spanOfRun: (manager: unknown) => Span | undefined,
): void {
  patch("LangChain's model", model?.prototype, '_generateUncached', (original) => {
    return function (prompts, options, ...rest) {
      const call = callWith(options?.signal);
      // With a cache, the model's span has begun by now.
      const [, started] = rest;
      const span = safely(() => spanOfRun(started?.[0]));
      if (span) call.signal.follow(span);
      return calls.run(call, () =>
        original.call(this, prompts, { ...options, signal: call.signal.signal }, ...rest),
      );
    };
  });
}
