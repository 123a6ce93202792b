import { type ExecutionArgs, type ExecutionResult, GraphQLError } from 'graphql';
import type { Plugin } from 'graphql-yoga';
import { EventailError } from '../../core/errors.js';
import type { Limits } from '../../core/limits.js';
import { Context } from '../../schema/context.js';
import { principalOf } from '../access/access.js';
import { scopedLimits } from '../access/principal.js';
import { type Call, callOf } from './call.js';
import { Documents } from './documents.js';
import { lazyResult } from './lazy-result.js';
import type { Operation, Refusal } from './operation.js';
import { findOperation } from './operations.js';

/** Counts a scoped token's request against its rate, before any work is done for it. */
export function useTokenRate(): Plugin {
  return { onParams: ({ context }) => principalOf(callOf(context).bearer)?.begin() };
}

/** Parses and validates within the caller's limits. */
export function useDocuments(documents: Documents, limits: Limits): Plugin {
  // Scoped tokens have a cache of their own, so that they cannot push out the documents of the server's tokens.
  const scopedDocuments = new Documents(scopedLimits(limits));
  const documentsFor = (context: object) =>
    principalOf(callOf(context).bearer) ? scopedDocuments : documents;
  return {
    onParse: ({ context, setParseFn }) => setParseFn(documentsFor(context).parse),
    onValidate: ({ context, setValidationFn }) => setValidationFn(documentsFor(context).validate),
  };
}

/** Notes the parameters that the plugins before it have settled on. */
export function useFinalParams(): Plugin {
  return {
    onParams({ params, context }) {
      callOf(context).finalParams = params;
    },
  };
}

/** Tells the persisted-query links of Apollo and urql to send the text, if no plugin has supplied it. */
export function usePersistedQueryFallback(): Plugin {
  return {
    onParams({ params }) {
      if (params.query || !params.extensions?.persistedQuery) return;
      const extensions = { code: 'PERSISTED_QUERY_NOT_SUPPORTED' };
      throw new GraphQLError('PersistedQueryNotSupported', { extensions });
    },
  };
}

/** Says why a document has no operation to run, which Yoga's own check would not. */
export function useOperationName(): Plugin {
  return {
    onParse() {
      return ({ result, context }) => {
        if (result && !(result instanceof Error)) findOperation(result, context.params.operationName);
      };
    },
  };
}

const CONTEXT_MEMBERS = Object.getOwnPropertyNames(Context.prototype).filter(
  (name) => name !== 'constructor',
);

/**
 * Gives Yoga's context the members of an execution's. Plugins that wrap resolvers expect the very object that their
 * other hooks saw. The members are not enumerable, so a plugin that logs its context does not log the store.
 */
function joinContexts(shared: object, own: Context): Context {
  for (const name of [...Object.keys(own), ...CONTEXT_MEMBERS]) {
    const get = () => {
      const member: unknown = own[name as keyof Context];
      return typeof member === 'function' ? member.bind(own) : member;
    };
    Object.defineProperty(shared, name, { get, configurable: true, enumerable: false });
  }
  return shared as Context;
}

/** What plugins get as a subscription's results. It yields nothing, since the hub writes to the connection itself. */
async function* noResults(): AsyncGenerator<never> {}

/** Checks the final document against the caller's rights and the limits. */
function admit(call: Call, args: ExecutionArgs): Operation | Refusal {
  const { operations } = call.project;
  const { schema, document, operationName, variableValues: variables } = args;
  const request = { schema, document, operationName, variables };
  const operation = operations.prepare(request, call.bearer, call.caller.reservation.bytes);
  if ('errors' in operation) return operation;
  // Yoga has checked the document that was parsed, but a plugin may have swapped it since.
  if (operation.type === 'mutation' && call.method !== 'POST')
    return operations.refuse(new EventailError('FORBIDDEN', 'Send mutations with POST.'));
  call.operation = operation;
  return operation;
}

/**
 * Makes Eventail's executor the one that runs last, inside whatever later plugins wrap around it. So it sees the
 * final document, and checks that.
 * @param sharesContext Whether there are plugins that may need their context in resolvers.
 */
export function useExecutor(sharesContext: boolean): Plugin {
  async function execute(call: Call, args: ExecutionArgs): Promise<ExecutionResult> {
    const operation = admit(call, args);
    if ('errors' in operation) return operation;
    if (operation.type === 'subscription') throw new TypeError('A subscription cannot be executed.');
    await call.beforeExecuting?.(operation);
    const adapt = sharesContext
      ? (own: Context) => joinContexts(args.contextValue as object, own)
      : undefined;
    const answer = await call.project.operations.execute(operation, call.caller, adapt);
    call.isExecuted = answer.data !== undefined && answer.data !== 'null';
    return lazyResult(answer);
  }

  function subscribe(call: Call, args: ExecutionArgs) {
    const operation = admit(call, args);
    return 'errors' in operation ? operation : noResults();
  }

  return {
    onExecute: ({ context, setExecuteFn }) => setExecuteFn((args) => execute(callOf(context), args)),
    onSubscribe: ({ context, setSubscribeFn }) => setSubscribeFn((args) => subscribe(callOf(context), args)),
  };
}
