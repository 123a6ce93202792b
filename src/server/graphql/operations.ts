import { type DocumentNode, type GraphQLError, getOperationAST } from 'graphql';
import { REQUEST_WEIGHT } from '../../core/budget.js';
import { badInput, quote } from '../../core/errors.js';
import { limitExceeded } from '../../core/limits.js';
import type { Requester } from '../../core/scheduler.js';
import { type Caller, Context, type OperationInfo, type Rights } from '../../schema/context.js';
import { measureOperation } from '../../schema/cost.js';
import { schema } from '../../schema/schema.js';
import type { Store } from '../../store/store.js';
import { type Bearer, requireWrite } from '../access/access.js';
import { checkAllowed } from '../access/check-allowed.js';
import { holderLimits } from '../access/holder.js';
import type { ScopedTokens } from '../access/scoped-tokens.js';
import type { Logger } from '../logger.js';
import { Documents } from './documents.js';
import { type Answer, runOperation } from './execution.js';
import { formatError } from './format-error.js';
import { toText } from './json-text.js';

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
  bearer: Bearer;
  /** About what its request takes in memory. */
  weight: number;
}

/** The operation did not run. */
export interface Refusal {
  errors: readonly GraphQLError[];
}

/** Runs GraphQL operations. HTTP, SSE and websocket all come through here, so they check, limit and mask alike. */
export class Operations {
  readonly #documents: Documents;
  /** Scoped tokens have a cache of their own, so that they cannot push out the documents of the server's tokens. */
  readonly #holdersDocuments: Documents;
  readonly #rights: Record<'read' | 'write', Rights>;

  constructor(
    private readonly store: Store,
    private readonly logger: Logger,
    tokens: ScopedTokens | null = null,
  ) {
    const { limits } = store;
    this.#documents = new Documents(limits);
    this.#holdersDocuments = new Documents(holderLimits(limits));
    this.#rights = {
      read: { limits, grant: null },
      write: { limits, grant: null, mint: tokens?.mint.bind(tokens) },
    };
  }

  refuse(...errors: readonly unknown[]): Refusal {
    return { errors: errors.map((error) => formatError(error, this.logger)) };
  }

  prepare(
    { query, operationName, variables }: OperationRequest,
    bearer: Bearer,
    weight = 0,
  ): Operation | Refusal {
    const isScoped = typeof bearer !== 'string';
    const { limits } = this.#rightsOf(bearer);
    try {
      if (isScoped) bearer.begin();
      const document = (isScoped ? this.#holdersDocuments : this.#documents).read(query);
      if (!('kind' in document)) return this.refuse(...document);
      const node = getOperationAST(document, operationName || null);
      if (!node && operationName)
        throw badInput(`The document has no operation named ${quote(operationName)}.`);
      if (!node) throw badInput('The document has several operations. Name one in "operationName".');
      if (isScoped) checkAllowed(document, node, variables ?? {}, bearer.grant);
      else if (node.operation === 'mutation') requireWrite(bearer);
      // Coercing a list takes time, so one that no batch could be is refused first.
      const list = Object.values(variables ?? {}).find(
        (value) => Array.isArray(value) && value.length > limits.batchEvents,
      );
      if (list)
        throw limitExceeded(limits, 'batchEvents', `The request holds ${(list as unknown[]).length} events`);
      const info = measureOperation(schema, document, node, variables ?? {}, limits);
      return {
        query,
        operationName: operationName || null,
        variables,
        type: node.operation,
        document,
        info,
        bearer,
        weight: Math.max(weight, query.length * REQUEST_WEIGHT),
      };
    } catch (error) {
      return this.refuse(error);
    }
  }

  context(operation: Operation, requester?: Requester): Context {
    return new Context(this.store, operation.info, this.#rightsOf(operation.bearer), requester);
  }

  /** Executes a query or mutation. The caller's claim has room for the answer, and should last until that is sent. */
  execute(operation: Operation, caller: Caller): Promise<Answer> {
    const begin = async () => {
      await (operation.type === 'mutation' ? caller.turn?.ready : this.store.writer.showing);
      return this.context(operation, caller);
    };
    const run = () => runOperation(operation, undefined, begin, this.logger);
    const { bearer } = operation;
    if (typeof bearer === 'string') return run();
    return bearer.execute(caller.claim, run).catch((error) => {
      const errors = [...this.refuse(error).errors];
      return { json: JSON.stringify({ errors, data: null }), failure: { errors, began: true } };
    });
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
      return typeof json === 'string' ? json || null : await toText(json);
    } finally {
      claim.release();
    }
  }

  #rightsOf(bearer: Bearer): Rights {
    return typeof bearer === 'string' ? this.#rights[bearer] : bearer;
  }
}
