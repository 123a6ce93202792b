import { type AdapterOptions, Recorder } from '../core/recorder.js';
import { wrap } from './version-6.js';
import { register } from './version-7.js';
import type { Version6 } from './watch-settings.js';

export * from '../core/index.js';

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
 * through the module that this returns.
 */
export function instrument<Module extends AiSdk>(ai: Module, options: AdapterOptions = {}): Module {
  if (!ai?.ToolLoopAgent)
    throw new TypeError(`instrument() takes the module of AI SDK 6 or 7: import * as ai from 'ai'.`);
  const recorder = new Recorder(options);
  if (!ai.registerTelemetry) return wrap(ai as unknown as Version6, recorder) as Module;
  register(recorder);
  return ai;
}
