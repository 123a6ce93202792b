// Seeded runs with labels, threads, delegates, costs and scores, and filters to ask about them.

/** Two hours ago, so that a run without an end has lasted longer than any that ended. */
export const EPOCH = Math.floor(Date.now() / 60_000) * 60_000 - 7_200_000;

export const PRICES = { small: { input: 2, output: 8, cachedInput: 0.5 } };

/** They differ only past the length at which a label is shortened. */
export const LONG_LABELS = ['a', 'b'].map((end) => 'x'.repeat(300) + end);
const LABELS = {
  user: ['ann', 'bob', 'cy', ...LONG_LABELS],
  release: ['1.0', 2, '2'],
  beta: [true, false],
};
const WORDS = ['Harbour', 'lantern', 'Meadow'];
const THREADS = ['t1', 't2', 't3', 't4'];
const AGENTS = ['planner', 'booker'];
const ENDINGS = [
  {},
  {},
  {},
  { success: false, error: 'gave up' },
  { outcome: 'paused' },
  { outcome: 'cancelled' },
];
const STATUSES = ['RUNNING', 'SUCCEEDED', 'FAILED', 'PAUSED', 'CANCELLED'];

export function runMaker(random) {
  const { below, chance, pick } = random;
  const taken = new Set();
  let made = 0;

  /** An event at the first free millisecond from `time` on, so that no two tie. */
  function event(run, time, type, parent, details = {}, metadata = {}) {
    while (taken.has(time)) time++;
    taken.add(time);
    const { runId, threadId, agentName } = run;
    const place = { id: `e${made++}`, parentEventId: parent?.id, timestamp: time };
    return { runId, threadId, agentName, ...place, type, details, metadata };
  }

  function someLabels(share) {
    const keys = Object.keys(LABELS).filter(() => chance(share));
    return Object.fromEntries([...keys.map((key) => [key, pick(LABELS[key])]), ['nested', { user: 'no' }]]);
  }

  /** A run's events, and those of its delegates. */
  function run(time = EPOCH + below(600_000), caller = undefined, depth = 0) {
    const threadId = chance(0.7) ? (caller ? caller.threadId : pick(THREADS)) : undefined;
    const envelope = { runId: `r${made}`, threadId, agentName: pick(AGENTS) };
    const events = [];
    const add = (...rest) => {
      events.push(event(envelope, (events.at(-1)?.timestamp ?? time) + 2 + below(400), ...rest));
      return events.at(-1);
    };
    const agent = add('agent_start', caller, { message: `Task ${made}` }, someLabels(caller ? 0.2 : 0.6));
    const modelCall = () => {
      const request = add('model_request', agent, { model: pick(['small', 'small', 'unknown']) });
      const word = chance(0.4) ? pick(WORDS) : '';
      for (const content of word.match(/.{1,3}/g) ?? []) add('text_delta', request, { content });
      const usage = { input_tokens: 500 + below(900), output_tokens: 1 + below(200) };
      if (chance(0.5)) usage.cached_input_tokens = below(500);
      if (chance(0.2)) usage.cost = (1 + below(9)) / 1000;
      add('model_response', request, usage);
    };
    const toolCall = () => {
      const tool_name = pick(['search', 'search', 'fetch']);
      const start = add('tool_start', agent, {
        tool_name,
        arguments: pick([{ a: 1, b: 2 }, { b: 2, a: 1 }, {}]),
      });
      if (depth < 2 && chance(0.25)) events.push(...run(start.timestamp, start, depth + 1));
      if (chance(0.2)) add('tool_error', start, { tool_name, error: `fault ${made}` });
      else add('tool_complete', start, { tool_name, result: chance(0.2) ? pick(WORDS) : 'ok' });
    };
    const note = () => add('note', agent, {}, someLabels(0.4));
    for (let steps = below(6); steps > 0; steps--)
      pick([modelCall, modelCall, toolCall, toolCall, toolCall, note])();
    if (chance(0.8)) add('agent_complete', agent, pick(ENDINGS));
    return events;
  }

  /** What may come much later for a stored run: a score, a label from its beginning, or its missing end. */
  function late({ events, status }) {
    const [start] = events;
    const last = events.findLast(({ type }) => type !== 'run_score');
    if (status === 'RUNNING' && chance(0.7))
      return event(start, last.timestamp + 1, 'agent_complete', start, pick(ENDINGS));
    if (chance(0.3)) return event(start, start.timestamp + 1, 'note', start, {}, someLabels(0.6));
    const score = { name: pick(['thumbs', 'grade']), value: below(3) / 2 };
    return event({ runId: start.runId }, EPOCH + 3_600_000 + below(9000), 'run_score', undefined, score);
  }

  const label = (key) => ({ [key]: String(pick(LABELS[key])) });
  const instant = () => new Date(EPOCH + below(600_000)).toISOString();
  /** One maker for each kind of condition. */
  const conditions = [
    () => ({ labels: label('user') }),
    () => ({ labels: { ...label('release'), ...(chance(0.5) && label('beta')) } }),
    () => ({ threadId: pick(THREADS) }),
    () => ({ agentName: pick(AGENTS) }),
    () => ({ status: [pick(STATUSES), pick(STATUSES)] }),
    () => ({ hasErrors: chance(0.5) }),
    () => ({ isRoot: chance(0.5) }),
    () => (chance(0.5) ? { since: instant() } : { until: instant() }),
    () => ({ text: pick(WORDS).slice(1).toUpperCase() }),
    () => ({ score: { name: pick(['thumbs', 'grade']), ...pick([{}, { min: 0.5 }, { max: 0.5 }]) } }),
    // No cost has this many decimals, so rounding decides nothing.
    () => ({ minCost: below(8) / 1000 + 1e-8 }),
    () => ({ minDurationMs: pick([500, 1500, 3000, 60_000]) }),
    () => ({ minRepeatedCalls: 1 + below(3) }),
  ];

  /** A filter for each kind of condition, some with a second one. */
  const filters = () =>
    conditions.map((condition) => ({ ...(chance(0.4) && pick(conditions)()), ...condition() }));

  return { run, late, filters };
}
