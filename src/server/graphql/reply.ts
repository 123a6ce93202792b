import { type ExecutionResult, GraphQLError } from 'graphql';
import { isAsyncIterable } from 'graphql-yoga';
import { Principal } from '../access/principal.js';
import type { Logger } from '../logger.js';
import type { Call } from './call.js';
import { expose, formatError } from './format-error.js';
import { type JsonText, resultJson } from './json-text.js';
import { dataOf } from './lazy-result.js';
import type { Operation } from './operation.js';
import type { StandIns } from './stand-ins.js';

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

function mask(call: Call, result: ExecutionResult, standIns: StandIns, logger: Logger): Result {
  const data = dataOf(result);
  const hasData = data !== undefined && data !== 'null';
  if (hasData && !call.isExecuted) standIns.check(call);
  const isScoped = call.bearer instanceof Principal;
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

/** What is to be sent for whatever came out of Yoga. No plugin runs after this. */
export function replyTo(call: Call, result: unknown, standIns: StandIns, logger: Logger): Reply {
  try {
    if (!isAsyncIterable(result)) return mask(call, result as ExecutionResult, standIns, logger);
    if (call.operation?.type === 'subscription') return accept(call.operation, result, logger);
    throw new TypeError('A plugin has answered with a stream of its own.');
  } catch (error) {
    return failure(error, logger);
  }
}
