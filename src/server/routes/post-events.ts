import { badInput, EventailError, quote } from '../../core/errors.js';
import { type Limits, limitExceeded } from '../../core/limits.js';
import { checkTimeZone } from '../../core/time-zone.js';
import { readName } from '../../events/validate.js';
import { StoredRuns } from '../../ingest/ag-ui/stored-runs.js';
import { type PlacedEvent, runNamedIn, StreamFollower } from '../../ingest/ag-ui/stream-follower.js';
import { StreamReader } from '../../ingest/ag-ui/stream-reader.js';
import type { Destination } from '../../ingest/destination.js';
import { findJaegerTraces } from '../../ingest/jaeger/jaeger-request.js';
import { readEventRecord } from '../../ingest/jsonl/event-record.js';
import type { JsonRecord, Place } from '../../ingest/jsonl/record-splitter.js';
import { type IngestReport, lineError, readRecords, STORE_HEADER } from '../../ingest/jsonl/records.js';
import { otherFormatOf } from '../../ingest/other-formats.js';
import { findRequest } from '../../ingest/otlp/request.js';
import type { RawEvent } from '../../ingest/raw-event.js';
import type { PublishOptions } from '../../store/admission.js';
import type { Outcome } from '../../store/outcome.js';
import type { Store } from '../../store/store.js';
import { sendJson } from '../http.js';
import { readBody } from '../request-body.js';
import { readParameters } from './parameters.js';
import type { Route } from './route.js';
import { destinationOf } from './store-destination.js';

/** A body is read this many bytes at a time, so that other work goes on meanwhile. */
const SLICE_BYTES = 64 * 1024;

/** A record, and what it adds: the events to publish, or why there are none. An AG-UI event is placed first. */
type Entry = Place & { placed?: PlacedEvent; events?: RawEvent[]; duplicate?: boolean; error?: string };

function readSwitch(value: string | undefined, name: string): boolean {
  if (value === undefined || value === 'true' || value === 'false') return value === 'true';
  throw badInput(`"${name}" must be true or false, not ${quote(value)}.`);
}

function publishOptions(url: URL, limits: Limits): PublishOptions & { keepFirst: boolean } {
  const given = readParameters(url, [
    'runId',
    'agentName',
    'threadId',
    'timeZone',
    'clockZero',
    'imported',
    'keepFirst',
  ]);
  if (given.clockZero && !(/^-?\d+$/.test(given.clockZero) && Math.abs(Number(given.clockZero)) < 8e15)) {
    throw badInput(`"clockZero" must be whole microseconds since 1970, not ${quote(given.clockZero)}.`);
  }
  return {
    runId: readName(given.runId, 'runId', limits),
    agentName: readName(given.agentName, 'agentName', limits),
    threadId: readName(given.threadId, 'threadId', limits),
    timeZone: given.timeZone ? checkTimeZone(given.timeZone) : undefined,
    clockZero: given.clockZero ? Number(given.clockZero) : undefined,
    imported: readSwitch(given.imported, 'imported'),
    keepFirst: readSwitch(given.keepFirst, 'keepFirst'),
  };
}

function* slicesOf(body: Buffer): Generator<Buffer> {
  for (let at = 0; at < body.length; at += SLICE_BYTES) yield body.subarray(at, at + SLICE_BYTES);
}

async function recordsIn(body: Buffer, { limits, pacer }: Destination): Promise<JsonRecord[]> {
  const all: JsonRecord[] = [];
  let containers = 0;
  for await (const records of readRecords(slicesOf(body), limits)) {
    for (const record of records) {
      if (record.error === undefined) containers += record.containers;
      if (containers > limits.jsonContainers) {
        throw limitExceeded(limits, 'jsonContainers', 'The request holds too many objects and arrays');
      }
      if (all.push(record) <= limits.batchEvents) continue;
      throw limitExceeded(limits, 'batchEvents', 'The request holds too many events');
    }
    await pacer.pause();
  }
  return all;
}

function toEntry(record: JsonRecord, stream: StreamFollower): Entry {
  if (record.error !== undefined) {
    stream.skip();
    return record;
  }
  const { line, item, value } = record;
  if (findRequest(value))
    return { line, item, error: 'This is an OTLP request. Send it to /v1/traces or /v1/logs.' };
  if (findJaegerTraces(value))
    return { line, item, error: 'This is a trace from Jaeger. Read it with "eventail import".' };
  try {
    const placed = stream.place(value);
    if (placed) return { line, item, placed };
    const error = otherFormatOf(value);
    return error ? { line, item, error } : { line, item, events: [readEventRecord(value)] };
  } catch (error) {
    if (error instanceof EventailError) return { line, item, error: error.message };
    throw error;
  }
}

async function toEntries(
  records: JsonRecord[],
  runId: string | null | undefined,
  runs: StoredRuns,
  destination: Destination,
): Promise<Entry[]> {
  const values = records.map((record) => record.error === undefined && record.value);
  const stream = new StreamFollower(runId ?? runNamedIn(values));
  const entries: Entry[] = [];
  for (const record of records)
    if (entries.push(toEntry(record, stream)) % 64 === 0) await destination.pacer.pause();
  const placed = entries.flatMap((entry) => entry.placed ?? []);
  if (placed.length === 0) return entries;
  const readings = await new StreamReader(runs, destination).read(placed);
  return entries.map((entry) => (entry.placed ? { ...entry, ...readings.get(entry.placed) } : entry));
}

/**
 * Each record counts once, also one that became several events, or part of one.
 * @param keepFirst An event whose id is stored with other content counts as a duplicate.
 */
function reportOf(entries: readonly Entry[], outcomes: readonly Outcome[], keepFirst: boolean): IngestReport {
  const report: IngestReport = { stored: 0, duplicates: 0, dropped: 0, rejected: 0, errors: [] };
  let next = 0;
  for (const entry of entries) {
    const own = outcomes.slice(next, next + (entry.events?.length ?? 0));
    next += own.length;
    const refused = own.find((outcome) => outcome.reason);
    const reason = entry.error ?? refused?.reason;
    if (keepFirst && refused?.code === 'ID_CONFLICT') report.duplicates++;
    else if (reason)
      report.rejected = report.errors.push({
        ...lineError(entry, reason),
        limit: refused?.limit ?? undefined,
      });
    else if (entry.duplicate || own[0]?.status === 'DUPLICATE') report.duplicates++;
    else if (own.length > 0 && own.every(({ status }) => status === 'DROPPED')) report.dropped++;
    else report.stored++;
  }
  return report;
}

/** `POST /events`: JSON Lines, an array, one object or server-sent events, whatever the content type says. */
export function postEvents(): Route {
  const agUiRunsOf = new WeakMap<Store, StoredRuns>();
  return async ({ request, response, url, store, authorize }) => {
    const author = await authorize('PUBLISH');
    const { keepFirst, ...options } = publishOptions(url, store.limits);
    const body = await readBody(request, store.limits);
    const destination = destinationOf(store, author);
    const agUiRuns = agUiRunsOf.get(store) ?? new StoredRuns();
    agUiRunsOf.set(store, agUiRuns);
    const entries = await toEntries(await recordsIn(body, destination), options.runId, agUiRuns, destination);
    const events = entries.flatMap((entry) => entry.events ?? []);
    const report = reportOf(
      entries,
      await store.publish(events, { author, handedOver: true, ...options }),
      keepFirst,
    );
    response.setHeader(STORE_HEADER, store.history.id);
    sendJson(response, report.rejected > 0 ? 422 : 200, report);
  };
}
