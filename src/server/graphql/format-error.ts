import { GraphQLError, type GraphQLErrorExtensions, Kind } from 'graphql';
import { EventailError } from '../../core/errors.js';
import { withoutPositions } from '../../store/history/damage.js';
import { type Logger, withoutMessage } from '../logger.js';

const MESSAGE_LENGTH = 500;

/** Any error as one that a client may see. What was not expected is logged and masked. */
export function expose(error: unknown, logger: Logger): EventailError {
  if (error instanceof EventailError) return error;
  logger.error({ error: withoutMessage(error) }, 'Unexpected error');
  return new EventailError('INTERNAL_SERVER_ERROR', 'Unexpected error.');
}

/** Says what is wrong with a variable, at a place such as `events[3].type`, without quoting its value. */
export function invalidVariable(name: string, place: string | undefined, reason: string): string {
  const at = place ? ` at "${place}"` : '';
  const why = reason
    .replace(/( cannot represent [^:]*): .*/s, '$1.')
    .replace(/(?:[,;]|(\?)) found: .*/is, (_, mark) => mark ?? '.');
  return `Variable "$${name}" is invalid${at}: ${why}`;
}

/** graphql-js quotes a whole bad variable, which may be a private prompt and megabytes long. */
function withoutValue({ message, originalError }: GraphQLError): string {
  const variable = /^Variable "\$(\w+)" (?:got|has) invalid value/.exec(message)?.[1];
  if (!variable || !originalError) return message;
  const lead = message.slice(0, -originalError.message.length - 2);
  // graphql 16 quotes the place after the value, and 17 gives it as a path below the variable.
  const below = /^Variable "\$\w+" has invalid value at (\S+)$/.exec(lead)?.[1];
  const place = below ? variable + below : / at "([\w.[\]]+)"$/.exec(lead.slice(-200))?.[1];
  return invalidVariable(variable, place, originalError.message);
}

/** Yoga's codes for what the schema calls `BAD_USER_INPUT`. */
const YOGA_CODES = new Set<unknown>(['BAD_REQUEST', 'GRAPHQL_PARSE_FAILED', 'GRAPHQL_VALIDATION_FAILED']);

/**
 * Whether an error's message is meant for the client. As in Yoga, that of any `GraphQLError` is, which includes those
 * that plugins and resolvers throw. The exception is graphql-js's for a value that a field cannot have: it quotes that.
 */
function isForClient(error: GraphQLError, cause: unknown): boolean {
  if (!error.path && error.nodes?.[0]?.kind === Kind.VARIABLE_DEFINITION) return true;
  if (!(cause instanceof GraphQLError) || cause.extensions.unexpected) return false;
  return !error.path || cause.nodes !== undefined || !cause.message.includes(' cannot represent ');
}

function extensionsOf({ extensions: { http: _, code, ...others } }: GraphQLError): GraphQLErrorExtensions {
  return { code: code === undefined || YOGA_CODES.has(code) ? 'BAD_USER_INPUT' : code, ...others };
}

const formatted = new WeakSet<GraphQLError>();

/** The one formatter for GraphQL errors on every transport. An error that it has made passes unchanged. */
export function formatError(error: unknown, logger: Logger, isScoped = false): GraphQLError {
  const located = error instanceof GraphQLError ? error : undefined;
  if (located && formatted.has(located)) return located;
  let cause = error;
  while (cause instanceof GraphQLError && cause.originalError) cause = cause.originalError;
  const { message, extensions } =
    located && isForClient(located, cause)
      ? { message: withoutValue(located), extensions: extensionsOf(located) }
      : expose(isScoped ? withoutPositions(cause) : cause, logger);
  const result = new GraphQLError(
    message.length > MESSAGE_LENGTH ? `${message.slice(0, MESSAGE_LENGTH)}…` : message,
    {
      source: located?.source,
      positions: located?.positions,
      path: located?.path,
      extensions,
    },
  );
  formatted.add(result);
  return result;
}
