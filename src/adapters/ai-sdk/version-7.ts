import type { Method } from '../core/patch.js';
import type { Recorder } from '../core/recorder.js';
import { safely } from '../core/safely.js';
import type { Call } from './call.js';
import { Integration, NAME, objectStreams, REGISTRY, registered } from './integration.js';
import { ChannelListener, listen } from './tracing-channel.js';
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

export type Version7 = WithGateway & { streamObject?: Method };

/** A copy of the module whose `streamObject` watches its model, since no integration is shown that stream. */
export function withObjectStreams(ai: Version7): object {
  const original = ai.streamObject;
  if (!original) return ai;
  const streamObject = (settings: { model: Model | string }) => {
    const around: { call?: Call } = {};
    const model = safely(() =>
      watchModel(resolveModel(ai, 'languageModel', settings.model), () => around.call),
    );
    return objectStreams.run(around, original, { ...settings, model: model ?? settings.model });
  };
  return { ...ai, streamObject };
}
