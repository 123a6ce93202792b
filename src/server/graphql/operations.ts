import {
  type DocumentNode,
  type ExecutionResult,
  execute,
  type GraphQLError,
  getOperationAST,
} from 'graphql';
import { badInput, quote } from '../../core/errors.js';
import { limitExceeded } from '../../core/limits.js';
import type { Requester } from '../../core/scheduler.js';
import { andThen, Context, type OperationInfo } from '../../schema/context.js';
import { measureOperation } from '../../schema/cost.js';
import { schema } from '../../schema/schema.js';
import type { Store } from '../../store/store.js';
import { type Role, requireWrite } from '../access/access.js';
import type { Logger } from '../logger.js';
import { Documents } from './documents.js';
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

/** Runs GraphQL operations. HTTP, SSE and websocket all come through here, so they check, limit and mask alike. */
export class Operations {
  readonly #documents: Documents;

  constructor(
    private readonly store: Store,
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

  context(operation: Operation, requester?: Requester): Context {
    return new Context(this.store, operation.info, requester);
  }

  /** Executes a query or mutation, or one delivery of a subscription for `item`. */
  execute(
    operation: Operation,
    item?: unknown,
    signal?: Requester,
  ): ExecutionResult | Promise<ExecutionResult> {
    const context = this.context(operation, signal);
    return andThen(execute(this.#arguments(operation, context, item)) as ExecutionResult, (result) => {
      // Past a limit every further field fails too, and the part before it is not worth sending.
      if (context.cost.exceeded) return { ...this.refuse(context.cost.exceeded), data: null };
      return result.errors ? { ...result, ...this.refuse(...result.errors.slice(0, 100)) } : result;
    });
  }

  #arguments({ document, operationName, variables }: Operation, contextValue: Context, rootValue?: unknown) {
    return { schema, document, operationName, variableValues: variables, contextValue, rootValue };
  }
}
