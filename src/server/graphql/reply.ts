import { type ExecutionResult, GraphQLError } from 'graphql';
import { isAsyncIterable } from 'graphql-yoga';
import { EventailError } from '../../core/errors.js';
import { Principal } from '../access/principal.js';
import type { Logger } from '../logger.js';
import type { Call } from './call.js';
import { expose, formatError } from './format-error.js';
import { type JsonText, resultJson } from './json-text.js';
import { dataOf } from './lazy-result.js';
import type { Operation } from './operation.js';

/** A subscription that the plugins and the executor have accepted. Its transport opens it on the hub. */
export interface Accepted {
  operation: Operation;
  /** Tells the plugins that it is over. */
  end(): void;
}

/** What Yoga and plugins ask of the HTTP response, in `extensions.http`. With `spec`, the status is only a default. */
interface HttpWishes {
  status?: number;
  headers?: Record<string, string>;
  spec?: boolean;
}

/** A single result, with its errors masked, as it may be sent. */
export interface Result {
  json: JsonText;
  errors: readonly GraphQLError[];
  /** It is missing if the operation did not begin, and null if it failed as a whole. */
  data: 'missing' | 'null' | 'present';
  http?: HttpWishes | undefined;
}

export type Reply = Accepted | Result;

function accept(operation: Operation, results: AsyncIterable<unknown>, logger: Logger): Accepted {
  const stop = async () => results[Symbol.asyncIterator]().return?.();
  return { operation, end: () => void stop().catch((error) => expose(error, logger)) };
}

function mask(call: Call, result: ExecutionResult, hasProjects: boolean, logger: Logger): Result {
  const data = dataOf(result);
  const hasData = data !== undefined && data !== 'null';
  const { bearer } = call;
  const isScoped = bearer instanceof Principal;
  const readsAll = !isScoped && bearer.can.includes('READ');
  // Such as a cache: what it has kept was read with someone else's rights.
  if (hasData && !readsAll && !call.operation)
    throw new EventailError(
      'FORBIDDEN',
      "A plugin answered in the executor's place, which it can do only for a caller who may read all runs.",
    );
  if (hasData && hasProjects && !call.operation)
    throw new EventailError(
      'FORBIDDEN',
      "A plugin answered in the executor's place, which it cannot do on a server with several projects.",
    );
  const errors = (result.errors ?? []).map((error) => formatError(error, logger, isScoped));
  if (data === undefined && errors.length === 0) throw new TypeError('The result is empty.');
  const { http, ...extensions } = result.extensions ?? {};
  return {
    json: resultJson(errors, data, extensions),
    errors,
    data: hasData ? 'present' : data ? 'null' : 'missing',
    http: (http ??
      result.errors?.find((error) => error instanceof GraphQLError)?.extensions.http) as HttpWishes,
  };
}

/** The result of a request that an error has ended. */
export function failure(error: unknown, logger: Logger): Result {
  const errors = [formatError(error, logger)];
  return { json: resultJson(errors), errors, data: 'missing' };
}

/**
 * What is to be sent for whatever came out of Yoga. No plugin runs after this.
 * @param hasProjects Whether the server has several, so that a plugin may have kept another's answer.
 */
export function replyTo(call: Call, result: unknown, hasProjects: boolean, logger: Logger): Reply {
  try {
    if (!isAsyncIterable(result)) return mask(call, result as ExecutionResult, hasProjects, logger);
    if (call.operation?.type === 'subscription') return accept(call.operation, result, logger);
    throw new TypeError('A plugin has answered with a stream of its own.');
  } catch (error) {
    return failure(error, logger);
  }
}
