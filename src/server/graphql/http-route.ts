import { badInput, type ErrorCode, type EventailError } from '../../core/errors.js';
import { type Bearer, principalOf } from '../access/access.js';
import { STATUS, setErrorHeaders } from '../http.js';
import { reservationOf } from '../request-budget.js';
import type { Exchange } from '../routes/route.js';
import { refuseStream } from '../sse/event-streams.js';
import { type Call, RemoteCaller } from './call.js';
import {
  copyHeaders,
  formatFor,
  GRAPHQL_JSON,
  PLAIN_JSON,
  sendResponse,
  sendResult,
  toResponse,
} from './http-answer.js';
import { readParams } from './http-request.js';
import { resultJson } from './json-text.js';
import type { Operation } from './operation.js';
import type { Pipeline } from './pipeline.js';
import { failure, type Reply, type Result } from './reply.js';
import { OFFER_HEADER } from './socket-offer.js';

const JSON_TYPE = /^application\/json\s*(?:;|$)/i;
const EVENT_STREAM = 'text/event-stream';

const codeOf = ({ errors }: Result) => errors[0]?.extensions.code as ErrorCode;

/** The status of a result. Null if it is a refusal that must be told in an event stream, as for an `EventSource`. */
function statusOf(result: Result, accept: string | undefined): number | null {
  const { data, errors, http } = result;
  const code = codeOf(result);
  if (http?.status && !http.spec) return http.status;
  // The status lets plain HTTP clients retry too.
  if (data === 'null' && code === 'STORE_UNAVAILABLE' && !errors[0]?.extensions.carriedOut) return 503;
  if (data !== 'missing') return 200;
  if (code === 'FORBIDDEN' || code === 'TOKEN_EXPIRED' || code === 'UNAUTHENTICATED') return STATUS[code];
  if (accept === EVENT_STREAM) return null;
  if (code === 'STORE_UNAVAILABLE' || code === 'INTERNAL_SERVER_ERROR') return STATUS[code];
  // The request is well-formed, but its operation cannot run. Only a client of the newer media type gets 400 for it.
  return formatFor(accept) === GRAPHQL_JSON ? 400 : 200;
}

/** One request of GraphQL over HTTP, which may open a subscription over SSE. */
export class GraphqlExchange {
  readonly #accept: string | undefined;
  readonly #format: ReturnType<typeof formatFor>;

  constructor(
    private readonly exchange: Exchange,
    private readonly pipeline: Pipeline,
  ) {
    this.#accept = exchange.request.headers.accept;
    this.#format = formatFor(this.#accept);
  }

  async serve(): Promise<void> {
    const { request, response, logger, identify } = this.exchange;
    let bearer: Bearer;
    try {
      bearer = await identify();
    } catch (error) {
      // An `EventSource` gives up for good on a 503, but comes back after a stream has ended.
      if (this.#accept !== EVENT_STREAM || (error as EventailError).code !== 'STORE_UNAVAILABLE') throw error;
      return this.#send(failure(error, logger));
    }
    if (!this.#format) return this.#fail(406, 'Accept application/json or text/event-stream, in UTF-8.');
    // A form on any web page can send the other types without asking.
    if (request.method === 'POST' && !JSON_TYPE.test(request.headers['content-type'] ?? ''))
      return this.#fail(415, 'Send the request as application/json.');
    const call = await this.#read(bearer).catch((error) => failure(error, logger));
    if ('errors' in call) return this.#send(call, STATUS[codeOf(call)]);

    let reply: Reply | undefined;
    let made: Response | undefined;
    try {
      const final = await this.pipeline.fetch(call, (given) => {
        reply = given;
        made = this.#toResponse(given);
        return made;
      });
      copyHeaders(final, response);
      const offer =
        call.operation?.type === 'mutation' && this.pipeline.offers.for(this.exchange.store, bearer);
      if (offer) response.setHeader(OFFER_HEADER, offer);
      // A plugin may have replaced the response, if only to add a header. Streams are written by the hub regardless.
      const isStream = final.ok && final.headers.get('content-type') === EVENT_STREAM;
      if (!reply || (final !== made && !isStream)) return await sendResponse(response, final);
      return await ('operation' in reply ? this.#subscribe(reply.operation) : this.#send(reply));
    } finally {
      if (reply && 'operation' in reply) reply.end();
    }
  }

  async #read(bearer: Bearer): Promise<Call> {
    const { request, response, url, store, project, projects } = this.exchange;
    const params = await readParams(request, url, principalOf(bearer)?.limits ?? store.limits);
    const names = projects.namesFor(bearer, project, request);
    const caller = new RemoteCaller(() => response.destroyed, names, reservationOf(request));
    return { request, method: request.method as string, params, project, bearer, caller };
  }

  /** What plugins see of the response. */
  #toResponse(reply: Reply): Response {
    const { Response } = this.pipeline;
    if ('operation' in reply) return new Response(null, { headers: { 'content-type': EVENT_STREAM } });
    const init = { status: statusOf(reply, this.#accept) ?? 200, headers: reply.http?.headers };
    return toResponse(Response, this.#format ?? PLAIN_JSON, reply.json, init);
  }

  async #subscribe(operation: Operation): Promise<void> {
    const { request, response } = this.exchange;
    if (!this.#accept?.includes(EVENT_STREAM))
      return this.#fail(406, 'A subscription needs a websocket, or "Accept: text/event-stream".');
    // A subscription may last for days. What it keeps, and its deliveries, count by themselves.
    reservationOf(request).resize(0);
    const refusal = await this.exchange.project.streams.serve(operation, request, response);
    if (refusal) return this.#send({ ...refusal, json: resultJson(refusal.errors), data: 'missing' });
  }

  #fail(status: number, message: string): Promise<void> | void {
    return this.#send(failure(badInput(message), this.exchange.logger), status);
  }

  #send(result: Result, status = statusOf(result, this.#accept)): Promise<void> | void {
    const { request, response } = this.exchange;
    if (status === null) return refuseStream({ errors: result.errors }, request, response);
    if (status !== 200) setErrorHeaders(response, codeOf(result));
    return sendResult(response, this.#format ?? PLAIN_JSON, status, result.json);
  }
}
