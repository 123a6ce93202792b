import { badInput, type ErrorCode } from '../../core/errors.js';
import { type Bearer, holderOf } from '../access/access.js';
import { STATUS, setErrorHeaders } from '../http.js';
import { claimOf } from '../request-budget.js';
import type { Exchange } from '../routes/route.js';
import type { EventStreams } from '../sse/event-streams.js';
import { formatFor, GRAPHQL_JSON, PLAIN_JSON, sendResult } from './http-answer.js';
import { readRequest } from './http-request.js';
import type { OperationRequest, Operations, Refusal } from './operations.js';

const JSON_TYPE = /^application\/json\s*(?:;|$)/i;

const codeOf = ({ errors }: Refusal) => errors[0]?.extensions.code as ErrorCode;

/** GraphQL over HTTP, and the opening of subscriptions over SSE. */
export async function serveGraphql(
  { request, response, url, store }: Exchange,
  bearer: Bearer,
  operations: Operations,
  streams: EventStreams,
): Promise<void> {
  const { accept } = request.headers;
  const format = formatFor(accept);

  function fail(refusal: Refusal, status = STATUS[codeOf(refusal)]) {
    setErrorHeaders(response, codeOf(refusal));
    return sendResult(response, format ?? PLAIN_JSON, status, JSON.stringify(refusal));
  }
  const failWith = (status: number, message: string) => fail(operations.refuse(badInput(message)), status);

  /** For a well-formed request whose operation cannot run. Only a client of the newer media type gets 400 for it. */
  function refuse(refusal: Refusal) {
    const code = codeOf(refusal);
    if (code === 'FORBIDDEN' || code === 'TOKEN_EXPIRED') return fail(refusal);
    if (accept === 'text/event-stream') return streams.refuse(refusal, request, response);
    return code === 'STORE_UNAVAILABLE' ? fail(refusal) : fail(refusal, format === GRAPHQL_JSON ? 400 : 200);
  }

  if (!format) return failWith(406, 'Accept application/json or text/event-stream, in UTF-8.');
  // A form on any web page can send the other types without asking.
  if (request.method === 'POST' && !JSON_TYPE.test(request.headers['content-type'] ?? ''))
    return failWith(415, 'Send the request as application/json.');
  let given: Awaited<ReturnType<typeof readRequest>>;
  try {
    given = await readRequest(request, url, holderOf(bearer)?.limits ?? store.limits);
  } catch (error) {
    return fail(operations.refuse(error));
  }
  if (given.query == null) return refuse(operations.refuse(badInput('Must provide query string.')));
  const claim = claimOf(request);
  const operation = operations.prepare(given as OperationRequest, bearer, claim.bytes);
  if ('errors' in operation) return refuse(operation);

  if (operation.type === 'subscription') {
    if (!accept?.includes('text/event-stream'))
      return failWith(406, 'A subscription needs a websocket, or "Accept: text/event-stream".');
    // A subscription may last for days. What it keeps, and its deliveries, count by themselves.
    claim.resize(0);
    const refusal = await streams.serve(operation, request, response);
    return refusal ? refuse(refusal) : undefined;
  }
  if (operation.type === 'mutation' && request.method !== 'POST') {
    response.setHeader('allow', 'POST');
    return failWith(405, 'Send mutations with POST.');
  }
  const caller = {
    claim,
    get aborted() {
      return response.destroyed;
    },
  };
  const { json, failure } = await operations.execute(operation, caller);
  if (failure && !failure.began) return refuse({ errors: failure.errors });
  // The status lets plain HTTP clients retry too.
  const isRetryable =
    failure && codeOf(failure) === 'STORE_UNAVAILABLE' && !failure.errors[0]?.extensions.carriedOut;
  if (isRetryable) setErrorHeaders(response, 'STORE_UNAVAILABLE');
  return sendResult(response, format, isRetryable ? 503 : 200, json);
}
