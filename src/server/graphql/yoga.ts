import type { IncomingMessage, ServerResponse } from 'node:http';
import type { ExecutionResult, GraphQLError } from 'graphql';
import { createYoga, type GraphQLParams, type Plugin } from 'graphql-yoga';
import { badInput, type ErrorCode, type EventailError } from '../../core/errors.js';
import { isObject } from '../../core/json.js';
import type { Limits } from '../../core/limits.js';
import { parseJson } from '../../core/parse-json.js';
import { parseJsonInSlices } from '../../core/sliced-json.js';
import { schema } from '../../schema/schema.js';
import { type Bearer, holderOf } from '../access/access.js';
import { STATUS } from '../http.js';
import { readBody } from '../request-body.js';
import { claimOf } from '../request-budget.js';
import type { EventStreams } from '../sse/event-streams.js';
import { useLongAnswers, writtenResult } from './http-answer.js';
import type { OperationRequest, Operations, Refusal } from './operations.js';

export interface HttpContext {
  req: IncomingMessage;
  res: ServerResponse;
  bearer: Bearer;
}

type HttpPlugin = Plugin<Record<never, never>, HttpContext>;

/** The result of a subscription, once its stream is over. */
const STREAMED = {};

const UNAVAILABLE = { status: 503, headers: { 'retry-after': '1' } };

/** Tells Yoga the status. With `spec`, a client that accepts only application/json gets 200, as the GraphQL spec asks. */
function withStatus<T extends Refusal>(
  refusal: T,
  http: { status: number; spec?: boolean; headers?: object },
): T {
  for (const error of refusal.errors) error.extensions.http = http as never;
  return refusal;
}

function paramsInUrl(url: string, limits: Limits): GraphQLParams {
  const search = new URL(url).searchParams;
  const json = (name: string) =>
    search.get(name) ? parseJson(search.get(name) as string, limits) : undefined;
  const [query, operationName] = [search.get('query') || undefined, search.get('operationName') || undefined];
  return {
    query,
    operationName,
    variables: json('variables'),
    extensions: json('extensions'),
  } as GraphQLParams;
}

/** Reads requests with our JSON reader, which keeps large integers exact. Forms and multipart bodies get 415. */
function useExactJson(operations: Operations, serverLimits: Limits): HttpPlugin {
  return {
    onRequestParse({ request, serverContext, setRequestParser }) {
      const isJson = /^application\/json\s*(?:;|$)/i.test(request.headers.get('content-type') ?? '');
      const limits = holderOf(serverContext.bearer)?.limits ?? serverLimits;
      setRequestParser(async () => {
        let status = 415;
        try {
          if (request.method === 'POST' && !isJson) throw badInput('Send the request as application/json.');
          status = 0;
          if (request.method === 'GET') return paramsInUrl(request.url, limits);
          const params = await parseJsonInSlices(await readBody(serverContext.req, limits), limits);
          if (!isObject(params)) throw badInput('The body must be one JSON object with a "query".');
          return params;
        } catch (error) {
          throw withStatus(operations.refuse(error), {
            status: status || STATUS[(error as EventailError).code],
            ...((error as EventailError).code === 'STORE_UNAVAILABLE' && UNAVAILABLE),
          }).errors[0];
        }
      });
    },
  };
}

/** Hands every operation to {@link Operations}, in place of Yoga's own pipeline. */
function useOperations(operations: Operations, streams: EventStreams): HttpPlugin {
  async function handle(params: OperationRequest, { req, res, bearer }: HttpContext) {
    const refuse = (refusal: Refusal) => {
      const code = refusal.errors[0]?.extensions.code;
      if (code === 'FORBIDDEN' || code === 'TOKEN_EXPIRED')
        return withStatus(refusal, { status: STATUS[code] });
      if (req.headers.accept !== 'text/event-stream')
        return withStatus(refusal, code === 'STORE_UNAVAILABLE' ? UNAVAILABLE : { status: 400, spec: true });
      streams.refuse(refusal, req, res);
      return STREAMED;
    };
    if (typeof (params.operationName ?? '') !== 'string') {
      return withStatus(operations.refuse(badInput('"operationName" must be a string.')), { status: 400 });
    }
    const operation = operations.prepare(params, bearer);
    if ('errors' in operation) return refuse(operation);
    if (operation.type === 'mutation' && req.method !== 'POST') {
      return withStatus(operations.refuse(badInput('Send mutations with POST.')), {
        status: 405,
        headers: { allow: 'POST' },
      });
    }
    if (operation.type !== 'subscription') {
      const caller = {
        claim: claimOf(req),
        get aborted() {
          return res.destroyed;
        },
      };
      const { json, failure } = await operations.execute(operation, caller);
      if (!failure) return writtenResult(json);
      const { errors, began } = failure;
      if (!began) return refuse({ errors });
      const { code, carriedOut } = errors[0]?.extensions ?? {};
      // The status lets plain HTTP clients retry too.
      const result = { errors, data: null };
      return code === 'STORE_UNAVAILABLE' && !carriedOut ? withStatus(result, UNAVAILABLE) : result;
    }
    if (!req.headers.accept?.includes('text/event-stream')) {
      const error = badInput('A subscription needs a websocket, or "Accept: text/event-stream".');
      return withStatus(operations.refuse(error), { status: 406 });
    }
    // A subscription may last for days, and its deliveries count by themselves.
    claimOf(req).resize(0);
    const refusal = await streams.serve(operation, req, res);
    return refusal ? refuse(refusal) : STREAMED;
  }

  return {
    onParams({ setParamsHandler }) {
      setParamsHandler(({ params, context }) => handle(params as OperationRequest, context));
    },
    onResultProcess({ result, setResultProcessor }) {
      // Yoga sends nothing to a response that is over, but its own stream would leave a timer running.
      if (result === STREAMED)
        setResultProcessor((_, { Response }) => new Response(null), 'text/event-stream');
      // Yoga's own checks of the method and the parameters use another code.
      for (const error of ((result as ExecutionResult).errors ?? []) as GraphQLError[]) {
        if (!((error.extensions.code as string) in STATUS))
          error.extensions.code = 'BAD_USER_INPUT' satisfies ErrorCode;
      }
    },
  };
}

/**
 * GraphQL over HTTP and SSE. Access, CORS, GraphiQL and masking are ours, so Yoga's are off.
 */
export function createHttpHandler(operations: Operations, limits: Limits, streams: EventStreams) {
  return createYoga<HttpContext>({
    schema,
    plugins: [useExactJson(operations, limits), useOperations(operations, streams), useLongAnswers()],
    cors: false,
    graphiql: false,
    landingPage: false,
    logging: false,
    maskedErrors: false,
    maxRequestBodySize: false,
    multipart: false,
    parserAndValidationCache: false,
    disposeOnProcessTerminate: false,
  });
}
