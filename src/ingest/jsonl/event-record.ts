import { badInput, quote } from '../../core/errors.js';
import { isObject, setKey } from '../../core/json.js';
import { writeJson } from '../../core/large-values.js';
import { endOfString } from '../../core/parse-json.js';
import { formatTime } from '../../core/time.js';
import { camelCase, catalogEntry } from '../../events/catalog.js';
import type { AgentEvent } from '../../events/event.js';
import { readChimeraRecord } from '../chimera/saved-records.js';
import type { RawEvent } from '../raw-event.js';

const ENVELOPE = [
  'id',
  'type',
  'timestamp',
  'agent_name',
  'run_id',
  'thread_id',
  'parent_event_id',
  'parent_id',
  'details',
  'metadata',
];

function plainKey(key: string): string {
  return key.toLowerCase().replace(/[-_ ]/g, '');
}

function fieldOf(key: string): string {
  return key === 'parent_id' ? 'parentEventId' : camelCase(key);
}

const EXACT = new Map(ENVELOPE.flatMap((key) => [key, camelCase(key)].map((name) => [name, fieldOf(key)])));
const PLAIN = new Map(ENVELOPE.map((key) => [plainKey(key), fieldOf(key)]));

/** Sorts a record's keys into the envelope and the rest. `ID` is the id only where there is no `id`. */
function splitKeys(record: Record<string, unknown>): { event: RawEvent; rest: string[]; agentKey?: string } {
  const event: RawEvent = {};
  let agentKey: string | undefined;
  const take = (key: string, field: string | undefined, exact: boolean) => {
    if (!field || (!exact && field in event)) return false;
    if (event[field] != null && record[key] != null && event[field] !== record[key]) {
      throw badInput(`"${field}" is given twice, in two spellings and with different values.`);
    }
    event[field] ??= record[key];
    if (field === 'agentName') agentKey = key;
    return true;
  };
  const rest = Object.keys(record)
    .filter((key) => !take(key, EXACT.get(key), true))
    .filter((key) => !take(key, PLAIN.get(plainKey(key)), false));
  return { event, rest, agentKey };
}

/** Reads a record in the nested form, which has `details`, or in the flat form, whose other keys are its details. */
export function readEventRecord(record: unknown): RawEvent {
  if (!isObject(record)) throw badInput(`An event must be an object, not ${quote(record)}.`);
  const saved = readChimeraRecord(record);
  if (saved) return saved;
  const { event, rest, agentKey } = splitKeys(record);
  const fields: readonly string[] = catalogEntry(event.type as string)?.fields ?? [];
  if (agentKey && !('details' in event) && fields.includes('agent_name')) {
    rest.unshift(agentKey);
    delete event.agentName;
  }
  const given = event.details ?? {};
  if (rest.length === 0 || !isObject(given)) return event;
  const details = { ...given };
  for (const key of rest) {
    const name = spellingOf(key, fields, record);
    if (Object.hasOwn(details, name) && JSON.stringify(details[name]) !== JSON.stringify(record[key])) {
      throw badInput(`${quote(name)} is given twice, inside and outside "details", with different values.`);
    }
    setKey(details, name, record[key]);
  }
  return { ...event, details };
}

/** Typed fields read snake and camel case. Any other spelling of one, such as `ToolName`, becomes the catalog's. */
function spellingOf(key: string, fields: readonly string[], record: object): string {
  if (fields.includes(key)) return key;
  const plain = plainKey(key);
  const field = fields.find((name) => plainKey(name) === plain);
  return field && !(field in record) && !(camelCase(field) in record) ? field : key;
}

/**
 * JSON text that reads back as the same value. `JSON.stringify` writes 1e20 as bare digits, which would
 * come back as a string, like any integer beyond 2^53; a fraction keeps it a number.
 */
export function toJsonLine(value: unknown): string {
  return withFractions(JSON.stringify(value));
}

function withFractions(text: string): string {
  if (!/[:,[]-?\d{16}/.test(text)) return text;
  const tokens = /"|[-+.\de]+/g;
  let line = '';
  let copied = 0;
  for (let match = tokens.exec(text); match; match = tokens.exec(text)) {
    if (match[0] === '"') tokens.lastIndex = endOfString(text, match.index) + 1;
    else if (/^-?\d{16,}$/.test(match[0]) && !Number.isSafeInteger(Number(match[0]))) {
      line += `${text.slice(copied, tokens.lastIndex)}.0`;
      copied = tokens.lastIndex;
    }
  }
  return line + text.slice(copied);
}

/** One line of an export: the nested form with every key, so that import has nothing to infer. */
export function writeEventRecord(event: AgentEvent): string {
  return toJsonLine(recordOf(event));
}

/** {@link writeEventRecord}, a slice at a time. */
export function* writeLargeEventRecord(event: AgentEvent): Generator<undefined, string> {
  const pieces: string[] = [];
  yield* writeJson(recordOf(event), (piece) => pieces.push(piece));
  return withFractions(pieces.join(''));
}

function recordOf(event: AgentEvent) {
  return {
    id: event.id,
    type: event.type,
    timestamp: formatTime(event.timestamp),
    agent_name: event.agentName,
    run_id: event.runId,
    thread_id: event.threadId,
    parent_event_id: event.parentEventId,
    details: event.details,
    metadata: event.metadata,
  };
}
