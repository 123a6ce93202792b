import { type Method, patch } from '../core/patch.js';
import type { Recorder } from '../core/recorder.js';
import { safely } from '../core/safely.js';
import {
  Integration,
  NAME,
  REGISTRY,
  registered,
  type WatchedStream,
  watchedStreams,
} from './integration.js';
import type { Part } from './shapes.js';
import { ChannelListener, listen } from './tracing-channel.js';
import { hasTransforms, TransformedText } from './transformed-text.js';
import { type Model, resolveModel, type WithGateway, watchModel } from './watch-model.js';

/**
 * Registers the integration, in place of an earlier one. It goes first, so that its spans begin before
 * OpenTelemetry's copies of them, and so give the merged run its shape.
 */
export function register(recorder: Recorder): void {
  const others = registered().filter((other) => other.name !== NAME);
  const integration = new Integration(recorder);
  Reflect.set(globalThis, REGISTRY, [integration, ...others]);
  listen(new ChannelListener(integration));
}

export type Version7 = WithGateway & {
  streamText?: Method;
  streamObject?: Method;
  ToolLoopAgent?: { prototype: object };
};

/** Wraps a function that streams text, so that the call is told what comes out of its caller's transforms. */
function watchTransforms(original: Method): Method {
  return function (settings: { experimental_transform?: unknown }) {
    if (!hasTransforms(settings?.experimental_transform)) return original.call(this, settings);
    const transformed = new TransformedText();
    const watch = () =>
      new TransformStream<Part, Part>({
        transform(part, controller) {
          transformed.read(part);
          controller.enqueue(part);
        },
      });
    const experimental_transform = [settings.experimental_transform, watch].flat();
    return watchedStreams.run({ transformed }, () =>
      original.call(this, { ...settings, experimental_transform }),
    );
  };
}

function watchObjects(ai: Version7, original: Method): Method {
  return (settings: { model: Model | string }) => {
    const around: WatchedStream = {};
    const model = safely(() =>
      watchModel(resolveModel(ai, 'languageModel', settings.model), () => around.call),
    );
    return watchedStreams.run(around, original, { ...settings, model: model ?? settings.model });
  };
}

/** A copy of the module that watches what no integration is shown: an object's stream, and a transformed one. */
export function withWatchedStreams(ai: Version7): object {
  if (ai.ToolLoopAgent) patch("the AI SDK's agent", ai.ToolLoopAgent.prototype, 'stream', watchTransforms);
  return {
    ...ai,
    ...(ai.streamText && { streamText: watchTransforms(ai.streamText) }),
    ...(ai.streamObject && { streamObject: watchObjects(ai, ai.streamObject) }),
  };
}
