import type { IncomingMessage } from 'node:http';
import type { GraphQLParams } from 'graphql-yoga';
import type { Ticket } from '../../core/mutex.js';
import type { Reservation } from '../../core/reservation.js';
import type { Caller } from '../../schema/context.js';
import type { Bearer } from '../access/access.js';
import type { Operation } from './operation.js';
import type { Operations } from './operations.js';

/** One GraphQL request on its way through Yoga: what its transport knows of it, and what the executor made of it. */
export interface Call {
  /** The HTTP request, or the one that opened the websocket. */
  readonly request: IncomingMessage;
  /** How the parameters came. A websocket's operations count as POSTs, since they may be mutations. */
  readonly method: string;
  readonly params: GraphQLParams;
  /** The project that it goes to. */
  readonly project: { readonly name: string; readonly operations: Operations };
  readonly bearer: Bearer;
  readonly caller: Caller & { reservation: Reservation };
  /** Awaited before a query or mutation is executed. */
  readonly beforeExecuting?: (operation: Operation) => Promise<void>;
  /** Set once the executor has checked and accepted the final document. */
  operation?: Operation;
  /** Set once the executor has given data. Until then, any data in a result is a plugin's. */
  isExecuted?: boolean;
  /** The parameters as the plugins have left them, such as with the text of a persisted query. */
  finalParams?: GraphQLParams;
}

/** A caller on a connection. It is a class because an object literal with a getter is slow to make. */
export class RemoteCaller implements Caller {
  constructor(
    private readonly hasLeft: () => boolean,
    readonly projects: () => Promise<string[]>,
    readonly reservation: Reservation,
    readonly ticket?: Ticket,
  ) {}

  get aborted(): boolean {
    return this.hasLeft();
  }
}

/** The key of the call in Yoga's context. */
export const CALL = Symbol('call');

export function callOf(context: object): Call {
  return (context as { [CALL]: Call })[CALL];
}
