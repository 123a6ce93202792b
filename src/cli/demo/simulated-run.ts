import { randomUUID } from 'node:crypto';
import type { EventInput } from '../../events/event.js';
import type { Clock } from './clock.js';
import { type Exchange, INSTRUCTIONS, type RELEASES, type ToolStep } from './script.js';

const LOOP_CALLS = 5;

type Details = Record<string, unknown>;
type Message = { role: string; parts: Details[] };

/** What the runs of one conversation share. */
export interface Setting {
  threadId: string;
  user: string;
  version: (typeof RELEASES)[number];
  clock: Clock;
  publish(event: EventInput): Promise<unknown>;
}

export type Fate = 'answers' | 'loops' | 'is rate-limited';

export const between = (low: number, high: number) => Math.round(low + Math.random() * (high - low));
const said = (role: string, text: string): Message => ({ role, parts: [{ type: 'text', text }] });

/** One agent's work on one question. It adds what is said to `messages`, which the next turn goes on from. */
export class SimulatedRun {
  readonly #runId = `demo-${randomUUID().slice(0, 8)}`;
  #start = '';

  constructor(
    private readonly setting: Setting,
    private readonly agentName: string,
    private readonly messages: Message[] = [],
  ) {}

  /** Resolves to whether it answered. */
  async play(exchange: Exchange, fate: Fate, delegatedBy: string | null = null): Promise<boolean> {
    const { question, reasoning, research, answer } = exchange;
    const { user, version } = this.setting;
    this.#start = await this.#emit(
      'agent_start',
      delegatedBy,
      { message: question },
      { user, release: version.release },
    );
    this.messages.push(said('user', question));
    const handOver = research && {
      name: 'ask_researcher',
      arguments: { task: research.question },
      result: research.answer,
    };
    const steps = [...exchange.tools, ...(handOver ? [handOver] : [])];
    const loops = fate === 'loops' && steps.length > 0;
    for (let round = 0; steps.length > 0 && round < (loops ? LOOP_CALLS : 1); round++)
      await this.#useTools(reasoning, loops ? steps.slice(0, 1) : steps, research);
    if (loops)
      await this.#emit('loop_detected', this.#start, { pattern: `${steps[0]?.name}, ${LOOP_CALLS} times` });
    if (loops || fate === 'is rate-limited') {
      const error = loops
        ? 'Stopped: the agent kept repeating one call'
        : `Rate limit: retry in ${between(5, 60)}s`;
      await this.#emit('error', this.#start, { error, recoverable: false });
      return false;
    }
    await this.#callModel(said('assistant', answer), answer);
    await this.#emit('agent_complete', this.#start, { response: answer });
    return true;
  }

  async score(good: boolean): Promise<void> {
    const comment = good ? undefined : 'Not what I asked for';
    await this.#emit('run_score', null, { name: 'thumbs', value: Number(good), comment });
  }

  async #useTools(reasoning: string, steps: ToolStep[], research: Exchange | undefined): Promise<void> {
    const calls = steps.map((step) => ({ ...step, callId: `call_${randomUUID().slice(0, 8)}` }));
    const parts = calls.map(({ callId, name, ...step }) => ({
      type: 'tool_call',
      callId,
      toolName: name,
      arguments: step.arguments,
    }));
    await this.#callModel(
      { role: 'assistant', parts: [{ type: 'reasoning', text: reasoning }, ...parts] },
      '',
    );
    const results = await this.setting.clock.together(
      calls.map((call) => (clock) => this.#callTool(call, clock, research)),
    );
    this.messages.push({ role: 'tool', parts: results });
  }

  async #callTool(
    step: ToolStep & { callId: string },
    clock: Clock,
    research: Exchange | undefined,
  ): Promise<Details> {
    const { name: toolName, callId } = step;
    const call = { tool_name: toolName, call_id: callId };
    const start = await this.#emit(
      'tool_start',
      this.#start,
      { ...call, arguments: step.arguments },
      {},
      clock,
    );
    const ms = between(100, toolName === 'query_database' ? 1500 : 500);
    const delegates = research && toolName === 'ask_researcher';
    if (delegates)
      await new SimulatedRun({ ...this.setting, clock }, 'demo-researcher').play(research, 'answers', start);
    else await clock.wait(ms);
    const error = !delegates && Math.random() < 0.08 && `Timed out after ${ms}ms`;
    const end = error ? { error } : { result: step.result };
    await this.#emit(error ? 'tool_error' : 'tool_complete', start, { ...call, ...end }, {}, clock);
    return { type: 'tool_result', callId, toolName, result: error ? end : step.result };
  }

  async #callModel(reply: Message, streamed: string): Promise<void> {
    const { clock, version } = this.setting;
    const { model, pace } = version;
    const messages = [said('system', INSTRUCTIONS), ...this.messages];
    const request = await this.#emit('model_request', this.#start, { model, messages });
    await clock.wait(pace * between(300, 900));
    for (const content of streamed.match(/(?:\S+\s*){1,3}/g) ?? []) {
      await this.#emit('text_delta', request, { content });
      await clock.wait(pace * between(60, 160));
    }
    const tokens = (value: unknown) => Math.round(JSON.stringify(value).length / 4);
    const usage = { input_tokens: 900 + tokens(messages), output_tokens: tokens(reply) };
    await this.#emit('model_response', request, { model, ...usage, messages: [reply] });
    this.messages.push(reply);
  }

  async #emit(
    type: string,
    parentEventId: string | null,
    details: Details,
    labels = {},
    clock = this.setting.clock,
  ) {
    const [id, { threadId, publish }] = [randomUUID(), this.setting];
    const envelope = { id, type, parentEventId, agentName: this.agentName, runId: this.#runId, threadId };
    await publish({ ...envelope, timestamp: clock.now(), details, metadata: { ...labels, simulated: true } });
    return id;
  }
}
