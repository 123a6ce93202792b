import { hashJson } from '../core/hash.js';
import type { JsonObject } from '../core/json.js';
import type { FieldName } from '../events/catalog.js';
import type { AgentEvent } from '../events/event.js';
import { failureMessage, readField } from '../events/fields.js';
import { type Family, type SpanRole, spanRole } from '../events/roles.js';
import { shortName } from '../events/short-name.js';
import {
  ANSWERS,
  CANCELS,
  type ExtraFacts,
  FAILURE,
  FATAL,
  type Facts,
  type Measures,
  PAUSES,
  TITLED,
} from './facts.js';
import { causeOf, shortHash } from './failures/cause.js';
import { addLabels } from './labels.js';
import { ownAnswer, ownTitle } from './own-events.js';
import { mcpFailure } from './traces/span-outcome.js';
import { toMeasures, type Usage, withCacheAdded } from './usage.js';
import { amountOf, parsed } from './values.js';

const NAME_FIELDS: Partial<Record<Family, FieldName>> = {
  EXTERNAL: 'agent_name',
  MODEL: 'model',
  STREAM: 'model',
  OPERATION: 'operation',
};

function usageOf(details: JsonObject): Measures | null {
  const input = readField(details, 'input_tokens');
  const output = readField(details, 'output_tokens');
  const total = readField(details, 'total_tokens');
  const cost = readField(details, 'total_cost') ?? readField(details, 'cost');
  if (input === null && output === null && total === null && cost === null) return null;
  const usage: Usage = {
    input: amountOf(input),
    output: amountOf(output),
    total: amountOf(total),
    cost: amountOf(cost),
    cachedInput: amountOf(readField(details, 'cached_input_tokens')),
    cacheWrite: amountOf(readField(details, 'cache_write_tokens')),
    reasoning: amountOf(readField(details, 'reasoning_tokens')),
  };
  const leavesOutCache = (usage.input ?? 0) < (usage.cachedInput ?? 0) + (usage.cacheWrite ?? 0);
  return toMeasures(leavesOutCache ? withCacheAdded(usage) : usage);
}

function endFlags(type: string, role: SpanRole, details: JsonObject): number {
  if (details.outcome === 'paused') return PAUSES;
  if (details.outcome === 'cancelled' || type === 'cancellation') return CANCELS;
  if (type === 'tool_error' || readField(details, 'success') === false) return FAILURE;
  return role.family === 'TOOL' && mcpFailure(details.result) ? FAILURE : 0;
}

function outcomeFlags(type: string, role: SpanRole | undefined, details: JsonObject): number {
  if (role) return role.starts ? 0 : endFlags(type, role, details);
  return type !== 'error' ? 0 : readField(details, 'recoverable') ? FAILURE : FAILURE | FATAL;
}

function callOf(role: SpanRole | undefined, details: JsonObject): number {
  const family = role?.family;
  const call = readField(
    details,
    family === 'TASK' ? 'task_id' : family === 'MODEL' ? 'response_id' : 'call_id',
  );
  return call ? hashJson(family === 'TASK' ? [call] : call) : 0;
}

function extraOf({ type, details, metadata }: AgentEvent, role: SpanRole | undefined): ExtraFacts | null {
  let extra: ExtraFacts | null = null;
  if (role?.family === 'TOOL' && details.arguments != null) {
    extra = { arguments: shortHash(parsed(details.arguments)) };
  } else if (role?.family === 'MODEL' && details.provider) {
    extra = { provider: shortName(readField(details, 'provider') as string) };
  } else if (type === 'run_score') {
    const score = readField(details, 'value');
    if (score !== null) extra = { score };
  }
  const labels = addLabels(metadata);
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
  let flags = outcomeFlags(type, role, details);
  if (ownTitle(type, role, details)) flags |= TITLED;
  if (ownAnswer(type, role, details)) flags |= ANSWERS;
  const nameField = role ? NAME_FIELDS[role.family] : type === 'run_score' ? 'name' : undefined;
  const name = readField(details, nameField ?? 'tool_name') as string | null;
  return {
    flags,
    name: name ? shortName(name) : null,
    call: callOf(role, details),
    cause: flags & FAILURE ? causeOf(ownFailure(event)) : 0,
    usage: role || type === 'step_cost' ? usageOf(details) : null,
    extra: extraOf(event, role),
  };
}

/** Whether the `name` fact of this type is a tool's. */
export function namesTool(type: string): boolean {
  const role = spanRole(type);
  return role ? !(role.family in NAME_FIELDS) : type !== 'run_score';
}
