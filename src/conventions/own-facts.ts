import { hashJson } from '../core/hash.js';
import type { JsonObject, JsonValue } from '../core/json.js';
import { camelCase, type FieldName } from '../events/catalog.js';
import type { AgentEvent } from '../events/event.js';
import { failureMessage, readField } from '../events/fields.js';
import { type Family, type SpanRole, spanRole } from '../events/roles.js';
import { shortName } from '../events/short-name.js';
import {
  ANSWERS,
  type Billing,
  BY_TOKEN,
  CANCELS,
  type ExtraFacts,
  FAILURE,
  FATAL,
  type Facts,
  HOLDERS_SCORE,
  INTERNAL,
  LEASE_LENGTH,
  type Measures,
  PAUSES,
  RATED_PARTS,
  STREAMS,
  TITLED,
} from './facts.js';
import { argumentsHash, causeOf } from './failures/cause.js';
import { addLabels, tagLabels } from './labels.js';
import { ownAnswer, ownTitle } from './own-events.js';
import { mcpFailure } from './traces/span-outcome.js';
import { billingOf, PART_FIELDS, type Usage } from './usage.js';
import { amountOf, parsed } from './values.js';

const NAME_FIELDS: Partial<Record<Family, FieldName>> = {
  EXTERNAL: 'agent_name',
  MODEL: 'model',
  STREAM: 'model',
  OPERATION: 'operation',
};

const [NAME, CALL, SPEECH, OUTCOME, USAGE, PARTS, AUDIENCE, RATED] = [1, 2, 4, 8, 16, 32, 64, 128];

/** The keys that facts come from, in both spellings, each with the bit of its group. */
const GROUPS = new Map<string, number>();
for (const [bit, names] of [
  [NAME, 'tool_name agent_name model operation name'],
  [CALL, 'call_id task_id response_id'],
  [SPEECH, 'messages message task description content response response_text'],
  [AUDIENCE, 'internal stream sender'],
  [OUTCOME, 'outcome success'],
  [SPEECH | OUTCOME, 'result'],
  [USAGE, 'input_tokens output_tokens total_tokens total_cost cost'],
  [PARTS, 'cached_input_tokens cache_write_tokens reasoning_tokens'],
  [RATED, `service_tier ${Object.values(PART_FIELDS).join(' ')}`],
] as const) {
  for (const name of names.split(' ')) GROUPS.set(name, bit).set(camelCase(name), bit);
}

/** Looking for a key that is absent is the slow part, so one pass over an event's few keys says which groups to look for. */
function groupsIn(details: JsonObject): number {
  let groups = 0;
  for (const key in details) groups |= GROUPS.get(key) ?? 0;
  return groups;
}

function amount(details: JsonObject, name: FieldName): number | null {
  return amountOf(readField(details, name)) ?? null;
}

function usageOf(details: JsonObject, groups: number): Measures {
  const input = amount(details, 'input_tokens');
  const cost = amount(details, 'total_cost') ?? amount(details, 'cost');
  const usage = [input, amount(details, 'output_tokens'), amount(details, 'total_tokens'), cost];
  if (!(groups & PARTS)) return usage;
  const [cached, written] = [amount(details, 'cached_input_tokens'), amount(details, 'cache_write_tokens')];
  const cache = (cached ?? 0) + (written ?? 0);
  // An input that is smaller than its cache cannot include it.
  if ((input ?? 0) < cache) usage[0] = (input ?? 0) + cache;
  return [...usage, cached, written, amount(details, 'reasoning_tokens')];
}

function outcomeFlags(type: string, role: SpanRole | undefined, details: JsonObject, groups: number): number {
  if (type === 'run_cancelled') return CANCELS;
  if (type === 'error') return readField(details, 'recoverable') ? FAILURE : FAILURE | FATAL;
  if (!role || role.starts) return 0;
  const byType = type === 'cancellation' ? CANCELS : type === 'tool_error' ? FAILURE : 0;
  if (!(groups & OUTCOME)) return byType;
  if (details.outcome === 'paused') return PAUSES;
  if (details.outcome === 'cancelled') return CANCELS;
  const failed =
    readField(details, 'success') === false || (role.family === 'TOOL' && mcpFailure(details.result));
  return byType || (failed ? FAILURE : 0);
}

function audienceFlags(type: string, role: SpanRole | undefined, details: JsonObject): number {
  const isAgent = (party: JsonValue | undefined) =>
    typeof party === 'string' && !/^(?:user|human)?$/i.test(party);
  const isBetweenAgents =
    type.startsWith('message_') && isAgent(details.sender) && isAgent(details.recipient);
  const streams = role?.starts && details.stream === true;
  return (details.internal === true || isBetweenAgents ? INTERNAL : 0) | (streams ? STREAMS : 0);
}

function callOf(role: SpanRole | undefined, details: JsonObject): number {
  const family = role?.family;
  const call = readField(
    details,
    family === 'TASK' ? 'task_id' : family === 'MODEL' ? 'response_id' : 'call_id',
  );
  return call ? hashJson(family === 'TASK' ? [call] : call) : 0;
}

/** The lease that a start names. */
export function leaseOf({ type, details }: AgentEvent): string | undefined {
  const lease = details.lease_id ?? details.leaseId;
  const isValid = typeof lease === 'string' && lease !== '' && lease.length <= LEASE_LENGTH;
  return isValid && spanRole(type)?.starts ? lease : undefined;
}

function ownBilling({ details, metadata }: AgentEvent, groups: number): Billing | undefined {
  let billing: Billing | undefined;
  if (groups & RATED) {
    const usage: Usage = { tier: readField(details, 'service_tier') ?? undefined };
    for (const part of RATED_PARTS) usage[part] = amount(details, PART_FIELDS[part]) ?? undefined;
    billing = billingOf(usage);
  }
  // AG-UI reports usage only at a run's end, as a sum for each model.
  return metadata.ag_ui ? { ...billing, isSum: true } : billing;
}

function extraOf(event: AgentEvent, role: SpanRole | undefined): ExtraFacts | null {
  const { type, details, metadata } = event;
  let extra: ExtraFacts | null = null;
  if (role?.family === 'TOOL' && details.arguments != null) {
    extra = { arguments: argumentsHash(parsed(details.arguments)) };
  } else if (role?.family === 'MODEL' && details.provider) {
    extra = { provider: shortName(readField(details, 'provider') as string) };
  } else if (type === 'run_score') {
    const score = readField(details, 'value');
    if (score !== null) extra = { score };
  }
  const tags = metadata.tags && tagLabels(metadata.tags);
  const labels = tags ? addLabels(tags, addLabels(metadata)) : addLabels(metadata);
  if (!labels) return extra;
  extra ??= {};
  extra.labels = labels;
  return extra;
}

/** The message of one of Eventail's own events that reports a failure. */
export function ownFailure({ details }: AgentEvent): string | null {
  const inResult = details.error == null ? mcpFailure(details.result) : undefined;
  return (inResult?.is === 'failed' && inResult.message) || failureMessage(details);
}

export function ownFacts(event: AgentEvent): Facts {
  const { type, details } = event;
  const role = spanRole(type);
  // Most events are pieces of a stream, which have few facts.
  const groups = type === 'text_delta' ? AUDIENCE : groupsIn(details);
  let flags = outcomeFlags(type, role, details, groups);
  if (groups & AUDIENCE) flags |= audienceFlags(type, role, details);
  const request = groups & SPEECH ? ownTitle(type, role, details) || null : null;
  const answer = groups & SPEECH ? ownAnswer(type, role, details) || null : null;
  if (request) flags |= TITLED;
  if (answer) flags |= ANSWERS;
  if (type === 'run_score' && event.metadata[BY_TOKEN] === true) flags |= HOLDERS_SCORE;
  const nameField = role ? NAME_FIELDS[role.family] : type === 'run_score' ? 'name' : undefined;
  const name = groups & NAME ? (readField(details, nameField ?? 'tool_name') as string | null) : null;
  const usage = groups & USAGE && (role || type === 'step_cost') ? usageOf(details, groups) : null;
  const extra = extraOf(event, role);
  const billing = usage && role?.family === 'MODEL' ? ownBilling(event, groups) : undefined;
  return {
    flags,
    name: name ? shortName(name) : null,
    call: groups & CALL ? callOf(role, details) : 0,
    cause: flags & FAILURE ? causeOf(ownFailure(event)) : 0,
    usage: usage?.some((measure) => measure !== null) ? usage : null,
    extra: billing ? { ...extra, billing } : extra,
    texts: request || answer ? { request, answer } : undefined,
  };
}

/** Whether the `name` fact of this type is a tool's. */
export function namesTool(type: string): boolean {
  const role = spanRole(type);
  return role ? !(role.family in NAME_FIELDS) : type !== 'run_score';
}
