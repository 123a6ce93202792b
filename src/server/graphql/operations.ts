import {
  createSourceEventStream,
  type DocumentNode,
  type ExecutionResult,
  execute,
  type GraphQLError,
  getOperationAST,
} from 'graphql';
import { badInput, quote } from '../../core/errors.js';
import { limitExceeded } from '../../core/limits.js';
import type { EventRecord } from '../../event-system/index.js';
import type { Feeds } from '../../live/feeds.js';
import { Stream } from '../../live/stream.js';
import { andThen, Context, type OperationInfo } from '../../schema/context.js';
import { measureOperation } from '../../schema/cost.js';
import { schema } from '../../schema/schema.js';
import type { Store } from '../../store/store.js';
import { type Role, requireWrite } from '../access/access.js';
import type { Logger } from '../logger.js';
import { Documents } from './documents.js';
import { compileFlatDelivery } from './flat-delivery.js';
import { formatError } from './format-error.js';

export interface OperationRequest {
  query: string;
  operationName?: string | null | undefined;
  variables?: Record<string, unknown> | null | undefined;
}

/** An operation that is valid, allowed and within the limits. */
export interface Operation extends OperationRequest {
  type: 'query' | 'mutation' | 'subscription';
  document: DocumentNode;
  info: OperationInfo;
}

/** The operation did not run. */
export interface Refusal {
  errors: readonly GraphQLError[];
}

export interface OpenSubscription {
  stream: Stream<unknown>;
  /** Must be called when the subscription ends, for whatever reason. Calling it again does nothing. */
  close(): void;
}

/** Runs GraphQL operations. HTTP, SSE and websocket all come through here, so they check, limit and mask alike. */
export class Operations {
  /** Open subscriptions, on all transports. */
  subscriptions = 0;
  readonly #documents: Documents;

  constructor(
    private readonly store: Store,
    private readonly feeds: Feeds,
    private readonly logger: Logger,
  ) {
    this.#documents = new Documents(store.limits);
  }

  refuse(...errors: readonly unknown[]): Refusal {
    return { errors: errors.map((error) => formatError(error, this.logger)) };
  }

  prepare({ query, operationName, variables }: OperationRequest, role: Role): Operation | Refusal {
    const { limits } = this.store;
    const document = this.#documents.read(query);
    if (!('kind' in document)) return this.refuse(...document);
    try {
      const node = getOperationAST(document, operationName || null);
      if (!node && operationName)
        throw badInput(`The document has no operation named ${quote(operationName)}.`);
      if (!node) throw badInput('The document has several operations. Name one in "operationName".');
      if (node.operation === 'mutation') requireWrite(role);
      // Coercing a list takes time, so one that no batch could be is refused first.
      const list = Object.values(variables ?? {}).find(
        (value) => Array.isArray(value) && value.length > limits.batchEvents,
      );
      if (list)
        throw limitExceeded(limits, 'batchEvents', `The request holds ${(list as unknown[]).length} events`);
      const info = measureOperation(document, node, variables ?? {}, limits);
      return { query, operationName: operationName || null, variables, type: node.operation, document, info };
    } catch (error) {
      return this.refuse(error);
    }
  }

  /** Executes a query or mutation, or one delivery of a subscription for `item`. */
  execute(
    operation: Operation,
    item?: unknown,
    signal?: { aborted: boolean },
  ): ExecutionResult | Promise<ExecutionResult> {
    const context = new Context(this.store, this.feeds, operation.info, signal);
    return andThen(execute(this.#arguments(operation, context, item)) as ExecutionResult, (result) => {
      // Past a limit every further field fails too, and the part before it is not worth sending.
      if (context.cost.exceeded) return { ...this.refuse(context.cost.exceeded), data: null };
      return result.errors ? { ...result, ...this.refuse(...result.errors.slice(0, 100)) } : result;
    });
  }

  /** The hub's path: a function that gives the serialised result of a subscription for an event. */
  renderer(operation: Operation): (event: EventRecord) => string | Promise<string> {
    // Only one member of a group is ever asked, so nothing is compiled before that.
    let flat: ReturnType<typeof compileFlatDelivery> | undefined;
    return (event) => {
      try {
        if (flat === undefined) flat = compileFlatDelivery(operation);
        if (flat) return flat(event, new Context(this.store, this.feeds, operation.info));
      } catch {
        // Resolvers change nothing, so graphql-js can meet the same error and report it properly.
      }
      return andThen(this.execute(operation, event), JSON.stringify);
    };
  }

  async subscribe(operation: Operation): Promise<OpenSubscription | Refusal> {
    const { limits } = this.store;
    let open = true;
    let stream: Stream<unknown> | undefined;
    const close = () => {
      if (open) this.subscriptions--;
      open = false;
      void stream?.return();
    };
    try {
      if (++this.subscriptions > limits.subscriptions) {
        throw limitExceeded(limits, 'subscriptions', 'The server has too many subscriptions');
      }
      const context = new Context(this.store, this.feeds, operation.info);
      const source = await createSourceEventStream(this.#arguments(operation, context));
      if (source instanceof Stream) {
        stream = source;
        return { stream, close };
      }
      close();
      return this.refuse(...((source as ExecutionResult).errors ?? []));
    } catch (error) {
      close();
      return this.refuse(error);
    }
  }

  /** The plain path: one execution for each item and subscriber, at the pace of whoever pulls. */
  results(operation: Operation, { stream, close }: OpenSubscription): AsyncIterableIterator<ExecutionResult> {
    const end = async () => {
      close();
      return { done: true, value: undefined } as const;
    };
    const results: AsyncIterableIterator<ExecutionResult> = {
      [Symbol.asyncIterator]: () => results,
      next: async () => {
        try {
          const step = await stream.next();
          return step.done ? end() : { value: await this.execute(operation, step.value) };
        } catch (error) {
          close();
          throw error;
        }
      },
      return: end,
    };
    return results;
  }

  #arguments({ document, operationName, variables }: Operation, contextValue: Context, rootValue?: unknown) {
    return { schema, document, operationName, variableValues: variables, contextValue, rootValue };
  }
}
