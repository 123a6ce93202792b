import type { AnyType, EventInput, EventSchemas, OwnEventInput } from '../events/event.js';
import type { EventFilterInput } from '../events/filter-input.js';
import { ClientConsumer, type ConsumeHandler, type ConsumeOptions, type Consumer } from './consume.js';
import { type Control, createControl } from './control.js';
import { authorizationOf, RenewingToken, type TokenSource } from './credentials.js';
import { type Document, documentText, type OperationRequest } from './documents.js';
import { closedError } from './errors.js';
import { endpointOf, Http, type OperationResult } from './http.js';
import { iterate, type SubscriptionIterator } from './iterate.js';
import { type Observer, observe, type Subscription } from './observe.js';
import { PublishTransport } from './publish-transport.js';
import { Publisher, type PublisherOptions } from './publisher.js';
import { type SubscriptionOptions, Subscriptions } from './subscriptions.js';

export interface ClientOptions extends SubscriptionOptions, PublisherOptions {
  /** The server's base URL, or its `/graphql`. */
  url: string | URL;
  /** A token, or a function that gets a new one. The client calls it again before each token expires. */
  token?: TokenSource;
  /** Added to each HTTP request. An `Authorization` among them replaces `token`, on the websocket too. */
  headers?: Record<string, string> | undefined;
  /** Milliseconds that a query, or one attempt to publish a batch, may take. Default: 60,000. */
  timeoutMs?: number | undefined;
  /** Sends every batch with `fetch`. By default, a Node process that keeps publishing moves to a websocket. */
  publishOverHttp?: boolean | undefined;
}

/** Variables may be left out if none is required. */
type VariablesArgument<Variables> =
  Record<never, never> extends Variables ? [variables?: Variables] : [variables: Variables];

export interface Client extends Control {
  /**
   * Queues an event and returns its id, adding an id and a time if it has none. It never throws and never
   * waits: `flush` tells when events are stored, and `onPublishError` which were not.
   */
  publish<Type extends AnyType>(event: EventInput<Type>): string;
  /**
   * Resolves when the server has confirmed every event published so far, waiting through outages until
   * `signal` aborts. Rejects if any event since the last flush was given up on.
   */
  flush(options?: { signal?: AbortSignal }): Promise<void>;
  /** Runs a query or mutation, once, and resolves to its data. */
  query<Data = unknown, Variables = Record<string, unknown>>(
    document: Document<Data, Variables>,
    ...variables: VariablesArgument<NoInfer<Variables>>
  ): Promise<Data>;
  /** As `query`, but resolves to the whole result, with any errors and partial data. */
  execute(request: OperationRequest): Promise<OperationResult>;
  /** Subscribes, and resumes through any outage. It sees all that this client publishes afterwards. */
  subscribe<Data = unknown, Variables = Record<string, unknown>>(
    document: Document<Data, Variables>,
    variables: NoInfer<Variables>,
    observer: Observer<NoInfer<Data>>,
  ): Subscription;
  /** As `subscribe`, for `for await`. It subscribes at once, and a slow reader costs bounded memory. */
  iterate<Data = unknown, Variables = Record<string, unknown>>(
    document: Document<Data, Variables>,
    ...variables: VariablesArgument<NoInfer<Variables>>
  ): SubscriptionIterator<Data>;
  /** As `subscribe`, in the shape of a transport for Apollo Client or urql. */
  subscribeOperation(
    request: OperationRequest,
    observer: Observer<{ data: Record<string, unknown> }>,
  ): Subscription;
  /**
   * Gives the handler each matching event, in order and at least once. The server keeps the position under `name`, so
   * a program goes on where it stopped. Of several programs with one name, one works at a time.
   */
  consume(
    name: string,
    filter: EventFilterInput,
    handler: ConsumeHandler,
    options?: ConsumeOptions,
  ): Consumer;
  /**
   * Ends all subscriptions at once. It gives consumers' handlers `graceMs` (default 5,000) to finish, and unsent events
   * as long again before it reports them.
   */
  close(options?: { graceMs?: number }): Promise<void>;
}

/** A client that knows a server's own event types. `Events` is the type of that server's option `events`. */
export interface TypedClient<Events extends EventSchemas> extends Omit<Client, 'publish'> {
  /** As {@link Client.publish}, for any type but the server's own. */
  publish<Type extends AnyType>(event: EventInput<Type> & { type: Exclude<Type, keyof Events> }): string;
  /** The details of an own type must fit its zod object. */
  publish<Type extends keyof Events & string>(event: OwnEventInput<Events, Type>): string;
}

export function headersOf({ token, headers }: Pick<ClientOptions, 'token' | 'headers'>): Headers {
  const all = new Headers(headers);
  const authorization =
    all.has('authorization') || typeof token === 'function' ? undefined : authorizationOf(token);
  if (authorization) all.set('authorization', authorization);
  all.set('content-type', 'application/json');
  return all;
}

/** A client for one server. It connects when it is first used. */
export function createClient(options: ClientOptions): Client;
/** With `createClient<typeof events>()`, `publish` also checks the server's own event types. */
export function createClient<Events extends EventSchemas>(options: ClientOptions): TypedClient<Events>;
export function createClient(options: ClientOptions): Client {
  const { token } = options;
  const headers = headersOf(options);
  const renews = typeof token === 'function' && !headers.has('authorization');
  const http = new Http(endpointOf(options.url), headers, renews ? new RenewingToken(token) : undefined);
  const timeoutMs = options.timeoutMs ?? 60_000;
  const subscriptions = new Subscriptions(http, options);
  const post = async <Data>(body: string) => {
    await subscriptions.pin();
    return http.post<Data>(body, timeoutMs);
  };
  const batches = new PublishTransport(
    http,
    timeoutMs,
    () => !options.publishOverHttp && subscriptions.isPinned,
  );
  const send = (batch: string[]) => subscriptions.pin().then(() => batches.post(batch));
  const publisher = new Publisher({ send, pipe: batches }, options);
  const subscribe = <Data>(
    request: OperationRequest,
    observer: Observer<Data>,
    wrap: (data: never) => Data,
  ) =>
    observe(subscriptions, request, {
      next: (data) => observer.next(wrap(data as never)),
      error: observer.error?.bind(observer),
      complete: observer.complete?.bind(observer),
      connected: observer.connected?.bind(observer),
      disconnected: observer.disconnected?.bind(observer),
    }).subscription;
  const consumers = new Set<Consumer>();
  let isClosed = false;

  const query = async <Data, Variables>(document: Document<Data, Variables>, variables?: Variables) =>
    post<Data>(JSON.stringify({ query: documentText(document), variables }));

  return {
    ...createControl(query),
    publish: (event) => publisher.publish(event),
    flush: ({ signal } = {}) => publisher.flush(signal),
    query: (document, ...[variables]) => query(document, variables),
    async execute({ query, variables, operationName }) {
      await subscriptions.pin();
      return http.execute(
        JSON.stringify({ query: documentText(query), variables, operationName }),
        timeoutMs,
      );
    },
    subscribe: (query, variables, observer) =>
      subscribe({ query, variables: variables as object }, observer, (data) => data),
    iterate: (query, ...[variables]) => iterate(subscriptions, { query, variables: variables as object }),
    subscribeOperation: (request, observer) => subscribe(request, observer, (data) => ({ data })),
    consume(name, filter, handler, consumeOptions = {}) {
      if (isClosed) throw closedError();
      const transport = {
        post: <Data>({ query, variables }: OperationRequest) =>
          http.post<Data>(JSON.stringify({ query: documentText(query), variables }), timeoutMs),
        subscribe: (request: OperationRequest, observer: Observer<unknown>) =>
          subscribe(request, observer, (data) => data),
      };
      const consumer = new ClientConsumer(transport, name, filter, handler, consumeOptions);
      const forget = () => consumers.delete(consumer);
      consumers.add(consumer);
      consumer.closed.then(forget, forget);
      return consumer;
    },
    async close({ graceMs = 5000 } = {}) {
      isClosed = true;
      subscriptions.close();
      if (consumers.size > 0) await Promise.all([...consumers].map((each) => each.close({ graceMs })));
      // What is lost has been reported by then, event by event.
      await publisher.flush(AbortSignal.timeout(graceMs)).catch(() => {});
      publisher.close();
      batches.close();
      http.close();
    },
  };
}
