import { randomUUID } from 'node:crypto';

const AGENTS = ['planner', 'researcher', 'coder', 'reviewer', 'writer', 'analyst', 'tester', 'router'];
const TOOLS = ['search', 'read_file', 'write_file', 'run_tests', 'fetch_page', 'query_database'];
const MODELS = ['large', 'medium', 'small'];
const FAILURES = [
  (number) => `Timed out after ${number} ms`,
  (number) => `No such file: /data/report-${number}.csv`,
  (number) => `Rate limit reached, retry in ${number} s`,
];

const below = (limit) => Math.floor(Math.random() * limit);
const pick = (list) => list[below(list.length)];

/** Returns the function that makes a run's next event. `now` gives its timestamp. */
function eventMaker(now, runId, threadId) {
  const agentName = pick(AGENTS);
  return (type, parent, details) => {
    return {
      id: randomUUID(),
      type,
      timestamp: now(),
      agentName,
      runId,
      threadId,
      parentEventId: parent?.id,
      details,
    };
  };
}

function* turn(event, agent, number) {
  const [model, call_id] = [pick(MODELS), `call_${below(1e9)}`];
  const start = event('turn_start', agent, { turn_number: number });
  yield start;
  const request = event('model_request', start, { model, message_count: number * 2 });
  yield request;
  const [input_tokens, output_tokens] = [500 + below(8000), 20 + below(600)];
  const cost = (input_tokens + 5 * output_tokens) / 1e6;
  yield event('model_response', request, { model, input_tokens, output_tokens, cost });
  const call = event('tool_call', start, {
    tool_name: pick(TOOLS),
    call_id,
    arguments: { page: below(100) },
  });
  yield call;
  const success = Math.random() >= 0.05;
  const output = success ? `Found ${below(1000)} matching records` : pick(FAILURES)(below(10_000));
  yield event('tool_result', call, { call_id, success, output });
  yield event('turn_end', start, { turn_number: number });
}

/** One agent's turns, each with a model call and a tool call. Every event starts or ends a span. */
export function* agentRun(now, { runId = randomUUID(), threadId, turns = 1 + below(7) } = {}) {
  const event = eventMaker(now, runId, threadId);
  const run = event('run_start', null, { message: `Summarise report ${below(1e6)}` });
  yield run;
  const agent = event('agent_start', run, { max_steps: 20 });
  yield agent;
  for (let number = 1; number <= turns; number++) yield* turn(event, agent, number);
  const success = Math.random() >= 0.02;
  yield event('agent_end', agent, { steps: turns, success });
  yield event('run_complete', run, { success });
}

/** Four events: an agent that calls one tool. */
export function* shortRun(now, { threadId }) {
  const event = eventMaker(now, randomUUID(), threadId);
  const agent = event('agent_start', null, { message: `Look up order ${below(1e6)}` });
  yield agent;
  const tool = event('tool_start', agent, { tool_name: pick(TOOLS), arguments: { page: below(100) } });
  yield tool;
  yield event('tool_complete', tool, { tool_name: tool.details.tool_name, result: 'Shipped' });
  yield event('agent_complete', agent, { response: 'It has shipped.' });
}

/** A clock of epoch milliseconds that began a week ago and moves on a little with each reading. */
export function simulatedClock() {
  let time = Date.now() - 7 * 86_400_000;
  return () => {
    time += 1 + below(40);
    return time;
  };
}

/** The events of endless runs, 20 under way at a time and five to a thread. */
export function* traffic(makeRun) {
  const now = simulatedClock();
  let [started, threadId] = [0, ''];
  const start = () => {
    if (started++ % 5 === 0) threadId = randomUUID();
    return makeRun(now, { threadId });
  };
  const runs = Array.from({ length: 20 }, start);
  for (;;) {
    const index = below(runs.length);
    const { done, value } = runs[index].next();
    if (done) runs[index] = start();
    else yield value;
  }
}

export const take = (events, count) => Array.from({ length: count }, () => events.next().value);
