import { AsyncLocalStorage } from 'node:async_hooks';
import { globalTracer, traceIdOf } from '../core/open-telemetry.js';
import { patch } from '../core/patch.js';
import { type AdapterOptions, Recorder } from '../core/recorder.js';
import { safely } from '../core/safely.js';
import { shared } from '../core/shared.js';
import { Invocation, type Result, type ToolCall } from './invocation.js';
import { itemsOf, watchModel } from './models.js';

export * from '../core/index.js';

/** The module `@openai/agents`. */
export interface AgentsSdk {
  Runner: { prototype: object };
  Span: { prototype: object };
  NoopSpan: { prototype: object };
  getCurrentTrace(): { groupId: string | null; metadata?: Record<string, unknown> } | null;
}

interface Agent {
  name: string;
  model?: string | object;
}

interface Runner {
  config: {
    model?: string | object;
    modelProvider: object;
    groupId?: string;
    traceMetadata?: Record<string, unknown>;
    traceIncludeSensitiveData: boolean;
  };
}

/** A run that was interrupted, given in place of the input. */
interface RunState {
  _currentAgent?: Agent;
  _originalInput?: unknown;
}

const invocations = shared('openai-agents', () => new AsyncLocalStorage<Invocation>());

function watch(model: unknown, name?: string): void {
  if (typeof model === 'object' && model)
    watchModel(model, name, (...start) => invocations.getStore()?.startModel(...start));
}

function watchModelsOf({ config }: Runner): void {
  watch(config.model);
  patch(
    'a model provider',
    config.modelProvider,
    'getModel',
    (original) =>
      async (name?: string, ...rest) => {
        const model = await original.call(config.modelProvider, name, ...rest);
        safely(() => watch(model, name || undefined));
        return model;
      },
  );
}

/** OpenInference's spans are never the active one, so their trace can be learnt only by seeing one start. */
function watchTraces(): void {
  const tracer = globalTracer();
  if (!tracer) return;
  patch("OpenTelemetry's tracer", Object.getPrototypeOf(tracer), 'startSpan', (original) => {
    return function (...args) {
      const span = original.apply(this, args);
      const invocation = invocations.getStore();
      if (invocation && span.instrumentationScope?.name.includes('openinference'))
        invocation.traceId ??= traceIdOf(span);
      return span;
    };
  });
}

/** Follows the hooks of every runner, also of the default one and of those that run agents as tools. */
function onHook(invocation: Invocation, type: string, [, agent, subject, ...rest]: unknown[]): void {
  const { name } = (subject ?? {}) as Agent;
  const { toolCall } = (rest.at(-1) ?? {}) as { toolCall: ToolCall };
  if (type === 'agent_start') watch((agent as Agent).model);
  else if (type === 'agent_handoff') invocation.handOff(name);
  else if (type === 'agent_tool_start') invocation.startTool(name, toolCall);
  else if (type === 'agent_tool_end') invocation.endTool(toolCall, rest[0] as string);
}

/** The hooks do not say whether a tool failed. The SDK tells that to its own span, also to one that records nothing. */
function onSpanError({ message, data }: { message: string; data?: { error?: string } }): void {
  if (message.startsWith('Error running tool')) invocations.getStore()?.failTool(data?.error ?? message);
}

/** Sends every run of the OpenAI Agents SDK to Eventail. Pass it `import * as agents from '@openai/agents'`. */
export function instrument(sdk: AgentsSdk, options: AdapterOptions = {}): void {
  if (!sdk?.Runner)
    throw new TypeError(`instrument() takes the SDK's module: import * as agents from '@openai/agents'.`);
  const recorder = new Recorder(options);

  function begin(runner: Runner, given: Agent, input: unknown, signal?: AbortSignal): Invocation {
    const { config } = runner;
    const { _currentAgent: agent = given, _originalInput: request = input } = input as RunState;
    const trace = sdk.getCurrentTrace();
    watchModelsOf(runner);
    watch(agent.model);
    watchTraces();
    const records = config.traceIncludeSensitiveData;
    return new Invocation(
      recorder,
      {
        kind: 'agent',
        name: agent.name,
        details: { messages: itemsOf(request) },
        bag: { threadId: config.groupId ?? trace?.groupId, ...trace?.metadata, ...config.traceMetadata },
        records: { inputs: records, outputs: records },
      },
      signal,
      request !== input,
    );
  }

  patch("the Agents SDK's Runner", sdk.Runner.prototype, 'run', (original) => {
    return async function (this: Runner, ...args: [Agent, unknown, { signal?: AbortSignal }?]) {
      const start = () => begin(this, args[0], args[1], args[2]?.signal);
      const invocation = safely(() => invocations.getStore()?.around(start) ?? start());
      if (!invocation) return original.apply(this, args);
      const finish = (result: Result) => invocation.finish(result);
      const fail = async (error: unknown) => {
        await invocation.fail(error);
        throw error;
      };
      const result: Result = await invocations.run(invocation, () => original.apply(this, args)).catch(fail);
      if (result.completed) {
        const completed = result.completed.then(async () => void (await finish(result)), fail);
        // Like the SDK's own promise, this one need not be awaited.
        completed.catch(() => {});
        Object.defineProperty(result, 'completed', { value: completed, configurable: true });
      } else await finish(result);
      return result;
    };
  });

  patch("the Agents SDK's Runner", sdk.Runner.prototype, 'emit', (original) => {
    return function (type: string, ...args: unknown[]) {
      const invocation = invocations.getStore();
      if (invocation) safely(() => onHook(invocation, type, args));
      return original.call(this, type, ...args);
    };
  });

  for (const span of [sdk.Span, sdk.NoopSpan]) {
    patch("the Agents SDK's Span", span?.prototype, 'setError', (original) => {
      return function (error, ...rest) {
        safely(() => onSpanError(error));
        return original.call(this, error, ...rest);
      };
    });
  }
}
