import { GraphQLError } from 'graphql';
import { EventailError } from '../../core/errors.js';
import { type Logger, withoutMessage } from '../logger.js';

const MESSAGE_LENGTH = 500;

/** Any error as one that a client may see. What was not expected is logged and masked. */
export function expose(error: unknown, logger: Logger): EventailError {
  if (error instanceof EventailError) return error;
  logger.error({ error: withoutMessage(error) }, 'Unexpected error');
  return new EventailError('INTERNAL_SERVER_ERROR', 'Unexpected error.');
}

/** graphql-js quotes a whole bad variable, which may be a private prompt and megabytes long. */
function withoutValue({ message, originalError }: GraphQLError): string {
  const variable = /^Variable "\$\w+" got invalid value /.exec(message)?.[0];
  if (!variable || !originalError) return message;
  const lead = message.slice(0, -originalError.message.length - 2);
  const path = / at "[\w.[\]]+"$/.exec(lead.slice(-200))?.[0] ?? '';
  const reason = originalError.message.replace(/( cannot represent [^:]*): .*/s, '$1.');
  return `${variable.replace('got invalid value ', 'is invalid')}${path}: ${reason}`;
}

/** The one formatter for GraphQL errors on every transport. */
export function formatError(error: unknown, logger: Logger): GraphQLError {
  const located = error instanceof GraphQLError ? error : undefined;
  let cause = error;
  while (cause instanceof GraphQLError && cause.originalError) cause = cause.originalError;
  let extensions: EventailError['extensions'] = { code: 'BAD_USER_INPUT' };
  let message: string;
  // An error of graphql-js's own without a path is about the request; with one, it is about our answer.
  if (
    located &&
    !located.path &&
    (cause instanceof GraphQLError || located.message.startsWith('Variable '))
  ) {
    message = withoutValue(located);
  } else if (located?.message.startsWith('Argument "') && cause instanceof GraphQLError) {
    message = located.message;
  } else {
    ({ extensions, message } = expose(cause, logger));
  }
  return new GraphQLError(
    message.length > MESSAGE_LENGTH ? `${message.slice(0, MESSAGE_LENGTH)}…` : message,
    {
      source: located?.source,
      positions: located?.positions,
      path: located?.path,
      extensions,
    },
  );
}
