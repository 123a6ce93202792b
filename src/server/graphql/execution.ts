import { GraphQLError, getOperationAST, type OperationDefinitionNode } from 'graphql';
import { Pacer, paced } from '../../core/pacer.js';
import { sitOut } from '../../live/feed.js';
import { Erased } from '../../schema/body-loader.js';
import type { Context } from '../../schema/context.js';
import { isUnavailable } from '../../store/unavailable.js';
import type { Logger } from '../logger.js';
import { AnswerWriter } from './answer-writer.js';
import { planOperation } from './field-plans.js';
import { formatError } from './format-error.js';
import { concat, type JsonText } from './json-text.js';
import type { Operation } from './operations.js';
import { coerceVariables } from './variables.js';

/** What came of an execution. */
export interface Answer {
  /** The whole result. It is empty for a delivery whose item was erased meanwhile. */
  json: JsonText;
  /** Why it has no data, if so. With `began` false, the variables were refused. */
  failure?: { errors: GraphQLError[]; began: boolean };
}

/** An error that leaves a mutation without its answer must not read as if nothing had happened. */
function afterWrite(error: GraphQLError): GraphQLError {
  const { source, positions, path, extensions } = error;
  const message = `The mutation was carried out, in whole or in part, but has no answer. ${error.message}`;
  return new GraphQLError(message, {
    source,
    positions,
    path,
    extensions: { ...extensions, carriedOut: true },
  });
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
  { type, document, operationName, variables, bearer }: Operation,
  item: unknown,
  makeContext: () => Context | Promise<Context>,
  logger: Logger,
): Promise<Answer> {
  const node = getOperationAST(document, operationName) as OperationDefinitionNode;
  const format = (errors: readonly unknown[]) =>
    errors.map((error) => formatError(error, logger, typeof bearer !== 'string'));
  const pacer = new Pacer();
  const values = await paced(coerceVariables(node, variables ?? {}), pacer);
  if (values.errors) {
    const errors = format(values.errors);
    return { json: JSON.stringify({ errors }), failure: { errors, began: false } };
  }
  for (;;) {
    const context = await makeContext();
    const writer = new AnswerWriter(context, pacer);
    try {
      const data = await writer.object(planOperation(document, node, values.coerced), item);
      if (type === 'subscription' && (await waitedOut(writer.errors, context))) continue;
      const errors = writer.errors.length > 0 ? `"errors":${JSON.stringify(format(writer.errors))},` : '';
      return { json: concat(concat(`{${errors}"data":`, data), '}') };
    } catch (error) {
      if (error instanceof Erased) return { json: '' };
      if (type === 'subscription' && (await waitedOut([error, ...writer.errors], context))) continue;
      // Past a limit, the errors before it are not worth sending.
      let errors = format(context.cost.exceeded ? [context.cost.exceeded] : [error, ...writer.errors]);
      if (context.wrote) errors = errors.map(afterWrite);
      return { json: JSON.stringify({ errors, data: null }), failure: { errors, began: true } };
    }
  }
}
