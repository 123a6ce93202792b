import { copiesOf } from '../core/copies.js';
import { patch } from '../core/patch.js';
import { type AdapterOptions, Recorder } from '../core/recorder.js';
import { reportUnknownVersion, safely } from '../core/safely.js';
import { shared } from '../core/shared.js';
import type { Span } from '../core/span.js';
import { withRunFor } from '../core/with-run.js';
import { audienceOf, type OtherHandler } from './audience.js';
import { watchModel, watchStreams } from './calls.js';
import { Handler, NAME, type OpenInferenceHandler } from './handler.js';

export * from '../core/index.js';
export { resumeOf } from './interrupts.js';

export const withRun = withRunFor('langchain');

/** The module `@langchain/core/callbacks/manager`. */
export interface CallbacksModule {
  CallbackManager: { _configureSync: unknown };
}

/** That module, with those of the runnables, the singletons and the two kinds of models. */
interface Core extends CallbacksModule {
  AsyncLocalStorageProviderSingleton: { getRunnableConfig(): { signal?: AbortSignal } | undefined };
  BaseChatModel?: { prototype: object };
  BaseLLM?: { prototype: object };
}

interface Manager {
  _parentRunId?: string;
  /** A manager of one run has this. */
  runId?: string;
  handlers: (OtherHandler & { awaitHandlers: boolean } & OpenInferenceHandler)[];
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
  const handler = new Handler(recorder, tracer, audienceOf(manager.handlers));
  manager.handlers = [handler as Manager['handlers'][number], ...manager.handlers];
  manager.inheritableHandlers = [handler, ...manager.inheritableHandlers];
}

function watchCallbacks({ CallbackManager }: CallbacksModule): void {
  // Every chain, model and tool gathers its callbacks here. Given none at all, it would make no manager.
  patch("LangChain's CallbackManager", CallbackManager, '_configureSync', (original) => {
    return function (inherited, ...rest) {
      const manager = original.call(this, inherited ?? [], ...rest);
      safely(() => addHandler(manager, latest.recorder as Recorder));
      return manager;
    };
  });
}

function spanOf(manager: Partial<Manager> | undefined): Span | undefined {
  const handler = manager?.handlers?.find(({ name }) => name === NAME) as Handler | undefined;
  return handler?.spanOf(manager?.runId ?? manager?._parentRunId);
}

function watchCore(core: Core): void {
  watchStreams(core, () => core.AsyncLocalStorageProviderSingleton.getRunnableConfig()?.signal);
  for (const model of [core.BaseChatModel, core.BaseLLM])
    watchModel(model, (manager) => spanOf(manager as Manager));
  // LangChain runs the code of every tool and node through this. What that code starts, with any framework, lies in its span.
  patch("LangChain's context", core.AsyncLocalStorageProviderSingleton, 'runWithConfig', (original) => {
    return function (config: { callbacks?: Manager } | undefined, ...rest) {
      const run = () => original.call(this, config, ...rest);
      const span = safely(() => spanOf(config?.callbacks));
      return span ? span.around(run) : run();
    };
  });
}

/** Where LangChain is part of a bundle, only the bundler can find its other modules. */
async function watchBundledCore(): Promise<void> {
  try {
    const modules = await Promise.all([
      // @ts-expect-error: the package is the application's
      import('@langchain/core/runnables'),
      // @ts-expect-error: the package is the application's
      import('@langchain/core/singletons'),
      // @ts-expect-error: the package is the application's
      import('@langchain/core/language_models/chat_models'),
      // @ts-expect-error: the package is the application's
      import('@langchain/core/language_models/llms'),
    ]);
    watchCore(Object.assign({}, ...modules));
  } catch {
    reportUnknownVersion('the modules of @langchain/core cannot be found');
  }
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
  latest.recorder = new Recorder(options, 'langchain');
  watchCallbacks(callbacks);
  const copies = copiesOf<Core>({
    entry: '@langchain/core/callbacks/manager',
    endings: ['.cjs', '.js'],
    files: [
      'manager',
      '../runnables/index',
      '../singletons/index',
      '../language_models/chat_models',
      '../language_models/llms',
    ],
  });
  for (const copy of copies) {
    watchCallbacks(copy);
    watchCore(copy);
  }
  const isBundled = !copies.some((copy) => copy.CallbackManager === callbacks.CallbackManager);
  if (isBundled && callbacks.CallbackManager._configureSync) void watchBundledCore();
}
