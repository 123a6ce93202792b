import { T0 } from './samples.js';

const STARTS = [
  'run_start',
  'agent_start',
  'external_agent_start',
  'turn_start',
  'model_request',
  'stream_start',
];
const ENDS = [
  'run_complete',
  'agent_end',
  'external_agent_complete',
  'turn_end',
  'model_response',
  'stream_end',
];
const TYPES = [
  ...STARTS,
  ...ENDS,
  ...[
    'tool_call',
    'tool_call',
    'tool_start',
    'tool_result',
    'tool_complete',
    'tool_error',
    'turn_start',
    'model_request',
  ],
  ...[
    'task_created',
    'task_completed',
    'operation_start',
    'operation_complete',
    'agent_complete',
    'cancellation',
  ],
  ...['error', 'step', 'step_cost', 'text_delta', 'my_own'],
];

function detailsOf(type, random) {
  const details = { note: random.pick(['Alpha', 'beta', 'alphabet']) };
  const maybe = (key, value) => random.chance(0.7) && Object.assign(details, { [key]: value });
  if (type.startsWith('tool')) {
    maybe('call_id', `c${random.below(6)}`);
    if (type !== 'tool_result') maybe('tool_name', random.pick(['ls', 'cat']));
  }
  if (type.startsWith('model')) maybe('model', random.pick(['small', 'large']));
  if (['model_response', 'step_cost', 'agent_end'].includes(type)) {
    maybe('input_tokens', random.below(500));
    maybe('output_tokens', random.below(50));
    maybe('cost', random.below(1000) / 7000);
  }
  if (['tool_result', 'agent_end', 'run_complete'].includes(type)) maybe('success', random.chance(0.6));
  if (type.endsWith('error')) details.error = random.pick(['Timeout after 5s', 'Timeout after 9s', 'Denied']);
  if (type === 'error') maybe('recoverable', random.chance(0.5));
  if (type === 'text_delta' || type === 'step') details.content = random.pick(['a', 'b']);
  return details;
}

/**
 * An unruly stream: any type at any time, with links that are missing, point forward, cross runs or form cycles.
 * Timestamps rise, and are all different unless `ties` is set.
 */
export function randomEvents(random, count, { runs = ['r1', 'r2', 'r3', null], ties = false } = {}) {
  return Array.from({ length: count }, (_, index) => {
    const type = random.pick(TYPES);
    const parent = index + (random.chance(0.85) ? -1 - random.below(6) : random.below(4));
    return {
      id: `e${index}`,
      type,
      timestamp: T0 + (ties ? Math.floor(index / 4) : index) / 8,
      runId: random.pick(runs),
      agentName: random.pick(['ada', 'ada', 'bob', null]),
      threadId: random.pick(['t1', 't2', null]),
      parentEventId: random.chance(0.4) ? `e${parent}` : null,
      details: detailsOf(type, random),
      metadata: { env: random.pick(['dev', 'prod']) },
    };
  });
}
