import { GraphQLError, Kind } from 'graphql';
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
  return `Variable "$${name}" is invalid${at}: ${reason.replace(/( cannot represent [^:]*): .*/s, '$1.')}`;
}

/** graphql-js quotes a whole bad variable, which may be a private prompt and megabytes long. */
function withoutValue({ message, originalError }: GraphQLError): string {
  const variable = /^Variable "\$(\w+)" got invalid value /.exec(message)?.[1];
  if (!variable || !originalError) return message;
  const lead = message.slice(0, -originalError.message.length - 2);
  return invalidVariable(variable, / at "([\w.[\]]+)"$/.exec(lead.slice(-200))?.[1], originalError.message);
}

/** The one formatter for GraphQL errors on every transport. */
export function formatError(error: unknown, logger: Logger, isScoped = false): GraphQLError {
  const located = error instanceof GraphQLError ? error : undefined;
  let cause = error;
  while (cause instanceof GraphQLError && cause.originalError) cause = cause.originalError;
  let extensions: EventailError['extensions'] = { code: 'BAD_USER_INPUT' };
  let message: string;
  // An error of graphql-js's own without a path is about the request; with one, it is about our answer.
  const node = located?.nodes?.[0];
  if (
    located &&
    !located.path &&
    (cause instanceof GraphQLError || node?.kind === Kind.VARIABLE_DEFINITION)
  ) {
    message = withoutValue(located);
  } else if (
    located &&
    cause instanceof GraphQLError &&
    cause.nodes?.[0] &&
    cause.nodes[0].kind !== Kind.FIELD
  ) {
    // It points at an argument's value, which a variable has made invalid.
    message = located.message;
  } else {
    ({ extensions, message } = expose(isScoped ? withoutPositions(cause) : cause, logger));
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
