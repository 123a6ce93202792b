import { type DocumentNode, getOperationAST, type OperationDefinitionNode } from 'graphql';
import { REQUEST_WEIGHT } from '../../core/budget.js';
import { badInput, quote } from '../../core/errors.js';
import { limitExceeded } from '../../core/limits.js';
import type { Requester } from '../../core/scheduler.js';
import { type Caller, Context } from '../../schema/context.js';
import { measureOperation } from '../../schema/cost.js';
import type { Store } from '../../store/store.js';
import type { Bearer } from '../access/access.js';
import { checkAllowed } from '../access/check-allowed.js';
import { requirementsOf } from '../access/permissions.js';
import { Principal } from '../access/principal.js';
import type { Logger } from '../logger.js';
import { textOf } from './documents.js';
import { type Answer, runOperation } from './execution.js';
import { restoreFloats } from './float-variables.js';
import { formatError } from './format-error.js';
import { resultJson, toText } from './json-text.js';
import type { Operation, OperationRequest, Refusal } from './operation.js';

/** The operation of a document that a request means. */
export function findOperation(
  document: DocumentNode,
  name: string | null | undefined,
): OperationDefinitionNode {
  const node = getOperationAST(document, name || null);
  if (node) return node;
  if (name) throw badInput(`The document has no operation named ${quote(name)}.`);
  throw badInput('The document must have one operation, or "operationName" must name one of several.');
}

/** Checks operations against their caller's rights and the limits, and executes them. */
export class Operations {
  constructor(
    private readonly store: Store,
    private readonly logger: Logger,
  ) {}

  refuse(...errors: readonly unknown[]): Refusal {
    return { errors: errors.map((error) => formatError(error, this.logger)) };
  }

  prepare(
    { schema, document, operationName, variables }: OperationRequest,
    bearer: Bearer,
    weight = 0,
  ): Operation | Refusal {
    const { limits } = bearer;
    try {
      const node = findOperation(document, operationName);
      if (bearer instanceof Principal) checkAllowed(schema, document, node, variables ?? {}, bearer.grant);
      else if (!bearer.isOwner)
        for (const each of requirementsOf(schema, document, node)) bearer.require(each);
      // Coercing a list takes time, so one that no batch could be is refused first.
      const list = Object.values(variables ?? {}).find(
        (value) => Array.isArray(value) && value.length > limits.batchEvents,
      );
      if (list)
        throw limitExceeded(limits, 'batchEvents', `The request holds ${(list as unknown[]).length} events`);
      const info = measureOperation(schema, document, node, variables ?? {}, limits);
      const query = textOf(document);
      return {
        schema,
        query,
        operationName: operationName || null,
        variables: variables && restoreFloats(schema, node, variables),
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
    return new Context(this.store, operation.info, operation.bearer, requester);
  }

  /**
   * Executes a query or mutation. The caller's reservation has room for the answer, and should last until that is sent.
   * @param adapt Gives the context that resolvers are to get.
   */
  execute(operation: Operation, caller: Caller, adapt = (context: Context) => context): Promise<Answer> {
    const begin = async () => {
      await (operation.type === 'mutation' ? caller.ticket?.ready : this.store.writer.showing);
      return adapt(this.context(operation, caller));
    };
    const run = () => runOperation(operation, undefined, begin, this.logger);
    const { bearer } = operation;
    if (!(bearer instanceof Principal)) return run();
    return bearer
      .execute(caller.reservation, run)
      .catch((error) => ({ ...this.refuse(error), data: 'null' }));
  }

  /** The result of a subscription for one item, or null if the item was erased meanwhile. */
  async render(operation: Operation, item: unknown, requester: Requester): Promise<string | null> {
    const reservation = this.store.budget.reservation({ delivery: true });
    const caller = {
      reservation,
      priority: requester.priority,
      get aborted() {
        return requester.aborted;
      },
    };
    try {
      const { errors, data } = await runOperation(
        operation,
        item,
        () => this.context(operation, caller),
        this.logger,
      );
      if (data === '') return null;
      const json = resultJson(errors, data);
      return typeof json === 'string' ? json : await toText(json);
    } finally {
      reservation.release();
    }
  }
}
