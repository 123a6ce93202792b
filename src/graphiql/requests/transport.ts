import type { GraphiQLProps } from 'graphiql';
import { type ExecutionResult, getOperationAST, parse } from 'graphql';
import type { ClientError, OperationResult } from '../../client/index.js';
import { Feed } from '../feeds/feed.js';
import { feeds } from '../feeds/feeds.js';
import { connectionFor, ENDPOINT } from './connection.js';
import { tokenRequest } from './token-request.js';
import { readVariables } from './variables.js';

type Transport = NonNullable<GraphiQLProps['transport']>;
type Request = Parameters<Transport['send']>[0];

/** What GraphiQL does not tell its transport: which tab runs, and its variables before their numbers were rounded. */
export const source = { tabId: '', variablesText: () => '' };

/** The document, if the operation to run is a subscription. The server explains a document that does not parse. */
function subscriptionIn({ query, operationName }: Request) {
  try {
    const document = parse(query);
    return getOperationAST(document, operationName)?.operation === 'subscription' ? document : undefined;
  } catch {
    return undefined;
  }
}

async function run(request: Request): Promise<OperationResult> {
  const { query, operationName, headers = {} } = request;
  const { tabId } = source;
  const operation = {
    query,
    operationName,
    variables: request.variables && readVariables(source.variablesText()),
  };
  const askForToken = (code: unknown) => {
    const hasOwn = Object.keys(headers).some((name) => name.toLowerCase() === 'authorization');
    if (code === 'UNAUTHENTICATED' && !hasOwn) tokenRequest.set('refused');
  };
  // Only introspection comes without a signal, and it belongs to no tab.
  if (request.signal) feeds.remove(tabId);
  const connection = connectionFor(headers);
  const document = subscriptionIn(request);
  if (document) {
    feeds.add(tabId, new Feed(connection, operation, document, ({ code }) => askForToken(code)));
    return {};
  }
  const result = await connection.client.execute(operation);
  askForToken(result.errors?.[0]?.extensions?.code);
  return result;
}

/**
 * GraphiQL shows only a subscription's last result, and stops it at a change of tab. So a subscription is
 * handed to a {@link Feed} of the page's own, and GraphiQL gets an empty answer at once.
 */
export const transport: Transport = {
  url: ENDPOINT,
  // A GET would put the operation in the request line, and so in the logs of proxies.
  method: 'POST',
  supportedMethods: ['POST'],
  async send(request) {
    const start = performance.now();
    const body: OperationResult = await run(request).catch(({ message, code }: ClientError) => ({
      errors: [{ message, extensions: { code } }],
    }));
    return {
      ok: !body.errors,
      body: body as ExecutionResult,
      timing: { totalMs: performance.now() - start },
      size: { response: new Blob([JSON.stringify(body)]).size },
    };
  },
};
