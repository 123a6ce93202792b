import { AsyncLocalStorage } from 'node:async_hooks';
import { copiesOf } from '../core/copies.js';
import { globalTracer, traceIdOf } from '../core/open-telemetry.js';
import { patch } from '../core/patch.js';
import { type AdapterOptions, Recorder } from '../core/recorder.js';
import { safely } from '../core/safely.js';
import { shared } from '../core/shared.js';
import { withRunFor } from '../core/with-run.js';
import { Invocation, type Result } from './invocation.js';
import { itemsOf, watchModel } from './models.js';
import type { Interruption, Item } from './tool-calls.js';
import { type WatchedTool, watchTool } from './watch-tools.js';

export * from '../core/index.js';
export { steeringOf, withAnswers } from './way-back.js';

export const withRun = withRunFor('openai-agents');

/** The module `@openai/agents`. */
export interface AgentsSdk {
  Runner: { prototype: object };
  Span: { prototype: object };
  NoopSpan: { prototype: object };
  getCurrentTrace(): { groupId: string | null; metadata?: Record<string, unknown> } | null;
  getCurrentSpan?(): SdkSpan | null;
}

interface SdkSpan {
  spanData?: { type?: string; triggered?: boolean };
}

interface Agent {
  name: string;
  model?: string | object;
  tools?: WatchedTool[];
  inputGuardrails?: unknown[];
  outputGuardrails?: unknown[];
}

interface Runner {
  config: {
    model?: string | object;
    modelProvider: object;
    inputGuardrails?: unknown[];
    outputGuardrails?: unknown[];
    groupId?: string;
    traceMetadata?: Record<string, unknown>;
    traceIncludeSensitiveData: boolean;
  };
}

/** A run that was interrupted, given in place of the input. */
interface RunState {
  _currentAgent?: Agent;
  _originalInput?: unknown;
  _currentTurn?: number;
  getInterruptions?(): Interruption[];
}

type RunArguments = [Agent, unknown, { signal?: AbortSignal; stream?: boolean }?];

/** The names of OpenInference's model calls. Their attributes are set only after they have started. */
const MODEL_SPANS = ['response', 'generation'];

const invocations = shared('openai-agents', () => new AsyncLocalStorage<Invocation>());

const current = () => invocations.getStore();

function watch(model: unknown, name?: string): void {
  if (typeof model === 'object' && model) watchModel(model, name, (start) => current()?.startModel(start));
}

function watchAgent({ model, tools = [] }: Agent): void {
  watch(model);
  for (const tool of tools) watchTool(tool, current);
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
      const invocation = current();
      if (invocation && span.instrumentationScope?.name.includes('openinference')) {
        safely(() => invocation.adopt(span, MODEL_SPANS.includes(span.name)));
        invocation.traceId ??= traceIdOf(span);
      }
      return span;
    };
  });
}

/** Follows the hooks of every runner, also of the default one and of those that run agents as tools. */
function onHook(invocation: Invocation, type: string, [, agent, subject, ...rest]: unknown[]): void {
  const tool = subject as WatchedTool;
  const { toolCall } = (rest.at(-1) ?? {}) as { toolCall: Item };
  if (type === 'agent_start') watchAgent(agent as Agent);
  else if (type === 'agent_handoff') invocation.handOff(subject as Agent);
  else if (type === 'agent_tool_end') invocation.tools.end(toolCall, tool, rest[0] as string);
  else if (type === 'agent_tool_start') {
    // The tools of an MCP server are not among the agent's.
    watchTool(tool, current);
    invocation.startTool(tool, toolCall);
  }
}

/** The SDK's spans, which it makes also while its tracing is off, tell what the hooks do not: failures and verdicts. */
function watchSpans(prototype: object | undefined): void {
  const failed = new WeakSet<SdkSpan>();
  patch("the Agents SDK's Span", prototype, 'setError', (original) => {
    return function (this: SdkSpan, error: { message: string; data?: { error?: string } }, ...rest) {
      safely(() => {
        failed.add(this);
        if (error.message.startsWith('Error running tool'))
          current()?.failTool(error.data?.error ?? error.message);
      });
      return original.call(this, error, ...rest);
    };
  });
  patch("the Agents SDK's Span", prototype, 'end', (original) => {
    return function (this: SdkSpan, ...args) {
      const { type, triggered } = this.spanData ?? {};
      if (type === 'guardrail') safely(() => current()?.inputGuard.judge(!triggered && !failed.has(this)));
      return original.apply(this, args);
    };
  });
}

function begin(sdk: AgentsSdk, recorder: Recorder, runner: Runner, [given, input, options]: RunArguments) {
  const { config } = runner;
  const state = input as RunState;
  const { _currentAgent: agent = given, _originalInput: request = input } = state;
  const trace = sdk.getCurrentTrace();
  const guardrailAround = sdk.getCurrentSpan?.();
  watchModelsOf(runner);
  watchAgent(agent);
  watchTraces();
  const records = config.traceIncludeSensitiveData;
  const inputGuardrails = [...(config.inputGuardrails ?? []), ...(agent.inputGuardrails ?? [])];
  return new Invocation(
    recorder,
    agent,
    {
      kind: 'agent',
      name: agent.name,
      details: { messages: itemsOf(request), stream: options?.stream || undefined },
      bag: { threadId: config.groupId ?? trace?.groupId, ...trace?.metadata, ...config.traceMetadata },
      records: { inputs: records, outputs: records },
    },
    {
      signal: options?.signal,
      resumes: request === input ? undefined : (state.getInterruptions?.() ?? []),
      inputGuardrails: state._currentTurn ? 0 : inputGuardrails.length,
      checksAllOutput: Boolean(config.outputGuardrails?.length),
      isInGuardrail() {
        const span = sdk.getCurrentSpan?.();
        return span !== guardrailAround && span?.spanData?.type === 'guardrail';
      },
    },
  );
}

function watchSdk(sdk: AgentsSdk, recorder: Recorder): void {
  patch("the Agents SDK's Runner", sdk.Runner.prototype, 'run', (original) => {
    return async function (this: Runner, ...args: RunArguments) {
      const invocation = safely(() => begin(sdk, recorder, this, args));
      if (!invocation) return original.apply(this, args);
      const finish = (result: Result) => invocation.finish(result);
      const fail = async (error: unknown) => {
        await invocation.fail(error);
        throw error;
      };
      const [agent, input, options] = args;
      const { signal } = invocation;
      const run = () => invocation.loop(() => original.call(this, agent, input, { ...options, signal }));
      const result: Result = await invocations.run(invocation, run).catch(fail);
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
      const invocation = current();
      if (invocation) safely(() => onHook(invocation, type, args));
      return original.call(this, type, ...args);
    };
  });

  for (const span of [sdk.Span, sdk.NoopSpan]) watchSpans(span?.prototype);
}

/** Sends every run of the OpenAI Agents SDK to Eventail. Pass it `import * as agents from '@openai/agents'`. */
export function instrument(sdk: AgentsSdk, options: AdapterOptions = {}): void {
  if (!sdk?.Runner)
    throw new TypeError(`instrument() takes the SDK's module: import * as agents from '@openai/agents'.`);
  const recorder = new Recorder(options, 'openai-agents');
  // The package's index would switch the SDK's own exporter on again.
  const copies = copiesOf<AgentsSdk>({
    entry: '@openai/agents-core',
    through: '@openai/agents',
    endings: ['.js', '.mjs'],
    files: ['run', 'tracing/spans', 'tracing/context'],
  });
  for (const copy of [...copies, sdk]) watchSdk(copy, recorder);
}
