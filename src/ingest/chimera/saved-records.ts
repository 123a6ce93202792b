import { isObject } from '../../core/json.js';
import { derivedId } from '../derived-id.js';
import type { RawEvent } from '../raw-event.js';

// Chimera saves events in two forms of its own, beside the flat form of its event bus:
// an event log (sessions/eventlog/log.py), and an export of its event store (events/sourcing/export.py).

type Fields = Record<string, unknown>;

/** The name of a file of an event log. A session's folder has one for each event. */
export const EVENT_LOG_FILE = /^event-(\d{6,})-[\da-f]{8}\.json$/;

const turnStart = ({ content, ...rest }: Fields) => ({
  type: 'agent_start',
  details: { message: content, ...rest },
});
const turnEnd = ({ output, ...rest }: Fields) => ({
  type: 'agent_complete',
  details: { response: output, ...rest },
});
const as = (type: string, more?: Fields) => (fields: Fields) => ({ type, details: { ...more, ...fields } });

/** The event that each saved type becomes. Any other keeps its name. */
const TYPES = new Map<string, (fields: Fields) => RawEvent>([
  ['user_message', turnStart],
  ['user.message', turnStart],
  ['agent_result', turnEnd],
  ['agent.result', turnEnd],
  ['session.created', as('session', { action: 'created' })],
  ['session.ended', as('session', { action: 'ended' })],
  ['tool.called', as('tool_call')],
  ['tool.completed', as('tool_result')],
  ['permission.decided', as('permission')],
  ['model.requested', as('model_request')],
  ['model.responded', as('model_response')],
  ['compaction.performed', as('compaction')],
  ['error.occurred', as('error')],
]);

function eventOf(type: string, fields: Fields): RawEvent {
  return (TYPES.get(type) ?? as(type))(fields);
}

/** The event in a record of either form; undefined for any other record. */
export function readChimeraRecord(record: Fields): RawEvent | undefined {
  const { type, metadata, aggregate_id: session, wire_id: wireId, payload } = record;
  if (typeof type === 'string' && isObject(metadata) && 'idx' in record && 'event_id' in record) {
    // The event's fields are in its metadata. Its id has too few digits to be unique in a store.
    const isPlain = Object.keys(record).length <= 5;
    return isPlain
      ? { ...eventOf(type, { ...metadata, idx: record.idx }), timestamp: record.timestamp }
      : undefined;
  }
  if (type !== undefined || typeof wireId !== 'string' || !isObject(payload) || session == null)
    return undefined;
  return {
    ...eventOf(wireId.replace(/\.\d+$/, ''), payload),
    id: derivedId(`chimera ${JSON.stringify([session, record.seq, record.ts])}`),
    timestamp: record.ts,
    runId: session,
    threadId: session,
  };
}
