// Version 7 tells an integration of a stream's end as it calls the caller's `onFinish`, and never of that callback's
// own end. But it closes the stream only after the callback. So each reader of a result holds the `withRun` around it.
import { type Method, patch } from '../core/patch.js';
import { followStream } from '../core/returned-stream.js';
import { isStop } from '../core/run-control.js';
import { safely } from '../core/safely.js';
import { holdRun } from '../core/scope.js';
import { currentScope } from '../core/span.js';
import type { Part } from './shapes.js';

interface Result {
  rejectResultPromises?(error: unknown): void;
}

/** The class of a result is not exported. A call without a prompt gives an instance, and reaches no model. */
function resultPrototype(streamText: Method): object {
  const model = { specificationVersion: 'v3', provider: 'eventail', modelId: 'none', supportedUrls: {} };
  return Object.getPrototypeOf(streamText({ model, telemetry: { isEnabled: false }, onError() {} }));
}

/** A stop that the SDK was given no signal for reaches it as an error. This ends the stream as an abort would have. */
function abortedOnStop(result: Result, stream: ReadableStream<{ part: Part }>): ReadableStream {
  const reader = stream.getReader();
  const pull = async (controller: ReadableStreamDefaultController) => {
    try {
      const { done, value } = await reader.read();
      if (done) return controller.close();
      if (value.part?.type === 'error' && isStop(value.part.error)) throw value.part.error;
      controller.enqueue(value);
    } catch (error) {
      if (!isStop(error)) throw error;
      result.rejectResultPromises?.(error);
      reader.cancel(error).catch(() => {});
      controller.enqueue({ part: { type: 'abort', reason: (error as Error).message } });
      controller.close();
    }
  };
  return new ReadableStream({ pull, cancel: (reason) => reader.cancel(reason) }, { highWaterMark: 0 });
}

export function watchStreamEnds(streamText: Method): void {
  // Every way to read a result, such as `text`, `consumeStream` or a response, gets its stream here.
  patch("the AI SDK's result", resultPrototype(streamText), 'teeStream', (original) => {
    return function (...args) {
      const plain = original.apply(this, args);
      const stream = safely(() => abortedOnStop(this, plain)) ?? plain;
      return (currentScope().declared?.isBusy && safely(() => followStream(stream, holdRun))) || stream;
    };
  });
}
