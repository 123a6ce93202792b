import { T0 } from '../support/samples.js';

export const tool = (name, args, result = 'ok', more = {}) => ({ name, args, result, ...more });
export const failing = (name, args, error, more = {}) => ({ name, args, error, ...more });
export const model = (messages, reply, more = {}) => ({ model: 'small', messages, reply, ...more });

/** The events of a run with one agent. Its steps follow each other, unless one has an `at` of its own, in seconds. */
export function runOf(
  runId,
  steps,
  { request = 'Plan a day in Porto.', start = T0, labels, agentName = 'planner', ends = true } = {},
) {
  const base = { runId, agentName };
  const agent = `${runId}-agent`;
  const events = [
    {
      ...base,
      id: agent,
      type: 'agent_start',
      timestamp: start,
      details: { message: request },
      metadata: labels,
    },
  ];
  let last = start;
  for (const [index, step] of steps.entries()) {
    const id = `${runId}-${index}`;
    const begins = step.at === undefined ? last + 0.01 : start + step.at;
    const ended = begins + (step.seconds ?? 0.01);
    last = Math.max(last, ended);
    const [first, second] = step.model
      ? [
          { type: 'model_request', details: { model: step.model, messages: step.messages } },
          {
            type: 'model_response',
            details: {
              model: step.model,
              messages: [{ role: 'assistant', content: step.reply }],
              input_tokens: 100,
              output_tokens: 10,
              cost: step.cost,
            },
          },
        ]
      : [
          { type: 'tool_start', details: { tool_name: step.name, arguments: step.args } },
          step.error
            ? { type: 'tool_error', details: { error: step.error } }
            : { type: 'tool_complete', details: { result: step.result } },
        ];
    events.push(
      { ...base, ...first, id, parentEventId: agent, timestamp: begins },
      { ...base, ...second, parentEventId: id, timestamp: ended },
    );
  }
  if (ends) events.push({ ...base, type: 'agent_complete', parentEventId: agent, timestamp: last + 0.01 });
  return events;
}

export async function store(server, ...runs) {
  const events = runs.flat();
  for (let from = 0; from < events.length; from += 5000) {
    const results = await server.publish(events.slice(from, from + 5000));
    const refused = results.find(({ status }) => status !== 'STORED');
    if (refused) throw new Error(JSON.stringify(refused));
  }
}

const prompt = (system) => [
  { role: 'system', content: system },
  { role: 'user', content: 'Plan a day in Porto.' },
];

/** Two runs of one request. The second has another prompt, asks about another city, and has a tool fail. */
export const GOOD = runOf(
  'good',
  [
    model(prompt('You plan trips.\nBe brief.'), 'I will look.', { cost: 0.01 }),
    tool('calendar', { day: 'Saturday' }),
    tool('weather', { city: 'Porto' }, { celsius: 21 }),
    model(
      [...prompt('You plan trips.\nBe brief.'), { role: 'assistant', content: 'I will look.' }],
      'Walk the Ribeira.',
      { cost: 0.01 },
    ),
  ],
  { labels: { release: '1.0' } },
);
export const BAD = runOf(
  'bad',
  [
    model(prompt('You plan trips.\nBe thorough.'), 'I will look.', { cost: 0.01 }),
    tool('calendar', { day: 'Saturday' }),
    tool('weather', { city: 'Oporto' }, { celsius: 21 }),
    failing('museums', { city: 'Oporto' }, 'Unknown city'),
    model(
      [...prompt('You plan trips.\nBe thorough.'), { role: 'assistant', content: 'I will look.' }],
      'Walk the Ribeira.',
      { cost: 0.03 },
    ),
  ],
  { labels: { release: '1.1' }, start: T0 + 100 },
);
