import { CallSignal } from '../core/call-signal.js';
import { type Method, patch } from '../core/patch.js';
import type { Recorder } from '../core/recorder.js';
import { safely } from '../core/safely.js';
import { Integration, NAME, REGISTRY, registered, type WrappedCall, wrappedCalls } from './integration.js';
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

const FUNCTIONS = [
  'generateText',
  'streamText',
  'generateObject',
  'streamObject',
  'embed',
  'embedMany',
] as const;

export type Version7 = WithGateway &
  Partial<Record<(typeof FUNCTIONS)[number], Method>> & {
    ToolLoopAgent?: { prototype: object };
  };

interface Settings {
  model: Model | string;
  abortSignal?: AbortSignal;
  experimental_transform?: unknown;
}

/** Gives further settings, with which a call's stream is watched. */
type Watch = (settings: Settings, around: WrappedCall) => Partial<Settings> | undefined;

/** Wraps a function of the SDK, so that it gets the signal of its run. */
function wrapCall(name: string, original: Method, watch?: Watch): Method {
  return function (settings: Settings) {
    const around: WrappedCall = { operationId: `ai.${name}`, signal: new CallSignal(settings?.abortSignal) };
    const watched = {
      ...settings,
      ...safely(() => watch?.(settings, around)),
      abortSignal: around.signal.signal,
    };
    return wrappedCalls.run(around, () => original.call(this, watched));
  };
}

/** Has the call told what comes out of its caller's transforms. */
const watchTransforms: Watch = ({ experimental_transform: given }, around) => {
  if (!hasTransforms(given)) return undefined;
  const transformed = new TransformedText();
  around.transformed = transformed;
  const watch = () =>
    new TransformStream<Part, Part>({
      transform(part, controller) {
        transformed.read(part);
        controller.enqueue(part);
      },
    });
  return { experimental_transform: [given, watch].flat() };
};

/** A copy of the module that does what no integration can: it passes a signal, and watches objects and transforms. */
export function withWatchedCalls(ai: Version7): object {
  const watches: Record<string, Watch> = {
    streamText: watchTransforms,
    streamObject: ({ model }, around) => ({
      model: watchModel(resolveModel(ai, 'languageModel', model), () => around.call),
    }),
  };
  if (ai.ToolLoopAgent) {
    const { prototype } = ai.ToolLoopAgent;
    patch("the AI SDK's agent", prototype, 'generate', (original) => wrapCall('generateText', original));
    patch("the AI SDK's agent", prototype, 'stream', (original) =>
      wrapCall('streamText', original, watchTransforms),
    );
  }
  const wrapped = FUNCTIONS.map((name) => [name, ai[name] && wrapCall(name, ai[name], watches[name])]);
  return { ...ai, ...Object.fromEntries(wrapped) };
}
