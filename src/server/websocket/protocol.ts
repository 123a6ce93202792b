import type { IncomingMessage } from 'node:http';
import { type ExecutionArgs, type GraphQLError, type GraphQLSchema, parse } from 'graphql';
import { makeServer, type Server, type SubscribePayload } from 'graphql-ws';
import { EventailError } from '../../core/errors.js';
import { isObject } from '../../core/json.js';
import { type Limits, limitExceeded } from '../../core/limits.js';
import type { Mutex } from '../../core/mutex.js';
import type { Bearer } from '../access/access.js';
import { tokenIn } from '../access/credentials.js';
import { Principal } from '../access/principal.js';
import { type Call, RemoteCaller } from '../graphql/call.js';
import { resultJson } from '../graphql/json-text.js';
import type { Refusal } from '../graphql/operation.js';
import type { Pipeline } from '../graphql/pipeline.js';
import type { Accepted, Reply, Result } from '../graphql/reply.js';
import type { Project } from '../project.js';
import type { Projects } from '../projects.js';
import { sendAnswer } from './answers.js';
import type { ClientSocket } from './client-socket.js';
import { finish, type Message, messageOf } from './inbox.js';
import { Resumption } from './resumption.js';

export interface Peer {
  client: ClientSocket;
  /** The upgrade request. */
  request: IncomingMessage;
  /** The project that its path names. Without one, its token decides. */
  inPath: string | undefined;
  /** Set before the connection is acknowledged, and so before any operation. */
  project?: Project;
  /** What its connection parameters give in place of the header. */
  authorization?: unknown;
  /** Operations pass the plugins one at a time, so that a slow plugin cannot make one overtake another. */
  admissions: Mutex;
  /**
   * Set if the client has asked for a socket to publish on. Each operation then begins when the one before has ended,
   * and none after one that has failed. So a client can send batches ahead, and a retry still finds them in order.
   */
  publishing?: { hasFailed: boolean };
}

/** Carried as the context of graphql-ws's execution arguments, from `onSubscribe` to `execute` or `subscribe`. */
interface Outcome<T extends Reply> {
  id: string;
  reply: T;
  client: ClientSocket;
  project: Project;
  message: Message;
  /** Whether the request has `extensions: { progress: true }`. */
  wantsProgress: boolean;
}

/** Yoga has dealt with the real document. graphql-ws needs one only to choose between `execute` and `subscribe`. */
const TO_EXECUTE = parse('query { __typename }');
const TO_SUBSCRIBE = parse('subscription { __typename }');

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
function standIn(
  start: (fail: (error: unknown) => void) => Stop,
  onEnd: () => void,
): AsyncIterableIterator<never> {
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
  ended.then(onEnd, onEnd);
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
function authorizationIn(params: Readonly<Record<string, unknown>> | undefined): unknown {
  const entries = Object.entries({ ...(isObject(params?.headers) && params.headers), ...params });
  return entries.find(([key]) => key.toLowerCase() === 'authorization')?.[1];
}

/** graphql-ws's client gives up after 4401. After 4403 it connects again, and asks for its token anew. */
const CLOSE_CODES: Partial<Record<EventailError['code'], number>> = {
  TOKEN_EXPIRED: 4403,
  LIMIT_EXCEEDED: 1013,
  STORE_UNAVAILABLE: 1013,
  INTERNAL_SERVER_ERROR: 4500,
};

function turnAway({ webSocket }: ClientSocket, error: unknown): void {
  if (!(error instanceof EventailError)) throw error;
  webSocket.close(
    CLOSE_CODES[error.code] ?? 4401,
    error.limit ? `${error.code}: ${error.limit}` : error.code,
  );
}

function admit(client: ClientSocket, bearer: Bearer, resumption: Resumption): void {
  if (bearer instanceof Principal && !client.aborted) {
    bearer.checkRoom('sockets');
    client.webSocket.once(
      'close',
      bearer.hold('sockets', (error) => {
        // The client comes back with a new token, and should go on just here.
        void resumption.confirm(client);
        turnAway(client, error);
      }),
    );
    client.backlog.principal = bearer;
    client.bufferBytes = bearer.limits.socketBufferBytes;
  }
  client.bearer = bearer;
}

function afterFailure({ operations }: Project): Result {
  const message = 'An earlier operation on this socket has failed. Send this one again on another.';
  const { errors } = operations.refuse(new EventailError('STORE_UNAVAILABLE', message));
  return { json: resultJson(errors), errors, data: 'missing' };
}

/** The graphql-transport-ws protocol. graphql-ws speaks it, except that the hub writes the `next` messages of subscriptions. */
export function createProtocol(
  schema: GraphQLSchema,
  pipeline: Pipeline,
  projects: Projects,
  limits: Limits,
): Server<Peer> {
  function open(
    { id, reply, client, project, wantsProgress }: Outcome<Accepted>,
    fail: (error: unknown) => void,
  ) {
    const { resumption, subscriptions } = project;
    const { operation } = reply;
    const sink = client.sinkFor(id, wantsProgress, fail);
    const refuse = ({ errors }: Refusal) => fail(new Refused(errors));
    // A client that asks for progress keeps a cursor of its own.
    if (!wantsProgress && Resumption.canRemember(id))
      return resumption.open({ id, operation, client, sink, refuse });
    const opened = subscriptions.open(operation, sink);
    if ('close' in opened) return opened.close;
    refuse(opened);
    return () => {};
  }

  function subscribe({ contextValue }: ExecutionArgs) {
    const outcome = contextValue as Outcome<Accepted>;
    return standIn((fail) => open(outcome, fail), outcome.reply.end);
  }

  function execute({ contextValue }: ExecutionArgs) {
    const { id, reply, client, message } = contextValue as Outcome<Result>;
    // The answer is JSON already. graphql-ws asks this iterator only if the client still wants it.
    const next = () =>
      sendAnswer(client, id, reply.json, message.reservation).then(
        () => ({ done: true, value: undefined }) as const,
      );
    return { [Symbol.asyncIterator]: () => ({ next }) };
  }

  /** Takes an operation through Yoga. A query or mutation is executed on the way. */
  async function run(
    peer: Peer,
    project: Project,
    payload: SubscribePayload,
    connectionParams: Record<string, unknown> | undefined,
  ) {
    const { client, request, admissions, publishing } = peer;
    const { query, operationName, variables, extensions } = payload;
    const message = messageOf(payload);
    const bearer = client.bearer as Bearer;
    const names = projects.namesFor(bearer, project, request, peer.authorization);
    const admission = admissions.take();
    const call: Call = {
      request,
      method: 'POST',
      params: { query, operationName, variables, extensions } as Call['params'],
      project,
      bearer,
      caller: new RemoteCaller(() => client.aborted, names, message.reservation, message.ticket),
      async beforeExecuting({ type }) {
        if (!publishing) admission.end();
        if (type !== 'query') return;
        message.ticket.end();
        // A client that asks without reading must not pile up answers. A shutdown does not wait for it.
        client.operations--;
        while (client.full && !client.aborted) await client.drained();
        client.operations++;
      },
    };
    client.operations++;
    await admission.ready;
    const isTooLate = publishing && (publishing.hasFailed || client.aborted);
    const reply = isTooLate ? afterFailure(project) : await pipeline.run(call, connectionParams);
    if (publishing && 'errors' in reply && reply.errors.length > 0) publishing.hasFailed = true;
    client.operations--;
    admission.end();
    if ('operation' in reply) finish(message);
    else message.ticket.end();
    return { reply, message, isRefused: 'errors' in reply && reply.data === 'missing' && !call.operation };
  }

  return makeServer<Record<string, unknown> | undefined, Peer>({
    connectionInitWaitTimeout: 10_000,
    async onConnect({ connectionParams, extra: peer }) {
      const { client, request, inPath } = peer;
      try {
        const authorization = authorizationIn(connectionParams);
        const name = inPath ?? projects.namedBy(tokenIn(authorization ?? request.headers.authorization));
        const project = projects.named(name).open();
        admit(
          client,
          await project.access.identify(request, request.socket, { authorization }),
          project.resumption,
        );
        peer.project = project;
        peer.authorization = authorization;
        if (connectionParams?.publishing !== true) return true;
        peer.publishing = { hasFailed: false };
        return { offer: pipeline.offers.for(project.store, client.bearer as Bearer) };
      } catch (error) {
        turnAway(client, error);
        return false;
      }
    },
    async onSubscribe({ subscriptions: onSocket, connectionParams, extra: peer }, id, payload) {
      const { client } = peer;
      const project = peer.project as Project;
      if (id.length > ID_LENGTH)
        client.webSocket.close(4400, `An operation id has at most ${ID_LENGTH} characters`);
      if (Object.keys(onSocket).length > limits.socketSubscriptions) {
        const error = limitExceeded(limits, 'socketSubscriptions', 'This socket has too many operations');
        if (peer.publishing) peer.publishing.hasFailed = true;
        return project.operations.refuse(error).errors;
      }
      const { reply, message, isRefused } = await run(peer, project, payload, connectionParams);
      if (isRefused) return (reply as Result).errors;
      const wantsProgress = payload.extensions?.progress === true;
      const contextValue: Outcome<Reply> = { id, reply, client, project, message, wantsProgress };
      return { schema, document: 'operation' in reply ? TO_SUBSCRIBE : TO_EXECUTE, contextValue };
    },
    subscribe,
    execute,
    // graphql-ws wraps what an iterator throws, with its raw message.
    onError({ extra: peer }, _, __, errors) {
      const thrown = errors[0]?.originalError;
      if (!thrown) return undefined;
      const { operations } = peer.project as Project;
      return (thrown instanceof Refused ? thrown : operations.refuse(thrown)).errors.map((error) =>
        error.toJSON(),
      );
    },
  });
}
