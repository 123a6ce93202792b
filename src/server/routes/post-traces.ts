import type { IncomingMessage } from 'node:http';
import { badInput, type ErrorCode, quote } from '../../core/errors.js';
import { type Limits, limitExceeded } from '../../core/limits.js';
import { parseJson } from '../../core/parse-json.js';
import { pause } from '../../core/scheduler.js';
import type { RawEvent } from '../../ingest/jsonl/event-record.js';
import { decodeRequest, encodeAnswer } from '../../ingest/otlp/protobuf.js';
import { readGroups, type SpanGroup } from '../../ingest/otlp/request.js';
import { convertSpans } from '../../ingest/otlp/span-events.js';
import type { Store } from '../../store/store.js';
import { expose } from '../graphql/format-error.js';
import { readBody, readText, STATUS, setErrorHeaders } from '../http.js';
import type { Exchange } from './route.js';

const PROTOBUF = 'application/x-protobuf';
const JSON_TYPE = 'application/json';

/** Exporters drop a batch that is refused for its size, so a request may hold this many times `batchEvents` spans. */
const SPANS_PER_BATCH_EVENT = 10;
const SPANS_PER_COMMIT = 1000;
const REASONS_TOLD = 3;

/** `google.rpc.Code`. */
const RPC_CODES: Partial<Record<ErrorCode, number>> = {
  BAD_USER_INPUT: 3,
  FORBIDDEN: 7,
  LIMIT_EXCEEDED: 8,
  STORE_UNAVAILABLE: 14,
  UNAUTHENTICATED: 16,
};
const RPC_INTERNAL = 13;

async function readSpans(request: IncomingMessage, binary: boolean, limits: Limits): Promise<SpanGroup[]> {
  const body = binary
    ? decodeRequest(await readBody(request, limits), limits)
    : parseJson((await readText(request, limits)) || '{}', limits);
  const groups = readGroups([body].flat(), limits);
  const count = groups.reduce((sum, group) => sum + group.spans.length, 0);
  if (count <= limits.batchEvents * SPANS_PER_BATCH_EVENT) return groups;
  const problem = `The request holds ${count} spans, more than ${SPANS_PER_BATCH_EVENT} batches' worth`;
  throw limitExceeded(limits, 'batchEvents', problem);
}

/** Returns why each rejected span was. A span's two events share a commit; if a later commit fails, a retry is safe. */
async function storeSpans(groups: SpanGroup[], store: Store): Promise<string[]> {
  const reasons: string[] = [];
  const spans: { label: string; events: RawEvent[] }[] = [];
  const commit = async () => {
    const outcomes = await store.publish(spans.flatMap((span) => span.events));
    for (const [index, { label }] of spans.splice(0).entries()) {
      const reason = outcomes[index * 2]?.reason ?? outcomes[index * 2 + 1]?.reason;
      if (reason) reasons.push(`${label}: ${reason}`);
    }
  };
  const most = Math.min(SPANS_PER_COMMIT, Math.floor(store.limits.batchEvents / 2));
  for (const span of convertSpans(groups, store.limits)) {
    if (span.error !== undefined) reasons.push(span.error);
    else if (spans.push(span) >= most) await commit();
    await pause();
  }
  await commit();
  return reasons;
}

function successOf(reasons: string[]): object {
  if (reasons.length === 0) return {};
  const more = reasons.length > REASONS_TOLD ? ` And ${reasons.length - REASONS_TOLD} more.` : '';
  const errorMessage = reasons.slice(0, REASONS_TOLD).join(' ') + more;
  return { partialSuccess: { rejectedSpans: String(reasons.length), errorMessage } };
}

/** `POST /v1/traces`: OTLP/HTTP. Its errors have the protocol's shape, not the one that other routes share. */
export async function postTraces({ request, response, store, logger, authorize }: Exchange): Promise<void> {
  const type = request.headers['content-type']?.split(';')[0]?.trim().toLowerCase() ?? '';
  const binary = type === PROTOBUF;
  const send = (status: number, name: 'Response' | 'Status', value: object) => {
    response.statusCode = status;
    response.setHeader('content-type', binary ? PROTOBUF : JSON_TYPE);
    response.end(binary ? encodeAnswer(name, value) : JSON.stringify(value));
  };
  let status: number | undefined;
  try {
    authorize('write');
    if (!binary && type !== JSON_TYPE) {
      status = 415;
      throw badInput(`The Content-Type must be ${PROTOBUF} or ${JSON_TYPE}, not ${quote(type)}.`);
    }
    const reasons = await storeSpans(await readSpans(request, binary, store.limits), store);
    send(200, 'Response', successOf(reasons));
  } catch (error) {
    const { code, message } = expose(error, logger);
    setErrorHeaders(response, code);
    send(status ?? STATUS[code], 'Status', { code: RPC_CODES[code] ?? RPC_INTERNAL, message });
  }
}
