import { badInput, EventailError, quote } from '../../core/errors.js';
import { type Limits, limitExceeded } from '../../core/limits.js';
import { checkTimeZone } from '../../core/time-zone.js';
import { readName } from '../../events/validate.js';
import { type RawEvent, readEventRecord } from '../../ingest/jsonl/event-record.js';
import type { JsonRecord, Place } from '../../ingest/jsonl/record-splitter.js';
import { type IngestReport, lineError, readRecords } from '../../ingest/jsonl/records.js';
import { findRequest } from '../../ingest/otlp/request.js';
import type { PublishOptions } from '../../store/admission.js';
import { countOutcomes } from '../../store/outcome.js';
import { readBody, sendJson } from '../http.js';
import { readParameters } from './parameters.js';
import type { Exchange } from './route.js';

type Entry = Place & { event?: RawEvent; error?: string | null };

function publishOptions(url: URL, limits: Limits): PublishOptions {
  const given = readParameters(url, ['runId', 'agentName', 'threadId', 'timeZone', 'clockZero']);
  if (given.clockZero && !(/^-?\d+$/.test(given.clockZero) && Math.abs(Number(given.clockZero)) < 8e15)) {
    throw badInput(`"clockZero" must be whole microseconds since 1970, not ${quote(given.clockZero)}.`);
  }
  return {
    runId: readName(given.runId, 'runId', limits),
    agentName: readName(given.agentName, 'agentName', limits),
    threadId: readName(given.threadId, 'threadId', limits),
    timeZone: given.timeZone ? checkTimeZone(given.timeZone) : undefined,
    clockZero: given.clockZero ? Number(given.clockZero) : undefined,
  };
}

function toEntry(record: JsonRecord): Entry {
  if (record.error !== undefined) return record;
  const { line, item } = record;
  if (findRequest(record.value))
    return { line, item, error: 'This is an OTLP request. Send it to /v1/traces.' };
  try {
    return { line, item, event: readEventRecord(record.value) };
  } catch (error) {
    if (error instanceof EventailError) return { line, item, error: error.message };
    throw error;
  }
}

/** `POST /events`: JSON Lines, an array or one object, whatever the content type says. */
export async function postEvents({ request, response, url, store, authorize }: Exchange): Promise<void> {
  authorize('write');
  const { limits } = store;
  const options = publishOptions(url, limits);
  const entries: Entry[] = [];
  let containers = 0;
  for await (const records of readRecords([await readBody(request, limits)], limits)) {
    for (const record of records) {
      if (record.error === undefined) containers += record.containers;
      if (containers > limits.jsonContainers) {
        throw limitExceeded(limits, 'jsonContainers', 'The request holds too many objects and arrays');
      }
      if (entries.push(toEntry(record)) <= limits.batchEvents) continue;
      throw limitExceeded(limits, 'batchEvents', 'The request holds too many events');
    }
  }
  const readable = entries.filter((entry) => entry.event);
  const outcomes = await store.publish(
    readable.map((entry) => entry.event),
    options,
  );
  for (const [index, entry] of readable.entries()) entry.error = outcomes[index]?.reason;
  const errors = entries.flatMap((entry) => (entry.error ? [lineError(entry, entry.error)] : []));
  const report: IngestReport = { ...countOutcomes(outcomes), rejected: errors.length, errors };
  sendJson(response, errors.length > 0 ? 422 : 200, report);
}
