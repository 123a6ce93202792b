import { AsyncLocalStorage } from 'node:async_hooks';
import { patch } from '../core/patch.js';
import { ReaderWatch } from '../core/reader-watch.js';
import { safely } from '../core/safely.js';
import { shared } from '../core/shared.js';
import type { Span } from '../core/span.js';

/** A call of `stream()`. The handler puts the first span here that begins within it. */
interface StreamCall {
  span?: Span;
  outer: StreamCall | undefined;
}

const calls = shared('langchain-streams', () => new AsyncLocalStorage<StreamCall>());

/** Ties a span that has just begun to the calls of `stream()` that began it. */
export function tieToStream(span: Span): void {
  for (let call = calls.getStore(); call && !call.span; call = call.outer) call.span = span;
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
 * `@langchain/core/runnables` is wrapped, and cancels its span.
 */
export function watchStreams(runnables: object): void {
  for (const { prototype } of Object.values(runnables)) {
    if (!prototype || !Object.hasOwn(prototype, 'stream')) continue;
    patch("LangChain's Runnable", prototype, 'stream', (original) => {
      return async function (...args) {
        const call: StreamCall = { outer: calls.getStore() };
        const stream = await calls.run(call, () => original.apply(this, args));
        // A subclass, such as LangGraph's, has a constructor of its own, and wraps a stream that is watched already.
        if (Object.getPrototypeOf(stream?.constructor ?? {}) !== ReadableStream) return stream;
        return watched(stream, call.span);
      };
    });
  }
}
