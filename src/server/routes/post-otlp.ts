import type { IncomingMessage } from 'node:http';
import { finished } from 'node:stream/promises';
import { badInput, type ErrorCode, quote } from '../../core/errors.js';
import { paced } from '../../core/pacer.js';
import { readName } from '../../events/validate.js';
import { readJsonOutline } from '../../ingest/otlp/json-outline.js';
import { METRICS_NOTE, OTHER_LOGS_NOTE } from '../../ingest/otlp/notes.js';
import { encodeAnswer, readProtobufOutline } from '../../ingest/otlp/protobuf.js';
import { readGroups } from '../../ingest/otlp/request.js';
import { type OtlpReport, storeRequest } from '../../ingest/otlp/store-request.js';
import type { Author } from '../../store/author.js';
import { exporterToken } from '../access/credentials.js';
import { expose } from '../graphql/format-error.js';
import { STATUS, sendJson, setErrorHeaders } from '../http.js';
import { readBody } from '../request-body.js';
import type { Exchange, Route } from './route.js';
import { destinationOf } from './store-destination.js';

export type Signal = 'traces' | 'logs' | 'metrics';

const PROTOBUF = 'application/x-protobuf';
const JSON_TYPE = 'application/json';
const REASONS_TOLD = 3;
const COUNT_FIELDS = { traces: 'rejectedSpans', logs: 'rejectedLogRecords', metrics: 'rejectedDataPoints' };

/** `google.rpc.Code`. */
const RPC_CODES: Partial<Record<ErrorCode, number>> = {
  BAD_USER_INPUT: 3,
  FORBIDDEN: 7,
  LIMIT_EXCEEDED: 8,
  STORE_UNAVAILABLE: 14,
  UNAUTHENTICATED: 16,
};
const RPC_INTERNAL = 13;

function typeOf({ headers }: IncomingMessage): string {
  return headers['content-type']?.split(';')[0]?.trim().toLowerCase() ?? '';
}

async function store(
  { request, url, store }: Exchange,
  signal: Exclude<Signal, 'metrics'>,
  author: Author,
): Promise<OtlpReport> {
  const { limits } = store;
  const fill = (name: string) => readName(url.searchParams.get(name), name, limits);
  const fills = { agentName: fill('agentName'), threadId: fill('threadId') };
  const body = await readBody(request, limits, 'otlpBytes');
  const destination = destinationOf(store, author, url.searchParams.get('imported') === 'true');
  const outline = await paced(
    typeOf(request) === PROTOBUF ? readProtobufOutline(signal, body, limits) : readJsonOutline(body, limits),
    destination.pacer,
  );
  return storeRequest(await paced(readGroups(outline, limits), destination.pacer), destination, fills);
}

/** What the protocol's `partial_success` has to say; undefined if all was kept. */
function shortfallOf({ errors, otherLogs }: OtlpReport) {
  const sentences = errors.slice(0, REASONS_TOLD).map(({ label, reason }) => `${label}: ${reason}`);
  if (errors.length > REASONS_TOLD) sentences.push(`And ${errors.length - REASONS_TOLD} more.`);
  if (otherLogs > 0) sentences.push(OTHER_LOGS_NOTE);
  return sentences.length > 0
    ? { count: errors.length + otherLogs, message: sentences.join(' ') }
    : undefined;
}

/** Metrics are not even decoded, so their answer is the protocol's warning: a message with no count. */
async function discard(request: IncomingMessage) {
  await finished(request.resume()).catch(() => {});
  return { count: 0, message: METRICS_NOTE };
}

/** OTLP/HTTP. Its errors have the protocol's shape, not the one that other routes share. */
async function answerExporter(exchange: Exchange, signal: Signal): Promise<void> {
  const { request, response, logger, authorize } = exchange;
  const type = typeOf(request);
  const binary = type === PROTOBUF;
  const send = (status: number, name: 'Response' | 'Status', value: object) => {
    response.statusCode = status;
    response.setHeader('content-type', binary ? PROTOBUF : JSON_TYPE);
    response.end(binary ? encodeAnswer(name, value) : JSON.stringify(value));
  };
  let status: number | undefined;
  try {
    const token = exporterToken(request.headers);
    if (token) request.headers.authorization = `Bearer ${token}`;
    const author = await authorize('PUBLISH');
    if (!binary && type !== JSON_TYPE) {
      status = 415;
      throw badInput(`The Content-Type must be ${PROTOBUF} or ${JSON_TYPE}, not ${quote(type)}.`);
    }
    const shortfall =
      signal === 'metrics' ? await discard(request) : shortfallOf(await store(exchange, signal, author));
    const partialSuccess = shortfall && {
      [binary ? 'rejected' : COUNT_FIELDS[signal]]: String(shortfall.count),
      errorMessage: shortfall.message,
    };
    send(200, 'Response', { partialSuccess });
  } catch (error) {
    const { code, message, limit } = expose(error, logger);
    setErrorHeaders(response, code);
    send(status ?? STATUS[code], 'Status', {
      code: RPC_CODES[code] ?? RPC_INTERNAL,
      message,
      ...(limit && { extensions: { code, limit } }),
    });
  }
}

/** With `?report`, it answers as `POST /events` does, which is what `eventail import` needs. */
export function postOtlp(signal: Signal): Route {
  return async (exchange) => {
    if (signal === 'metrics' || !exchange.url.searchParams.has('report'))
      return answerExporter(exchange, signal);
    const author = await exchange.authorize('PUBLISH');
    const report = await store(exchange, signal, author);
    sendJson(exchange.response, report.rejected > 0 ? 422 : 200, report);
  };
}
