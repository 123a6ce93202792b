// Version 7 tells an integration of a stream's end as it calls the caller's `onFinish`, and never of that callback's
// own end. But it closes the stream only after the callback. So each reader of a result holds the `withRun` around it.
import { type Method, patch } from '../core/patch.js';
import { followStream } from '../core/returned-stream.js';
import { safely } from '../core/safely.js';
import { holdRun } from '../core/scope.js';
import { currentScope } from '../core/span.js';

/** The class of a result is not exported. A call without a prompt gives an instance, and reaches no model. */
function resultPrototype(streamText: Method): object {
  const model = { specificationVersion: 'v3', provider: 'eventail', modelId: 'none', supportedUrls: {} };
  return Object.getPrototypeOf(streamText({ model, telemetry: { isEnabled: false }, onError() {} }));
}

export function holdRunsUntilStreamsClose(streamText: Method): void {
  // Every way to read a result, such as `text`, `consumeStream` or a response, gets its stream here.
  patch("the AI SDK's result", resultPrototype(streamText), 'teeStream', (original) => {
    return function (...args) {
      const stream = original.apply(this, args);
      return (currentScope().declared?.isBusy && safely(() => followStream(stream, holdRun))) || stream;
    };
  });
}
