import type { ExecutionArgs, ExecutionResult, GraphQLError } from 'graphql';
import { makeServer, type Server } from 'graphql-ws';
import type { EventailError } from '../events/errors.js';
import { isObject } from '../events/json.js';
import { type Limits, limitExceeded } from '../events/limits.js';
import type { EventRequest } from '../live/event-feed.js';
import type { Hub } from '../live/hub.js';
import { schema } from '../schema/schema.js';
import type { Access } from './access.js';
import type { Connection } from './connection.js';
import { groupKey } from './group-key.js';
import type { OpenSubscription, Operation, Operations } from './operations.js';

export interface Peer {
  connection: Connection;
  /** From the upgrade request, for clients that can set headers. */
  authorization: string | undefined;
}

/** Carried as the context of graphql-ws's execution arguments, from `onSubscribe` to `execute` or `subscribe`. */
interface Call {
  id: string;
  operation: Operation;
  connection: Connection;
}

/** The longest operation id. Each delivery repeats it. */
const ID_LENGTH = 256;

/** Fails an operation with errors that are formatted already. */
class Refused extends Error {
  constructor(readonly errors: readonly GraphQLError[]) {
    super('The operation was refused.');
  }
}

/** An iterator that yields nothing. It stands for an operation until that fails or graphql-ws ends it. */
function standIn(start: (fail: (error: unknown) => void) => () => void): AsyncIterableIterator<never> {
  const done = { done: true, value: undefined } as const;
  let end!: () => void;
  const ended = new Promise<typeof done>((resolve, reject) => {
    let stop: (() => void) | undefined;
    stop = start((error) => {
      stop?.();
      reject(error);
    });
    end = () => {
      stop();
      resolve(done);
    };
  });
  // graphql-ws never asks an operation that was completed early, and its failure is then nobody's business.
  ended.catch(() => {});
  const iterator: AsyncIterableIterator<never> = {
    [Symbol.asyncIterator]: () => iterator,
    next: () => ended,
    async return() {
      end();
      return done;
    },
  };
  return iterator;
}

/** GraphiQL and Apollo put a header's value at the top, under its own spelling, or under `headers`. */
function tokenIn(params: Readonly<Record<string, unknown>> | undefined): unknown {
  const entries = Object.entries({ ...(isObject(params?.headers) && params.headers), ...params });
  return entries.find(([key]) => key.toLowerCase() === 'authorization')?.[1];
}

/** The graphql-transport-ws protocol. graphql-ws speaks it, except that the hub writes the `next` messages for events. */
export function createProtocol(
  operations: Operations,
  hub: Hub,
  access: Access,
  limits: Limits,
): Server<Peer> {
  function fanOut(
    { id, operation, connection }: Call,
    request: EventRequest,
    subscription: OpenSubscription,
  ) {
    void subscription.stream.return();
    return standIn((fail) => {
      const unsubscribe = hub.subscribe({
        ...request,
        key: groupKey(operation, connection.role),
        render: operations.renderer(operation),
        sink: connection.sinkFor(id, fail),
      });
      return () => {
        unsubscribe();
        subscription.close();
      };
    });
  }

  async function subscribe({ contextValue }: ExecutionArgs) {
    const call = contextValue as Call;
    const subscription = await operations.subscribe(call.operation);
    if ('errors' in subscription) {
      return standIn((fail) => {
        fail(new Refused(subscription.errors));
        return () => {};
      });
    }
    const { request } = subscription.stream;
    return request ? fanOut(call, request, subscription) : operations.results(call.operation, subscription);
  }

  async function execute({ contextValue }: ExecutionArgs): Promise<ExecutionResult> {
    const { operation, connection } = contextValue as Call;
    // A client that asks without reading must not pile up answers.
    while (operation.type === 'query' && connection.full && !connection.aborted) await connection.drained();
    connection.operations++;
    try {
      return await operations.execute(operation, undefined, connection);
    } finally {
      connection.operations--;
    }
  }

  return makeServer<Record<string, unknown> | undefined, Peer>({
    connectionInitWaitTimeout: 10_000,
    onConnect({ connectionParams, extra: { connection, authorization } }) {
      try {
        connection.role = access.roleOf(tokenIn(connectionParams) ?? authorization);
        return true;
      } catch (error) {
        // 4401 is one of the codes that make clients give up rather than try again.
        connection.webSocket.close(4401, (error as EventailError).code);
        return false;
      }
    },
    onSubscribe({ subscriptions, extra: { connection } }, id, payload) {
      if (id.length > ID_LENGTH)
        connection.webSocket.close(4400, `An operation id has at most ${ID_LENGTH} characters`);
      const operation =
        Object.keys(subscriptions).length > limits.socketSubscriptions
          ? operations.refuse(
              limitExceeded(limits, 'socketSubscriptions', 'This socket has too many operations'),
            )
          : operations.prepare(payload, connection.role);
      if ('errors' in operation) return operation.errors;
      const { document, operationName } = operation;
      return { schema, document, operationName, contextValue: { id, operation, connection } satisfies Call };
    },
    subscribe,
    execute,
    // graphql-ws wraps what an iterator throws, with its raw message.
    onError(_, __, ___, errors) {
      const thrown = errors[0]?.originalError;
      if (!thrown) return undefined;
      return (thrown instanceof Refused ? thrown : operations.refuse(thrown)).errors.map((error) =>
        error.toJSON(),
      );
    },
  });
}
