// An agent that publishes what it does: it streams, calls tools, meets a failure and delegates.
// Its model and tools are scripted, so it needs no API key. Watch it in the viewer or with `eventail tail`.
//
//   npm start
//   npx tsx examples/agent.ts

import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { createClient, type EventInput, type EventType } from 'eventail/client';

const client = createClient({
  url: process.env.EVENTAIL_URL ?? 'http://127.0.0.1:4000',
  token: process.env.EVENTAIL_TOKEN,
});
const threadId = randomUUID();

/** One agent's run. An event's parent says which span it ends or lies in. */
class AgentRun {
  readonly runId = randomUUID();
  readonly #start: string;

  /** @param delegatedBy The event, in another run, that led to this one. */
  constructor(
    readonly agentName: string,
    message: string,
    delegatedBy?: string,
  ) {
    this.#start = this.#publish('agent_start', { message }, delegatedBy);
  }

  async think(answer: string, inputTokens: number): Promise<string> {
    const model = 'scripted-model';
    const request = this.#publish('model_request', { model }, this.#start);
    const words = answer.split(/(?<= )/);
    for (const content of words) {
      await sleep(40);
      this.#publish('text_delta', { content }, request);
    }
    this.#publish('model_response', { model, inputTokens, outputTokens: words.length }, request);
    return answer;
  }

  async useTool(toolName: string, input: object, work: (call: string) => Promise<unknown>): Promise<void> {
    const call = this.#publish('tool_start', { toolName, arguments: input }, this.#start);
    try {
      this.#publish('tool_complete', { toolName, result: await work(call) }, call);
    } catch (error) {
      this.#publish('tool_error', { toolName, error: (error as Error).message }, call);
    }
  }

  finish(response: string): string {
    this.#publish('agent_complete', { response }, this.#start);
    return response;
  }

  #publish<Type extends EventType>(type: Type, details: EventInput<Type>['details'], parentEventId?: string) {
    const { runId, agentName } = this;
    return client.publish({ type, details, parentEventId, runId, agentName, threadId });
  }
}

async function findTrain(delegatedBy: string): Promise<string> {
  const run = new AgentRun('booker', 'Find a train to Porto on Saturday.', delegatedBy);
  await run.useTool('timetable', { to: 'Porto' }, () => sleep(200, ['08:09', '09:39']));
  return run.finish(await run.think('The 08:09 has seats.', 180));
}

const run = new AgentRun('planner', 'Plan a day in Porto.');
await run.think('I will check the weather and the museums, then find a train.', 420);
await Promise.all([
  run.useTool('weather', { city: 'Porto' }, () => sleep(150, { sky: 'clear', celsius: 21 })),
  run.useTool('museums', { city: 'Porto' }, async () => {
    await sleep(300);
    throw new Error('The listing service timed out.');
  }),
]);
await run.useTool('ask_booker', { to: 'Porto' }, findTrain);
run.finish(await run.think('Take the 08:09 and walk along the river: it will be clear.', 610));

await client.flush({ signal: AbortSignal.timeout(30_000) });
console.log(`Published the run ${run.runId}`);
