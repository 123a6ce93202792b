import { patch } from '../core/patch.js';
import { type AdapterOptions, Recorder } from '../core/recorder.js';
import { safely } from '../core/safely.js';
import { shared } from '../core/shared.js';
import { Handler, NAME, type OpenInferenceHandler } from './handler.js';

export * from '../core/index.js';

/** The module `@langchain/core/callbacks/manager`. */
export interface CallbacksModule {
  CallbackManager: { _configureSync: unknown };
}

interface Manager {
  handlers: ({ name: string; awaitHandlers: boolean } & OpenInferenceHandler)[];
  inheritableHandlers: object[];
}

/** An earlier wrapper may live on inside OpenInference's, and must follow a later call of `instrument`. */
const latest = shared<{ recorder?: Recorder }>('langchain', () => ({}));

function addHandler(manager: Manager, recorder: Recorder): void {
  if (manager.handlers.some(({ name }) => name === NAME)) return;
  const tracer = manager.handlers.find(({ name }) => name === 'OpenInferenceLangChainTracer');
  // In the background it would start its trace too late for the run to take that trace's id. It waits for nothing.
  if (tracer) tracer.awaitHandlers = true;
  // It goes first, so that its spans begin before OpenInference's copies of them, and so give the merged run its shape.
  const handler = new Handler(recorder, tracer);
  manager.handlers = [handler as Manager['handlers'][number], ...manager.handlers];
  manager.inheritableHandlers = [handler, ...manager.inheritableHandlers];
}

/**
 * Sends every call of LangChain and LangGraph to Eventail.
 * Pass it `import * as callbacks from '@langchain/core/callbacks/manager'`.
 */
export function instrument(callbacks: CallbacksModule, options: AdapterOptions = {}): void {
  if (!callbacks?.CallbackManager)
    throw new TypeError(
      `instrument() takes a module: import * as callbacks from '@langchain/core/callbacks/manager'.`,
    );
  latest.recorder = new Recorder(options);
  // Every chain, model and tool gathers its callbacks here. Given none at all, it would make no manager.
  patch("LangChain's CallbackManager", callbacks.CallbackManager, '_configureSync', (original) => {
    return function (inherited, ...rest) {
      const manager = original.call(this, inherited ?? [], ...rest);
      safely(() => addHandler(manager, latest.recorder as Recorder));
      return manager;
    };
  });
}
