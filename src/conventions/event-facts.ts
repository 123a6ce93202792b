import { hashJson } from '../core/hash.js';
import { isObject, type JsonObject } from '../core/json.js';
import type { FieldName } from '../events/catalog.js';
import type { AgentEvent } from '../events/event.js';
import { failureMessage, readField } from '../events/fields.js';
import { type Family, spanRole } from '../events/roles.js';
import { shortName } from '../events/short-name.js';
import { AWAITS_PARENT, FAILURE, FATAL, type Facts, type Measures, TITLED } from './facts.js';

const NAME_FIELDS: Partial<Record<Family, FieldName>> = {
  EXTERNAL: 'agent_name',
  MODEL: 'model',
  STREAM: 'model',
  OPERATION: 'operation',
};

function usageOf(details: JsonObject): Measures | null {
  const usage = [
    readField(details, 'input_tokens'),
    readField(details, 'output_tokens'),
    readField(details, 'total_tokens'),
    readField(details, 'total_cost') ?? readField(details, 'cost'),
  ];
  if (usage.every((measure) => measure === null)) return null;
  // Some producers say "unknown" with -1, and one absurd figure must not overflow every sum that includes it.
  return usage.map((measure) => (measure !== null && measure >= 0 && measure < 2 ** 53 ? measure : null));
}

/** Wrappers put their own words in front ("Error: …"), so the text after the last colon is the cause. */
function causeOf(details: JsonObject): number {
  const message = failureMessage(details);
  return message ? (hashJson(message.slice(message.lastIndexOf(':') + 1).trim()) % 0x7fffffff) + 1 : 0;
}

/** The request or message that an event carries, if any. */
export function titleOf(type: string, details: JsonObject): string | null {
  if (spanRole(type)?.starts) {
    return readField(details, 'message') || readField(details, 'task') || readField(details, 'description');
  }
  return type === 'message_sent' || type === 'message_received' ? readField(details, 'content') : null;
}

export function factsOf({ type, details, metadata }: AgentEvent): Facts {
  const role = spanRole(type);
  let flags = 0;
  if (type === 'error') {
    flags = readField(details, 'recoverable') ? FAILURE : FAILURE | FATAL;
  } else if (role?.starts) {
    flags = isObject(metadata.otel) ? AWAITS_PARENT : 0;
  } else if (role && (type === 'tool_error' || readField(details, 'success') === false)) {
    flags = FAILURE;
  }
  if (titleOf(type, details)) flags |= TITLED;
  const name = readField(details, (role && NAME_FIELDS[role.family]) ?? 'tool_name') as string | null;
  const call = readField(details, role?.family === 'TASK' ? 'task_id' : 'call_id');
  return {
    flags,
    name: name ? shortName(name) : null,
    call: call ? hashJson(role?.family === 'TASK' ? [call] : call) : 0,
    cause: flags & FAILURE ? causeOf(details) : 0,
    usage: role || type === 'step_cost' ? usageOf(details) : null,
    extra: null,
  };
}

/** Whether the `name` fact of this type is a tool's. */
export function namesTool(type: string): boolean {
  const role = spanRole(type);
  return !role || !(role.family in NAME_FIELDS);
}
