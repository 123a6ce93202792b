import { BY_TOKEN, mcpFailure, readContent } from '../../conventions/index.js';
import { isObject, type JsonObject, type JsonValue } from '../../core/json.js';
import { camelCase, catalogEntry, type FieldName } from '../../events/catalog.js';
import { CHAT_TYPES } from '../../events/chat.js';
import type { AgentEvent, Body } from '../../events/event.js';
import { readField } from '../../events/fields.js';
import { spanRole } from '../../events/roles.js';
import type { EventRecord } from '../header.js';
import { type Grant, REVEALS, type Reveal, reveals, revealsToolNamed, withToolData } from './grant.js';
import { showInput, showMessages } from './shown-content.js';

type Needs = readonly Reveal[];

const OPEN: Needs = [];
const TOOL_DATA: Needs = ['TOOL_DATA'];
const PROMPTS: Needs = ['PROMPTS'];
const ERRORS: Needs = ['ERRORS'];
const USAGE: Needs = ['USAGE'];
const OTHER: Needs = ['METADATA'];
/** For what may hold anything, such as a raw trace or a graph's state. */
const ALL: Needs = REVEALS;

/** What it takes to see each field of the catalog, unless {@link BY_TYPE} says otherwise. A new field must be listed. */
// biome-ignore format: a table reads best with one kind to a line
const FIELD_NEEDS: Record<FieldName, Needs> = {
  agent_name: OPEN, call_id: OPEN, outcome: OPEN, recoverable: OPEN, success: OPEN, tool_call_id: OPEN, tool_name: OPEN,
  approval_id: OPEN, finish_reason: OPEN, message_id: OPEN,
  arguments: TOOL_DATA, original: TOOL_DATA, output: TOOL_DATA, result: TOOL_DATA, title: TOOL_DATA,
  todos: TOOL_DATA, tool_metadata: TOOL_DATA, updated: TOOL_DATA,
  feedback: PROMPTS, message: PROMPTS, settings: PROMPTS, task: PROMPTS, tool_definitions: PROMPTS,
  error: ERRORS, pattern: ERRORS,
  cache_hit_rate: USAGE, cache_write_tokens: USAGE, cached_input_tokens: USAGE, cost: USAGE, input_tokens: USAGE,
  model: USAGE, output_tokens: USAGE, provider: USAGE, reasoning_tokens: USAGE, response_id: USAGE,
  total_cost: USAGE, total_tokens: USAGE, service_tier: USAGE, cache_write_1h_tokens: USAGE, audio_input_tokens: USAGE,
  cached_audio_input_tokens: USAGE, audio_output_tokens: USAGE, image_input_tokens: USAGE, image_output_tokens: USAGE,
  lease_id: ALL, resume_id: ALL,
  action: OTHER, agent_id: OTHER, at_step: OTHER, comment: OTHER, content: OTHER, content_length: OTHER,
  created_by: OTHER, description: OTHER, duration: OTHER, granted: OTHER, iteration: OTHER, max_steps: OTHER,
  message_count: OTHER, messages_after: OTHER, messages_before: OTHER, name: OTHER, op: OTHER, operation: OTHER,
  passed: OTHER, reason: OTHER, recipient: OTHER, response: OTHER, response_text: OTHER, risk: OTHER, score: OTHER, sender: OTHER,
  rule: OTHER, session_id: OTHER, status: OTHER, step_index: OTHER, step_number: OTHER, steps: OTHER, task_id: OTHER, team: OTHER,
  tool_calls_count: OTHER, tool_count: OTHER, turn_number: OTHER, value: OTHER,
};

/** Keys outside the catalog: what a trace has declared, and what producers commonly fill with hidden content. Any other key needs METADATA. */
// biome-ignore format: as above
const COMMON_NEEDS: Record<string, Needs> = {
  instructions: PROMPTS, prompt: PROMPTS, reasoning: PROMPTS, system: PROMPTS, system_prompt: PROMPTS, thinking: PROMPTS,
  declared_request: OPEN, declared_answer: OPEN,
  stack: ERRORS, traceback: ERRORS, usage: USAGE, args: TOOL_DATA, input: ALL, messages: ALL, raw_event: ALL,
  trace_mark: ALL,
};

/** Where a type gives a key another meaning. `*` stands for all its keys. */
const BY_TYPE: Record<string, Record<string, Needs>> = {
  run_start: { message: OPEN },
  agent_start: { message: OPEN },
  steering: { content: OPEN },
  steering_request: { content: OPEN },
  approval_response: { granted: OPEN },
  message_received: { content: OPEN },
  message_sent: { content: OPEN },
  text_delta: { content: OPEN },
  step: { content: OPEN },
  model_response: { response: OPEN },
  agent_complete: { response: OPEN, result: OTHER },
  agent_end: { response: OPEN, result: OTHER },
  external_agent_complete: { response_text: OPEN },
  run_complete: { response: OPEN, result: OTHER },
  task_completed: { result: OTHER },
  operation_complete: { result: ALL },
  reasoning_delta: { content: PROMPTS },
  tool_call: { message: TOOL_DATA },
  tool_start: { message: TOOL_DATA },
  tool_error: { message: ERRORS },
  error: { message: ERRORS },
  ...Object.fromEntries(CHAT_TYPES.map((type) => [type, { '*': OPEN }])),
  // What AG-UI streams are stored as, where the catalog has no type for it.
  instruction: { '*': PROMPTS },
  input_delta: { '*': ALL },
  raw: { '*': ALL },
  state_snapshot: { '*': ALL },
  state_delta: { '*': ALL },
};

function bothSpellings(needs: Record<string, Needs>): Map<string, Needs> {
  return new Map(
    Object.entries(needs).flatMap(([key, value]) => [
      [key, value] as const,
      [camelCase(key), value] as const,
    ]),
  );
}

const KEYS = bothSpellings({ ...COMMON_NEEDS, ...FIELD_NEEDS });
const TYPES = new Map(Object.entries(BY_TYPE).map(([type, needs]) => [type, bothSpellings(needs)]));
/** A failure may give its message in any of these. */
const MAY_TELL_FAILURE = new Set([
  'output',
  'message',
  'result',
  'response',
  'response_text',
  'responseText',
]);

/** The keys that hold what was asked or answered, which is left out where the event's text is hidden. */
// biome-ignore format: as above
const SAID = new Set([
  'arguments', 'content', 'message', 'messages', 'output', 'prompt', 'response', 'response_text', 'responseText', 'result', 'task',
]);
/** The user's own words and a failure's are the same wherever they fall. */
const SAME_ANYWHERE = new Set(['steering', 'steering_request', 'error', 'tool_error']);
/** What the holder of a scoped token gave in one of these is shown to every token of its run. */
const GIVEN_BY_TOKENS = new Set(['run_score', 'cancel_request', 'approval_response']);

function mayShow(grant: Grant, type: string, key: string, body: Body): boolean {
  const value = body.details[key];
  const own = TYPES.get(type);
  let needs = own?.get(key) ?? own?.get('*');
  if (type === 'run_complete' && key === 'result' && typeof value === 'string') needs = OPEN;
  // A question about no tool, such as a graph's interrupt, may hold anything.
  if (type === 'approval_request' && key === 'arguments' && !readField(body.details, 'tool_name'))
    needs = grant.canControl ? OPEN : ALL;
  if (GIVEN_BY_TOKENS.has(type) && body.metadata[BY_TOKEN] === true) needs = OPEN;
  // A custom type's keys mean what its producer likes. Filters match its `tool_name`, so that is open as everywhere.
  if (!needs && !catalogEntry(type) && camelCase(key) !== 'toolName' && !reveals(grant, 'METADATA'))
    return false;
  if (!reveals(grant, ...(needs ?? KEYS.get(key) ?? OTHER))) return false;
  return !MAY_TELL_FAILURE.has(key) || reveals(grant, 'ERRORS') || !tellsFailure(type, key, body);
}

function tellsFailure(type: string, key: string, body: Body): boolean {
  const role = spanRole(type);
  if (!role || role.starts) return type === 'error';
  const failed = type === 'tool_error' || readField(body.details, 'success') === false;
  if (role.family !== 'TOOL') return failed && body.details.error == null;
  // An MCP result says inside itself that it is an error.
  return failed || (key === 'result' && mcpFailure(body.details.result) !== undefined);
}

/** `details.messages` may have any producer's shape, so it is shown in the one shape that spans use. */
function messagesOf(grant: Grant, type: string, { details }: Body): JsonValue {
  const role = spanRole(type);
  if (!role || !Array.isArray(details.messages)) return [];
  const { input, output } = readContent([
    { type, details: { messages: details.messages }, metadata: {} } as unknown as AgentEvent,
  ]);
  return (role.starts
    ? showInput(grant, role.family, input)
    : showMessages(grant, output)) as unknown as JsonValue;
}

/** Whether `revealTools` applies to events of a type. */
export function holdsToolData(type: string): boolean {
  return type === 'approval_request' || spanRole(type)?.family === 'TOOL';
}

type Shown = Pick<EventRecord, 'type' | 'hidesText' | 'revealsTool'>;

/** What a grant shows of an event's body. */
export function showBody(grant: Grant, event: Shown, body: Body): Body {
  if (grant.reveal.length > 0 && reveals(grant, ...ALL)) return body;
  return {
    details: detailsFor(grant, event, body),
    metadata: reveals(grant, 'METADATA') ? withoutTrace(body.metadata) : {},
  };
}

function detailsFor(grant: Grant, { type, hidesText, revealsTool }: Shown, body: Body): JsonObject {
  const { details } = body;
  if (grant.revealTypes?.includes(type) && (details.internal !== true || reveals(grant, 'PROMPTS')))
    return details;
  // Whoever may answer sees the question, wherever in the run it is asked.
  if (type === 'approval_request' && grant.canControl)
    return showDetails(withToolData(grant), type, body, false);
  // A filter has only the body to go by.
  const isNamed =
    revealsTool ||
    (grant.revealTools && holdsToolData(type) && revealsToolNamed(grant, readField(details, 'tool_name')));
  const isHidden = Boolean(hidesText) && !SAME_ANYWHERE.has(type);
  return showDetails(isNamed ? withToolData(grant) : grant, type, body, isHidden);
}

function showDetails(grant: Grant, type: string, body: Body, hidesText: boolean): JsonObject {
  const keys = Object.keys(body.details);
  const open = keys.map((key) => !(hidesText && SAID.has(key)) && mayShow(grant, type, key, body));
  if (!open.includes(false)) return body.details;
  const shown: [string, JsonValue][] = [];
  for (const [index, key] of keys.entries()) {
    if (open[index]) shown.push([key, body.details[key] as JsonValue]);
    else if (key === 'messages' && !hidesText) {
      const messages = messagesOf(grant, type, body);
      if ((messages as JsonValue[]).length > 0) shown.push([key, messages]);
    }
  }
  return Object.fromEntries(shown);
}

/** `otel` is a whole span as it was sent, with its prompts, results, errors and usage. */
function withoutTrace(metadata: JsonObject): JsonObject {
  if (!isObject(metadata.otel)) return metadata;
  const { otel: _, ...rest } = metadata;
  return rest;
}
