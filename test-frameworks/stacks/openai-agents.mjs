import * as agents from '@openai/agents';
import * as adapter from 'eventail/openai-agents';
import { CITY, INSTRUCTIONS, mapValues, plannerTools, timetable, WEATHER } from './tools.mjs';

export { currentRun, flush, withRun } from 'eventail/openai-agents';

// The SDK's own processor would send every trace to OpenAI.
agents.setTraceProcessors([]);

export const instrument = (options) => adapter.instrument(agents, options);

export async function trace() {
  const { OpenAIAgentsInstrumentation } = await import(
    '@arizeai/openinference-instrumentation-openai-agents'
  );
  // The SDK switches tracing off where NODE_ENV is "test".
  agents.setTracingDisabled(false);
  new OpenAIAgentsInstrumentation().manuallyInstrument(agents);
}

export function createAgent(baseURL, { wait, delegates = false } = {}) {
  const modelProvider = new agents.OpenAIProvider({ baseURL, apiKey: 'none' });
  const tool = (name, execute, more) =>
    agents.tool({ name, description: name, parameters: CITY, execute, ...more });
  const booker = new agents.Agent({ name: 'booker', model: 'gpt-5', tools: [tool('timetable', timetable)] });
  const planner = new agents.Agent({
    name: 'planner',
    model: 'gpt-4o-mini',
    instructions: INSTRUCTIONS,
    tools: [
      ...mapValues(plannerTools(wait), tool),
      tool('pay', async () => 'paid', { needsApproval: true }),
      ...(delegates ? [booker.asTool({ toolName: 'ask_booker', toolDescription: 'Books' })] : []),
    ],
    handoffs: delegates ? [] : [booker],
  });
  return async (text, { history = [], stream, signal, threadId, user, secret } = {}) => {
    const runner = new agents.Runner({
      modelProvider,
      workflowName: 'trip',
      groupId: threadId,
      traceMetadata: user && { userId: user },
      traceIncludeSensitiveData: !secret,
    });
    const result = await runner.run(planner, [...history, agents.user(text)], { stream, signal });
    if (stream) for await (const _ of result);
    await result.completed;
    const isOver = !result.cancelled && result.interruptions.length === 0;
    return { answer: isOver ? result.finalOutput : undefined, history: result.history };
  };
}

export async function search(baseURL, { stream }) {
  const runner = new agents.Runner({ modelProvider: new agents.OpenAIProvider({ baseURL, apiKey: 'none' }) });
  const tools = [agents.tool({ ...WEATHER, parameters: CITY, execute: timetable }), agents.webSearchTool()];
  const agent = new agents.Agent({
    name: 'searcher',
    model: 'gpt-4o-mini',
    modelSettings: { temperature: 0.3 },
    tools,
  });
  await (await runner.run(agent, 'Search for Porto.', { stream })).completed;
}

export const guards = {
  kinds: ['input', 'output', 'tool input', 'tool output', 'instructions'],
  holdsStream: true,
};

export async function call(baseURL, { name, system, prompt, stream, tool, guard, threadId, user }) {
  const at = (kind, guardrail) => (guard?.kind === kind ? [{ name: 'check', ...guardrail }] : []);
  const execute = async () => ({ tripwireTriggered: await guard.blocks(), outputInfo: system });
  const { allow, rejectContent } = agents.ToolGuardrailFunctionOutputFactory;
  const run = async () => ((await guard.blocks()) ? rejectContent(system) : allow());
  const lookUp = agents.tool({
    name: 'look_up',
    description: system,
    parameters: CITY,
    execute: tool,
    inputGuardrails: at('tool input', { run }),
    outputGuardrails: at('tool output', { run }),
  });
  const agent = new agents.Agent({
    name,
    model: 'gpt-4o-mini',
    instructions: guard?.kind === 'instructions' ? () => guard.blocks().then(() => system) : system,
    tools: [lookUp],
    inputGuardrails: at('input', { execute }),
    outputGuardrails: at('output', { execute }),
  });
  const modelProvider = new agents.OpenAIProvider({ baseURL, apiKey: 'none' });
  const runner = new agents.Runner({
    modelProvider,
    groupId: threadId,
    traceMetadata: user && { userId: user },
  });
  const result = await runner.run(agent, prompt, { stream });
  if (stream) for await (const _ of result);
  await result.completed;
  return result.finalOutput;
}

export function createPayer(baseURL, { pay, wait }) {
  const tool = (name, execute, needsApproval) =>
    agents.tool({ name, description: name, parameters: CITY, execute, needsApproval });
  const tools = [tool('pay', () => pay(), true), tool('wait', () => wait(), false)];
  const agent = new agents.Agent({ name: 'payer', model: 'gpt-4o-mini', tools });
  const runner = new agents.Runner({ modelProvider: new agents.OpenAIProvider({ baseURL, apiKey: 'none' }) });
  const ask = (input, run) => runner.run(agent, input, { callModelInputFilter: adapter.steeringOf(run) });
  return {
    begin: async (text, run) => ({ saved: (await ask(text, run)).state.toString() }),
    async goOn(saved, run) {
      const state = await agents.RunState.fromString(agent, saved);
      return (await ask(adapter.withAnswers(state, run.approvals), run)).finalOutput;
    },
  };
}
