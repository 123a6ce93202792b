import type { JsonValue } from '../core/json.js';

/** The TypeScript type of each kind of field. */
export interface FieldValues {
  text: string;
  /** 32 bits, as GraphQL's `Int`. */
  int: number;
  /** A whole number up to 2^53 - 1. */
  tokens: number;
  float: number;
  boolean: boolean;
  json: JsonValue;
}

export type FieldKind = keyof FieldValues;

/**
 * Every typed field. A name has one kind in all event types, because GraphQL refuses a query
 * that selects one name with two types on members of a union.
 */
export const FIELDS = {
  action: ['text', 'What was decided or done, such as "allow" or "deny".'],
  agent_id: ['text', 'The teammate concerned.'],
  agent_name: ['text', 'The external agent.'],
  approval_id: ['text', 'Ties together the request for an approval and its answer.'],
  arguments: ['json', "The tool's arguments."],
  at_step: ['int', 'The step at which the agent was stopped.'],
  audio_input_tokens: ['tokens', 'The input tokens that are audio, cached ones included.'],
  audio_output_tokens: ['tokens', 'The output tokens that are audio.'],
  cache_hit_rate: ['float', 'The share of input tokens that came from a cache, from 0 to 1.'],
  cache_write_1h_tokens: ['tokens', 'Of the tokens that were written to a cache, those that last an hour.'],
  cache_write_tokens: ['tokens', 'The input tokens that were written to a cache.'],
  cached_audio_input_tokens: ['tokens', 'The input tokens that are audio, and were read from a cache.'],
  cached_input_tokens: ['tokens', 'The input tokens that were read from a cache.'],
  call_id: ['text', 'Ties together the events of one tool call.'],
  comment: ['text', 'Why the score or the answer was given.'],
  content: ['text', 'The text.'],
  content_length: ['int', "The length of the model's text, in characters."],
  cost: ['float', "The cost, in the producer's currency."],
  created_by: ['text', 'Who created the task.'],
  description: ['text', 'What the task is.'],
  duration: ['float', 'How long the step took, in seconds.'],
  error: ['text', 'The error message.'],
  feedback: ['text', "The critic's comments."],
  finish_reason: ['text', 'Why the model stopped, such as "stop" or "length".'],
  granted: ['boolean', 'Whether the call may go ahead.'],
  image_input_tokens: ['tokens', 'The input tokens that are images.'],
  image_output_tokens: ['tokens', 'The output tokens that are images.'],
  input_tokens: ['tokens', 'Tokens sent to the model, cached ones included.'],
  iteration: ['int', 'The round of criticism.'],
  lease_id: ['text', 'On any start: the lease under which its process holds the run.'],
  max_steps: ['int', 'The most steps that the agent may take.'],
  message: ['text', 'The request that started the work.'],
  message_count: ['int', 'Messages sent to the model.'],
  message_id: ['text', 'Ties together a request to steer and the steering that followed.'],
  messages_after: ['int', 'Messages in the context afterwards.'],
  messages_before: ['int', 'Messages in the context beforehand.'],
  model: ['text', "The model's name."],
  name: ['text', 'What the score measures, such as "thumbs".'],
  op: ['text', 'The change: "add", "complete", "set" or "remove".'],
  operation: ['text', "The operation's name."],
  original: ['json', "The tool's input before the hook."],
  outcome: ['text', 'On any end: "paused" if the work ended to wait for a person, or "cancelled".'],
  output: ['text', 'What the tool returned.'],
  output_tokens: ['tokens', 'Tokens that the model produced.'],
  passed: ['boolean', 'Whether the critic accepted the work.'],
  pattern: ['text', 'What is being repeated.'],
  provider: ['text', 'Who serves the model, such as "openai".'],
  reason: ['text', 'Why it happened.'],
  reasoning_tokens: ['tokens', 'Tokens that the model spent on reasoning.'],
  recipient: ['text', 'Who the message is for.'],
  recoverable: ['boolean', 'Whether the work goes on. Unless true, the error fails a span.'],
  response: ['text', "The agent's answer."],
  response_id: ['text', "The provider's id for the response."],
  response_text: ['text', "The external agent's answer."],
  result: ['json', 'What the work produced.'],
  resume_id: ['text', 'Set if it resumes a paused run: the attempt that did.'],
  risk: ['text', 'The assessed level of risk.'],
  rule: ['text', "The rule's name."],
  score: ['float', "The critic's score."],
  sender: ['text', 'Who sent the message.'],
  service_tier: ['text', 'The tier that served the call, such as "priority", "flex" or "batch".'],
  session_id: ['text', 'The session concerned.'],
  settings: ['json', "The call's settings, such as its temperature."],
  status: ['text', 'The state of the call, as the external agent reports it.'],
  step_index: ['int', 'The step that the cost belongs to.'],
  step_number: ['int', "The step's number."],
  steps: ['int', 'Steps that the agent took.'],
  success: ['boolean', 'False marks the work as failed.'],
  task: ['text', 'What the external agent was asked to do.'],
  task_id: ['text', 'Ties together the events of one task.'],
  team: ['text', "The team's name."],
  title: ['text', 'A short description of the call.'],
  todos: ['json', 'The to-do items.'],
  tool_call_id: ['text', "The external agent's id for the call."],
  tool_calls_count: ['int', 'Tool calls made or requested.'],
  tool_count: ['int', 'Tools offered to the model.'],
  tool_definitions: ['json', 'The definitions of the tools offered to the model.'],
  tool_metadata: ['json', 'Further data from the tool.'],
  tool_name: ['text', "The tool's name."],
  total_cost: ['float', "The cost of all the agent's work, in the producer's currency."],
  total_tokens: ['tokens', 'Input and output tokens together.'],
  turn_number: ['int', "The turn's number."],
  updated: ['json', "The tool's input after the hook."],
  value: ['float', "The score's value."],
} as const satisfies Record<string, readonly [FieldKind, description: string]>;

export type FieldName = keyof typeof FIELDS;

export interface CatalogEntry<Field extends FieldName = FieldName> {
  category: string;
  description: string;
  fields: readonly Field[];
}

function entry<Field extends FieldName>(
  category: string,
  description: string,
  ...fields: Field[]
): CatalogEntry<Field> {
  return { category, description, fields };
}

/** The event types. TypeScript types, validation, the GraphQL union and docs/catalog.md derive from this. */
// biome-ignore format: a table reads best with one entry a line
export const CATALOG = {
  tool_call: entry('core', 'A tool was called.', 'tool_name', 'arguments', 'call_id'),
  tool_result: entry('core', 'A tool call returned.', 'call_id', 'output', 'success', 'tool_metadata'),
  step: entry('core', 'The agent finished a step.', 'step_number', 'content'),
  text_delta: entry('core', 'A piece of streamed text.', 'content'),
  reasoning_delta: entry('core', "A piece of a model's streamed reasoning.", 'content'),
  error: entry('core', 'Something went wrong.', 'error', 'recoverable'),
  loop_detected: entry('core', 'The agent is repeating itself.', 'pattern'),
  compaction: entry('core', 'The context was shortened.', 'messages_before', 'messages_after'),
  permission: entry('core', 'A tool call was allowed or refused.', 'tool_name', 'action', 'granted', 'call_id'),
  session: entry('core', 'A session changed.', 'action', 'session_id'),

  model_request: entry('lifecycle', 'A model was asked.', 'model', 'message_count', 'tool_count', 'provider', 'settings', 'tool_definitions'),
  model_response: entry('lifecycle', 'A model answered.', 'model', 'content_length', 'tool_calls_count', 'input_tokens', 'output_tokens', 'cost', 'provider', 'response_id', 'cached_input_tokens', 'cache_write_tokens', 'reasoning_tokens', 'finish_reason', 'service_tier', 'cache_write_1h_tokens', 'audio_input_tokens', 'cached_audio_input_tokens', 'audio_output_tokens', 'image_input_tokens', 'image_output_tokens'),
  turn_start: entry('lifecycle', 'A turn began.', 'turn_number'),
  turn_end: entry('lifecycle', 'A turn ended.', 'turn_number', 'tool_calls_count'),
  stream_start: entry('lifecycle', 'A model began to stream.', 'model'),
  stream_end: entry('lifecycle', 'A stream ended.', 'total_tokens'),
  agent_start: entry('lifecycle', 'An agent began its work.', 'message', 'max_steps', 'lease_id'),
  agent_end: entry('lifecycle', 'An agent stopped, with its totals.', 'steps', 'success', 'total_cost', 'outcome'),
  steering: entry('lifecycle', 'Guidance reached a working agent.', 'content', 'message_id'),
  cancellation: entry('lifecycle', 'An agent was cancelled.', 'at_step'),

  critic: entry('advanced', 'A critic judged the work.', 'score', 'passed', 'feedback', 'iteration'),
  security: entry('advanced', 'The risk of a tool call was assessed.', 'tool_name', 'arguments', 'risk', 'action'),
  step_cost: entry('advanced', 'What a step used and cost.', 'step_index', 'cost', 'input_tokens', 'output_tokens', 'reasoning_tokens', 'cache_hit_rate', 'duration'),
  external_agent_start: entry('advanced', 'Work was handed to an external agent.', 'agent_name', 'task'),
  external_agent_complete: entry('advanced', 'An external agent answered.', 'agent_name', 'response_text', 'cost', 'tool_calls_count'),
  external_agent_tool_call: entry('advanced', 'An external agent used a tool.', 'agent_name', 'tool_call_id', 'title', 'status'),

  teammate_idle: entry('team', 'A teammate has nothing to do.', 'team', 'agent_id'),
  task_created: entry('team', 'A task was created.', 'team', 'task_id', 'description', 'created_by'),
  task_completed: entry('team', 'A task was finished.', 'team', 'task_id', 'agent_id', 'result'),
  teammate_message: entry('team', 'One teammate wrote to another.', 'team', 'sender', 'recipient', 'content'),

  todo_write: entry('session', 'The to-do list changed.', 'todos', 'op', 'session_id'),
  hook_updated_input: entry('session', "A hook rewrote a tool's input.", 'tool_name', 'call_id', 'original', 'updated'),

  agent_complete: entry('agent', 'An agent finished, with its answer.', 'response', 'outcome'),
  message_sent: entry('agent', 'An agent sent a message.', 'sender', 'recipient', 'content'),
  message_received: entry('agent', 'An agent received a message.', 'sender', 'recipient', 'content'),

  tool_start: entry('tool', 'A tool began to run.', 'tool_name', 'arguments', 'call_id'),
  tool_complete: entry('tool', 'A tool finished.', 'tool_name', 'arguments', 'call_id', 'result'),
  tool_error: entry('tool', 'A tool failed.', 'tool_name', 'arguments', 'call_id', 'error'),

  run_start: entry('run', 'A run began, or was resumed.', 'message', 'lease_id', 'resume_id'),
  run_complete: entry('run', 'A run ended.', 'result', 'success', 'outcome'),
  run_score: entry('run', 'A run was given a score.', 'name', 'value', 'comment'),
  rule_matched: entry('run', "A run came to match one of the server's rules.", 'rule'),
  operation_start: entry('run', 'Any other piece of work began.', 'operation'),
  operation_complete: entry('run', 'An operation ended.', 'operation', 'result'),

  cancel_request: entry('control', "A run's agent was asked to stop.", 'reason'),
  approval_request: entry('control', 'An agent asked a person for approval.', 'approval_id', 'tool_name', 'arguments', 'call_id'),
  approval_response: entry('control', 'An approval was granted or denied.', 'approval_id', 'granted', 'comment'),
  steering_request: entry('control', 'A message was sent to a working agent.', 'message_id', 'content'),
  run_cancelled: entry('control', 'A run was cancelled that no agent was there to end.', 'reason'),
  run_abandoned: entry('control', "A run's lease lapsed.", 'reason'),
  run_recovered: entry('control', 'The agent of an abandoned run renewed its lease again.', 'reason'),
};

/** The types in the catalog. Any other string is a custom type. */
export type EventType = keyof typeof CATALOG;

const ENTRIES = new Map<string, CatalogEntry>(Object.entries(CATALOG));

export function catalogEntry(type: string): CatalogEntry | undefined {
  return ENTRIES.get(type);
}

export function camelCase(name: string): string {
  return name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
}

const PAYLOAD_NAMES = new Map([...ENTRIES.keys()].map((type) => [type, camelCase(`_${type}_event`)]));

/** The name of a type's member of the `EventPayload` union: `tool_call` is `ToolCallEvent`. */
export function payloadTypeName(type: string): string {
  return PAYLOAD_NAMES.get(type) ?? 'CustomEvent';
}
