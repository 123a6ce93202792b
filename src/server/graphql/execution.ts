import { GraphQLError, getOperationAST, type OperationDefinitionNode } from 'graphql';
import { Pacer, paced } from '../../core/pacer.js';
import { sitOut } from '../../live/feed.js';
import { Erased } from '../../schema/body-loader.js';
import type { Context } from '../../schema/context.js';
import { isUnavailable } from '../../store/unavailable.js';
import { principalOf } from '../access/access.js';
import type { Logger } from '../logger.js';
import { AnswerWriter } from './answer-writer.js';
import { planOperation } from './field-plans.js';
import { formatError } from './format-error.js';
import type { JsonText } from './json-text.js';
import type { Operation } from './operation.js';
import { coerceVariables } from './variables.js';

/** What came of an execution. */
export interface Answer {
  /** Missing if the variables were refused, and empty for a delivery whose item was erased meanwhile. */
  data?: JsonText;
  errors: readonly GraphQLError[];
}

/** An error that leaves a mutation without its answer must not read as if nothing had happened. */
function afterWrite(error: GraphQLError): GraphQLError {
  error.message = `The mutation was carried out, in whole or in part, but has no answer. ${error.message}`;
  error.extensions.carriedOut = true;
  return error;
}

/** If the store was down for one of a delivery's fields, waits a little. Its subscriber could not ask for it again. */
async function waitedOut(errors: readonly unknown[], { signal }: Context): Promise<boolean> {
  const outage = errors
    .map((error) => (error instanceof GraphQLError ? error.originalError : error))
    .find(isUnavailable);
  if (!outage || signal?.aborted) return false;
  await sitOut(outage);
  return true;
}

/** Runs an operation in slices. It never rejects. `makeContext` is called whenever the operation is about to begin. */
export async function runOperation(
  { type, schema, document, operationName, variables, bearer }: Operation,
  item: unknown,
  makeContext: () => Context | Promise<Context>,
  logger: Logger,
): Promise<Answer> {
  const node = getOperationAST(document, operationName) as OperationDefinitionNode;
  const format = (errors: readonly unknown[]) =>
    errors.map((error) => formatError(error, logger, principalOf(bearer) !== null));
  const pacer = new Pacer();
  const values = await paced(coerceVariables(schema, node, variables ?? {}), pacer);
  if (values.errors) return { errors: format(values.errors) };
  for (;;) {
    const context = await makeContext();
    const writer = new AnswerWriter(context, pacer);
    try {
      const data = await writer.object(planOperation(schema, document, node, values.coerced), item);
      if (type === 'subscription' && (await waitedOut(writer.errors, context))) continue;
      return { data, errors: format(writer.errors) };
    } catch (error) {
      if (error instanceof Erased) return { data: '', errors: [] };
      if (type === 'subscription' && (await waitedOut([error, ...writer.errors], context))) continue;
      // Past a limit, the errors before it are not worth sending.
      const errors = format(context.cost.exceeded ? [context.cost.exceeded] : [error, ...writer.errors]);
      return { data: 'null', errors: context.wrote ? errors.map(afterWrite) : errors };
    }
  }
}
