import { T0 } from '../../support/samples.js';
import { SMALL } from './support.js';

// Work that never ends: a plain event bus, and endless runs. It is as untidy as real producers are.

/** Sizes by which a run is cut into chunks as soon as it has a few dozen events. */
export const CUT_SMALL = { ...SMALL, chunkEvents: 12, longRunEvents: 40, mostReloadedChunks: 1000 };

/** One model call or tool call, or some other event of an agent. Each yield is an event, and gets its id back. */
function* step(random, style, parent) {
  const link = (id) => (style.links ? { parentEventId: id } : {});
  const tokens = () => ({ input_tokens: random.below(500), output_tokens: random.below(50) });
  const isCutOff = random.chance(0.06);
  const kind = random.below(10);
  if (kind < 4) {
    const model = random.pick(['small', 'large']);
    const start = yield { type: 'model_request', details: { model }, ...link(parent) };
    for (let count = style.streams ? random.below(4) : 0; count > 0; count--)
      yield { type: 'text_delta', details: { content: random.pick(['alpha', 'bet ']) }, ...link(start) };
    const details = { model, ...tokens(), response: random.pick(['Yes.', 'No.']) };
    if (!isCutOff) yield { type: 'model_response', details, ...link(start) };
  } else if (kind < 8) {
    const name = { tool_name: random.pick(['ls', 'cat']) };
    const call = style.callIds ? { call_id: `c${random.below(1e9)}` } : {};
    const details = { ...name, ...call, arguments: { path: random.below(2) } };
    const start = yield { type: 'tool_start', details, ...link(parent) };
    const end = { details: style.callIds ? call : name, ...link(start) };
    const error = `Denied ${'abc'[random.below(3)]}`;
    if (isCutOff) return { type: 'tool_complete', ...end };
    if (random.chance(0.85)) yield { type: 'tool_complete', ...end };
    else {
      yield { ...end, type: 'tool_error', details: { ...end.details, error } };
      if (random.chance(0.5)) yield { type: 'error', details: { error, recoverable: true }, ...link(parent) };
    }
  } else if (kind < 9) yield { type: 'step_cost', details: { ...tokens(), cost: 0.125 }, ...link(parent) };
  else yield { type: random.pick(['my_own', 'step']), details: { content: 'Thinking' }, ...link(parent) };
  return undefined;
}

/** An agent's events, for ever. @param overdue Gets the ends that come much later. */
function* agent(random, style, top, overdue) {
  for (;;) {
    const start = yield {
      type: 'agent_start',
      details: { task: 'Go on' },
      ...(style.links && { parentEventId: top }),
    };
    for (let left = style.isEndless ? Infinity : random.pick([1, 2, 3, 5, 60]); left > 0; left--) {
      const end = yield* step(random, style, start);
      if (end && random.chance(0.6)) overdue.push({ ...end, agentName: style.agentName, runId: style.runId });
    }
    const end = { type: 'agent_complete', details: { success: random.chance(0.8) } };
    if (random.chance(0.9)) yield { ...end, ...(style.links && { parentEventId: start }) };
  }
}

/** In the order in which they are sent. Some are late by a little, and some by hundreds of events. */
export function longWork(random, count) {
  const overdue = [];
  const events = [
    { id: 'top', type: 'run_start', runId: 'declared', threadId: 't2', metadata: { user: 'ann' } },
    { id: 'first', type: 'my_own', runId: 'plain', threadId: 't2', metadata: { user: 'bo', env: 'dev' } },
  ];
  const producers = [
    { runId: null, agentName: 'ada' },
    { runId: null, agentName: 'bob' },
    { runId: null, agentName: 'cy', isEndless: true },
    { runId: 'declared', agentName: 'bob', isEndless: random.chance(0.5) },
    { runId: 'plain', agentName: 'ada', isEndless: random.chance(0.5) },
    ...(random.chance(0.5) ? [{ runId: 'plain', agentName: 'bob' }] : []),
  ].map((who) => {
    const style = {
      ...who,
      links: random.chance(0.5),
      callIds: random.chance(0.5),
      streams: random.chance(0.5),
    };
    const steps = agent(random, style, who.runId === 'declared' ? 'top' : null, overdue);
    return { runId: who.runId, agentName: who.agentName, steps, lastId: undefined };
  });
  while (events.length < count) {
    const id = `e${events.length}`;
    if (overdue.length > 3 && random.chance(0.02)) events.push({ ...overdue.shift(), id });
    else {
      const producer = random.pick(producers);
      const { runId, agentName, steps, lastId } = producer;
      events.push({ ...steps.next(lastId).value, id, runId, agentName });
      producer.lastId = id;
    }
  }
  return events
    .map((event, at) => ({
      event: { ...event, timestamp: T0 + at / 10 },
      due: at + (at > 1 && random.chance(0.03) ? random.below(random.pick([20, 500])) : 0),
    }))
    .sort((a, b) => a.due - b.due)
    .map(({ event }) => event);
}
