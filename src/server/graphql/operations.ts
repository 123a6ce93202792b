import { type DocumentNode, type GraphQLError, getOperationAST } from 'graphql';
import { badInput, quote } from '../../core/errors.js';
import { limitExceeded } from '../../core/limits.js';
import type { Requester } from '../../core/scheduler.js';
import { type Caller, Context, type OperationInfo } from '../../schema/context.js';
import { measureOperation } from '../../schema/cost.js';
import type { Store } from '../../store/store.js';
import { type Role, requireWrite } from '../access/access.js';
import type { Logger } from '../logger.js';
import { Documents } from './documents.js';
import { type Answer, runOperation } from './execution.js';
import { formatError } from './format-error.js';
import { chunksOf } from './json-text.js';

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

  /** Executes a query or mutation. The caller's claim has room for the answer, and should last until that is sent. */
  execute(operation: Operation, caller: Caller): Promise<Answer> {
    const begin = async () => {
      await (operation.type === 'mutation' ? caller.turn?.ready : this.store.writer.showing);
      return this.context(operation, caller);
    };
    return runOperation(operation, undefined, begin, this.logger);
  }

  /** The result of a subscription for one item, or null if the item was erased meanwhile. */
  async render(operation: Operation, item: unknown, requester: Requester): Promise<string | null> {
    const claim = this.store.budget.claim({ delivery: true });
    const caller = {
      claim,
      priority: requester.priority,
      get aborted() {
        return requester.aborted;
      },
    };
    try {
      const { json } = await runOperation(
        operation,
        item,
        () => this.context(operation, caller),
        this.logger,
      );
      return typeof json === 'string' ? json || null : Buffer.concat(chunksOf(json)).toString();
    } finally {
      claim.release();
    }
  }
}
