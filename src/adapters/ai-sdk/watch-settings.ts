import { toolOutcomeOf } from '../core/outcome.js';
import type { Method } from '../core/patch.js';
import { holdRun } from '../core/scope.js';
import type { Span } from '../core/span.js';
import { currentScope, scopes } from '../core/span.js';
import type { Call } from './call.js';
import type { Output, Prompt } from './shapes.js';
import { type Model, resolveModel, type WithGateway, watchModel } from './watch-model.js';

export interface Settings extends Prompt {
  model: Model | string;
  tools?: Record<string, { execute?: Method }>;
  prepareStep?: Method;
  experimental_prepareStep?: Method;
  prepareCall?: Method;
  abortSignal?: AbortSignal;
  experimental_transform?: unknown;
  output?: Output;
  experimental_output?: Output;
  onStepFinish?: Method | undefined;
  onFinish?: Method;
  onError?: Method;
  onAbort?: Method;
  experimental_telemetry?: {
    isEnabled?: boolean;
    functionId?: string;
    metadata?: Record<string, unknown>;
    recordInputs?: boolean;
    recordOutputs?: boolean;
  };
}

export type Version6 = WithGateway &
  Record<
    'generateText' | 'streamText' | 'generateObject' | 'streamObject' | 'embed' | 'embedMany',
    Method
  > & {
    ToolLoopAgent: new (settings: Settings) => object;
  };

/** A tool may yield results. The last is its answer. */
async function* watchResults(tool: Span, results: AsyncIterable<unknown>, signal?: AbortSignal) {
  const iterator = results[Symbol.asyncIterator]();
  let last: unknown;
  try {
    const inside = {
      next: () => tool.around(() => iterator.next()),
      return: iterator.return?.bind(iterator),
    };
    for await (last of { [Symbol.asyncIterator]: () => inside } as AsyncIterable<unknown>) yield last;
    tool.end(toolOutcomeOf(last));
  } catch (error) {
    tool.fail(error, signal);
    throw error;
  }
}

function watchTool(call: Call, name: string, execute: Method): Method {
  return (input: unknown, options: { toolCallId: string; abortSignal?: AbortSignal }) => {
    const tool = call.tools.start({ toolName: name, toolCallId: options.toolCallId, input });
    const fail = (error: unknown) => {
      tool.fail(error, options.abortSignal);
      throw error;
    };
    try {
      const result = tool.around(() => execute(input, options));
      if (result?.[Symbol.asyncIterator]) return watchResults(tool, result, options.abortSignal);
      return Promise.resolve(result).then((output) => {
        tool.end(toolOutcomeOf(output));
        return output;
      }, fail);
    } catch (error) {
      return fail(error);
    }
  };
}

/** A stream's callbacks run after its span has ended. The calls that they make still belong to the run around it. */
function inRun(callback: Method): Method {
  const scope = currentScope();
  return (...args) =>
    scopes.run(scope, async () => {
      const release = holdRun();
      try {
        return await callback(...args);
      } finally {
        await release();
      }
    });
}

/** The same settings, with a model and tools that report to `call`. */
export function watchSettings(ai: Version6, call: Call, settings: Settings): Settings {
  const kind = call.agent.kind === 'agent' ? 'languageModel' : 'embeddingModel';
  const watch = (model: Model | string) => watchModel(resolveModel(ai, kind, model), () => call);
  const watched = { ...settings, model: watch(settings.model) };
  if (settings.tools) {
    const tools = Object.entries(settings.tools).map(([name, tool]) => [
      name,
      tool?.execute ? { ...tool, execute: watchTool(call, name, tool.execute.bind(tool)) } : tool,
    ]);
    watched.tools = Object.fromEntries(tools);
  }
  for (const name of ['onFinish', 'onError', 'onAbort'] as const) {
    const callback = settings[name];
    if (callback) watched[name] = inRun(callback);
  }
  const prepareStep = settings.prepareStep ?? settings.experimental_prepareStep;
  if (prepareStep) {
    watched.prepareStep = async (options: object) => {
      const step = await prepareStep({ ...options, model: watched.model });
      return step?.model && step.model !== watched.model ? { ...step, model: watch(step.model) } : step;
    };
  }
  return watched;
}
