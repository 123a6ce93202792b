import type { GraphQLSchema } from 'graphql';
import { createYoga, type Plugin, type YogaServerInstance } from 'graphql-yoga';
import type { Logger } from '../logger.js';
import type { Settings } from '../options.js';
import { CALL, type Call, callOf } from './call.js';
import { Documents } from './documents.js';
import { expose } from './format-error.js';
import {
  useDocuments,
  useExecutor,
  useFinalParams,
  useOperationName,
  usePersistedQueryFallback,
  useTokenRate,
} from './plugins.js';
import { failure, type Reply, replyTo } from './reply.js';
import { SocketOffers } from './socket-offer.js';
import { StandIns } from './stand-ins.js';

const RESPOND = Symbol('respond');

const CONTEXT = Symbol('context');

type Respond = (reply: Reply) => Response;

/**
 * Fills in the context of an HTTP request. Yoga would make a given context the prototype of its own, and V8 keeps
 * prototypes, and so the request, until a full collection. Given several, it copies them by a slow way.
 */
function useRequestContext(): Plugin {
  return {
    onRequest: ({ request, serverContext }) =>
      void Object.assign(serverContext, Reflect.get(request, CONTEXT)),
  };
}

/** Yoga gets a request's parameters from the transport, which has read them in slices and within the budget. */
function useReadParams(): Plugin {
  return {
    onRequestParse: ({ serverContext, setRequestParser }) =>
      setRequestParser(() => callOf(serverContext).params),
  };
}

/** Leaves the response to the HTTP route, which sends long answers at their client's pace. */
function useReply(toReply: (call: Call, result: unknown) => Reply): Plugin<object, { [RESPOND]: Respond }> {
  return {
    onResultProcess({ serverContext, setResultProcessor }) {
      const respond = (result: unknown) => serverContext[RESPOND](toReply(callOf(serverContext), result));
      setResultProcessor(respond, 'application/json');
    },
  };
}

/** The GraphQL Yoga server. HTTP, SSE and websocket requests of all projects go through it, so one policy holds for all. */
export class Pipeline {
  readonly offers = new SocketOffers();
  readonly #yoga: YogaServerInstance<object, object>;
  readonly #sharedContext: object;
  readonly #standIns: StandIns;
  readonly #toReply: (call: Call, result: unknown) => Reply;

  constructor(
    schema: GraphQLSchema,
    { plugins, basePath, limits, projects }: Settings,
    private readonly logger: Logger,
  ) {
    const documents = new Documents(limits);
    this.#standIns = new StandIns(schema, documents, projects.length > 1);
    this.#toReply = (call, result) => replyTo(call, result, this.#standIns, logger);
    this.#yoga = createYoga<object, object>({
      schema,
      graphqlEndpoint: `${basePath}/graphql`,
      plugins: [
        useRequestContext(),
        useReadParams(),
        useTokenRate(),
        useDocuments(documents, limits),
        useExecutor(plugins.length > 0),
        ...this.offers.watching(plugins),
        useFinalParams(),
        usePersistedQueryFallback(),
        useOperationName(),
        useReply(this.#toReply),
      ],
      // These are done for every route, before a request comes here.
      cors: false,
      graphiql: false,
      landingPage: false,
      maxRequestBodySize: false,
      // `useDocuments` caches, and `useReply` masks and logs, without the events that messages may quote.
      parserAndValidationCache: false,
      maskedErrors: false,
      logging: false,
    });
    this.#sharedContext = { waitUntil: this.#yoga.waitUntil };
  }

  /** Yoga's own `Response`, which is cheaper than Node's. */
  get Response(): typeof Response {
    return this.#yoga.fetchAPI.Response;
  }

  /** Handles an HTTP request. Plugins may change or replace the response that `respond` makes. */
  async fetch(call: Call, respond: Respond): Promise<Response> {
    let isOwn = false;
    const respondItself: Respond = (reply) => {
      isOwn = true;
      return respond(reply);
    };
    const context = Object.assign(this.#contextFor(call), { [RESPOND]: respondItself });
    const request = Object.assign(this.#requestFor(call), { [CONTEXT]: context });
    const response = await this.#yoga.handleRequest(request, this.#sharedContext);
    // A plugin has ended the request with a response of its own, which may be one that it has kept.
    if (!isOwn && response.ok) this.#standIns.check(call);
    return response;
  }

  /**
   * Handles an operation from a websocket. `getEnveloped` alone would skip the `onParams` hooks, and with them a
   * list of persisted operations, so this enters Yoga one step earlier. It never rejects.
   */
  async run(call: Call, connectionParams: unknown): Promise<Reply> {
    const context = Object.assign(this.#contextFor(call), { connectionParams });
    try {
      const request = this.#requestFor(call);
      const result = await this.#yoga.getResultForParams({ params: call.params, request }, context);
      return this.#toReply(call, result);
    } catch (error) {
      return failure(error, this.logger);
    }
  }

  /** Runs the plugins' `onDispose` hooks. */
  async close(): Promise<void> {
    try {
      await this.#yoga.dispose();
    } catch (error) {
      expose(error, this.logger);
    }
  }

  #contextFor(call: Call): object {
    return { req: call.request, project: call.project.name, waitUntil: this.#yoga.waitUntil, [CALL]: call };
  }

  /** It has no query string, which may hold a token, and no body. Plugins find the parameters in `params`. */
  #requestFor({ request: { headers }, method }: Call): Request {
    const { fetchAPI, graphqlEndpoint } = this.#yoga;
    const url = `http://${headers.host ?? 'localhost'}${graphqlEndpoint}`;
    return new fetchAPI.Request(url, { method, headers: headers as Record<string, string> });
  }
}
