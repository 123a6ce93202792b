import type { ExecutionArgs, GraphQLError } from 'graphql';
import { makeServer, type Server } from 'graphql-ws';
import { EventailError } from '../../core/errors.js';
import { isObject } from '../../core/json.js';
import { type Limits, limitExceeded } from '../../core/limits.js';
import { schema } from '../../schema/schema.js';
import type { Access, Bearer } from '../access/access.js';
import type { Operation, Operations, Refusal } from '../graphql/operations.js';
import type { Subscriptions } from '../graphql/subscriptions.js';
import { sendAnswer } from './answers.js';
import type { ClientSocket } from './client-socket.js';
import { finish, type Letter, letterOf } from './inbox.js';
import { Resumption } from './resumption.js';

export interface Peer {
  client: ClientSocket;
  /** From the upgrade request, for clients that can set headers. */
  authorization: string | undefined;
}

/** Carried as the context of graphql-ws's execution arguments, from `onSubscribe` to `execute` or `subscribe`. */
interface Call {
  id: string;
  operation: Operation;
  client: ClientSocket;
  letter: Letter;
  /** Whether the request has `extensions: { progress: true }`. */
  wantsProgress: boolean;
}

/** The longest operation id. Each delivery repeats it. */
const ID_LENGTH = 256;

/** Fails an operation with errors that are formatted already. */
class Refused extends Error {
  constructor(readonly errors: readonly GraphQLError[]) {
    super('The operation was refused.');
  }
}

type Stop = (hasFailed: boolean) => void;

/** An iterator that yields nothing. It stands for an operation until that fails or graphql-ws ends it. */
function standIn(start: (fail: (error: unknown) => void) => Stop): AsyncIterableIterator<never> {
  const done = { done: true, value: undefined } as const;
  let end!: () => void;
  const ended = new Promise<typeof done>((resolve, reject) => {
    let stop: Stop | undefined;
    stop = start((error) => {
      stop?.(true);
      reject(error);
    });
    end = () => {
      stop(false);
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

/** graphql-ws's client gives up after 4401. After 4403 it connects again, and asks for its token anew. */
const CLOSE_CODES: Partial<Record<EventailError['code'], number>> = {
  TOKEN_EXPIRED: 4403,
  LIMIT_EXCEEDED: 1013,
};

function turnAway({ webSocket }: ClientSocket, error: unknown): void {
  if (!(error instanceof EventailError)) throw error;
  webSocket.close(
    CLOSE_CODES[error.code] ?? 4401,
    error.limit ? `${error.code}: ${error.limit}` : error.code,
  );
}

function admit(client: ClientSocket, bearer: Bearer, resumption: Resumption): void {
  if (typeof bearer !== 'string' && !client.aborted) {
    bearer.checkRoom('sockets');
    client.webSocket.once(
      'close',
      bearer.hold('sockets', (error) => {
        // The client comes back with a new token, and should go on just here.
        void resumption.confirm(client);
        turnAway(client, error);
      }),
    );
    client.backlog.holder = bearer;
    client.bufferBytes = bearer.limits.socketBufferBytes;
  }
  client.bearer = bearer;
}

/** The graphql-transport-ws protocol. graphql-ws speaks it, except that the hub writes the `next` messages of subscriptions. */
export function createProtocol(
  operations: Operations,
  subscriptions: Subscriptions,
  resumption: Resumption,
  access: Access,
  limits: Limits,
): Server<Peer> {
  function subscribe({ contextValue }: ExecutionArgs) {
    const { id, operation, client, wantsProgress } = contextValue as Call;
    return standIn((fail) => {
      const sink = client.sinkFor(id, wantsProgress, fail);
      const refuse = ({ errors }: Refusal) => fail(new Refused(errors));
      // A client that asks for progress keeps a cursor of its own.
      if (!wantsProgress && Resumption.canRemember(id))
        return resumption.open({ id, operation, client, sink, refuse });
      const opened = subscriptions.open(operation, sink);
      if ('close' in opened) return opened.close;
      refuse(opened);
      return () => {};
    });
  }

  async function execute({ contextValue }: ExecutionArgs) {
    const { id, operation, client, letter } = contextValue as Call;
    // A client that asks without reading must not pile up answers.
    while (operation.type === 'query' && client.full && !client.aborted) await client.drained();
    const caller = {
      ...letter,
      get aborted() {
        return client.aborted;
      },
    };
    client.operations++;
    const { json } = await operations.execute(operation, caller).finally(() => client.operations--);
    letter.turn.end();
    // The answer is JSON already. graphql-ws asks this iterator only if the client still wants it.
    const next = () =>
      sendAnswer(client, id, json, letter.claim).then(() => ({ done: true, value: undefined }) as const);
    return { [Symbol.asyncIterator]: () => ({ next }) };
  }

  return makeServer<Record<string, unknown> | undefined, Peer>({
    connectionInitWaitTimeout: 10_000,
    async onConnect({ connectionParams, extra: { client, authorization } }) {
      try {
        admit(client, await access.identify(tokenIn(connectionParams) ?? authorization), resumption);
        return true;
      } catch (error) {
        turnAway(client, error);
        return false;
      }
    },
    onSubscribe({ subscriptions: onSocket, extra: { client } }, id, payload) {
      if (id.length > ID_LENGTH)
        client.webSocket.close(4400, `An operation id has at most ${ID_LENGTH} characters`);
      const letter = letterOf(payload);
      const operation =
        Object.keys(onSocket).length > limits.socketSubscriptions
          ? operations.refuse(
              limitExceeded(limits, 'socketSubscriptions', 'This socket has too many operations'),
            )
          : operations.prepare(payload, client.bearer as Bearer, letter.claim.bytes);
      if ('errors' in operation) return operation.errors;
      const { document, operationName } = operation;
      if (operation.type === 'subscription') finish(letter);
      if (operation.type === 'query') letter.turn.end();
      const call: Call = {
        id,
        operation,
        client,
        letter,
        wantsProgress: payload.extensions?.progress === true,
      };
      return { schema, document, operationName, contextValue: call };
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
