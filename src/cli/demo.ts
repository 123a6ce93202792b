import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { EventailServer } from '../server/server.js';

// Nothing here is real: no model is called, and the tokens, costs and failures are made up.

const QUESTIONS = [
  'Summarise the third quarter report',
  'Which customers asked about exports this week?',
  'Why did the nightly build fail?',
  'Compare the two hosting offers',
];
const TOOLS = ['search_docs', 'read_file', 'query_database'];
const ANSWER = 'This is a simulated answer, streamed a few words at a time so that you can watch it arrive.';

const between = (low: number, high: number) => Math.round(low + Math.random() * (high - low));
const oneOf = (items: readonly string[]) => items[between(0, items.length - 1)] as string;

class SimulatedAgent {
  readonly #runId = `demo-${randomUUID().slice(0, 8)}`;

  constructor(
    private readonly server: EventailServer,
    private readonly name: string,
    private readonly signal: AbortSignal,
  ) {}

  async run(question: string, delegatedBy: string | null = null): Promise<string> {
    const start = await this.#emit('agent_start', delegatedBy, { message: `[simulated] ${question}` });
    await this.#model(start, null);
    await Promise.all(TOOLS.slice(between(0, 2)).map((tool) => this.#tool(start, tool, question)));
    if (!delegatedBy && Math.random() < 0.6) await this.#delegate(start, question);
    if (Math.random() < 0.1) {
      await this.#emit('error', start, {
        error: `Simulated rate limit: retry in ${between(5, 60)}s`,
        recoverable: false,
      });
      return 'No answer.';
    }
    await this.#model(start, ANSWER);
    await this.#emit('agent_complete', start, { response: ANSWER });
    return ANSWER;
  }

  async #model(parent: string, answer: string | null): Promise<void> {
    const model = 'simulated-model';
    const request = await this.#emit('model_request', parent, { model, message_count: between(1, 9) });
    await this.#wait(200, 700);
    for (const content of answer?.match(/(?:\S+ ?){1,3}/g) ?? []) {
      await this.#emit('text_delta', request, { content });
      await this.#wait(60, 160);
    }
    const [input, output] = [between(400, 4000), between(20, 300)];
    const cost = (input * 3 + output * 15) / 1e6;
    await this.#emit('model_response', request, { model, input_tokens: input, output_tokens: output, cost });
  }

  async #tool(parent: string, name: string, query: string): Promise<void> {
    const call = { tool_name: name, call_id: randomUUID() };
    const start = await this.#emit('tool_start', parent, { ...call, arguments: { query } });
    await this.#wait(100, name === 'query_database' ? 1500 : 500);
    if (Math.random() < 0.15) {
      await this.#emit('tool_error', start, {
        ...call,
        error: `Simulated timeout after ${between(100, 999)}ms`,
      });
    } else {
      await this.#emit('tool_complete', start, { ...call, result: `${between(1, 12)} simulated results` });
    }
  }

  async #delegate(parent: string, message: string): Promise<void> {
    const call = { tool_name: 'send_message', arguments: { recipient: 'demo-researcher', message } };
    const start = await this.#emit('tool_start', parent, call);
    const result = await new SimulatedAgent(this.server, 'demo-researcher', this.signal).run(message, start);
    await this.#emit('tool_complete', start, { ...call, result });
  }

  async #emit(type: string, parentEventId: string | null, details: Record<string, unknown>): Promise<string> {
    const id = randomUUID();
    const envelope = { id, type, parentEventId, agentName: this.name, runId: this.#runId, threadId: 'demo' };
    await this.server.publish([{ ...envelope, details, metadata: { simulated: true } }]);
    return id;
  }

  #wait(low: number, high: number): Promise<void> {
    return sleep(between(low, high), undefined, { signal: this.signal });
  }
}

/** Publishes the runs of simulated agents until the returned function is called. */
export function playDemo(server: EventailServer): () => void {
  const stop = new AbortController();
  const play = async () => {
    for (;;) await new SimulatedAgent(server, 'demo-coordinator', stop.signal).run(oneOf(QUESTIONS));
  };
  play().catch((error) => {
    if (!stop.signal.aborted) console.error(`The demo stopped: ${error.message}`);
  });
  return () => stop.abort();
}
