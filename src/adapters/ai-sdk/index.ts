import type { Method } from '../core/patch.js';
import { type AdapterOptions, Recorder } from '../core/recorder.js';
import { reportUnknownVersion, safely } from '../core/safely.js';
import { withRunFor } from '../core/with-run.js';
import { instrumented, withSending } from './send.js';
import { watchStreamEnds } from './stream-end.js';
import type { UiSdk } from './ui-chunks.js';
import { wrap } from './version-6.js';
import { register, type Version7, withWatchedCalls } from './version-7.js';
import type { Version6 } from './watch-settings.js';

export * from '../core/index.js';
export type { ChatRunHandle } from './send.js';
export { type ChatTokenOptions, tokenResponse } from './token-response.js';
export { steeringOf, withAnswers } from './way-back.js';
export { type ChatBody, type TurnHandle, type TurnOptions, withTurn } from './with-turn.js';

export const withRun = withSending(withRunFor('ai-sdk'));

/** The module `ai`, in version 6 or 7. */
export interface AiSdk {
  generateText: unknown;
  streamText: unknown;
  ToolLoopAgent: unknown;
  /** Only version 7 has it. */
  registerTelemetry?: unknown;
}

/**
 * Sends the calls of the Vercel AI SDK to Eventail. Pass it `import * as ai from 'ai'`.
 * With version 7, that covers every call in the process. With version 6, it covers the calls that are made
 * through the module that this returns. In both, only that module's `streamObject` shows its text as it comes,
 * only its `streamText` records what comes out of `experimental_transform`, and only its functions
 * give a stop of the run to `onAbort` and to a tool's `abortSignal`.
 */
export function instrument<Module extends AiSdk>(ai: Module, options: AdapterOptions = {}): Module {
  if (!ai?.generateText)
    throw new TypeError(`instrument() takes the module of AI SDK 6 or 7: import * as ai from 'ai'.`);
  const recorder = new Recorder(options, 'ai-sdk');
  instrumented.sdk = ai as unknown as UiSdk;
  if (ai.registerTelemetry) {
    register(recorder);
    if (ai.streamText) safely(() => watchStreamEnds(ai.streamText as Method));
    return withWatchedCalls(ai as unknown as Version7) as Module;
  }
  if (ai.ToolLoopAgent) return wrap(ai as unknown as Version6, recorder) as Module;
  reportUnknownVersion('this AI SDK is neither version 6 nor 7');
  return ai;
}
