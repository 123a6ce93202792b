import { readdir, readFile } from 'node:fs/promises';
import type { ServerResponse } from 'node:http';

const EXAMPLES = new URL('../../../schema/examples/', import.meta.url);

// GraphiQL is one file with inline scripts and workers. The policy keeps it from reaching anything but this server.
const POLICY =
  "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; connect-src 'self' data: blob:; frame-ancestors 'self'";

/** The call that ends Yoga's page. Its options are fixed text, and the token and the link are known only in the browser. */
const START = 'YogaGraphiQL.renderYogaGraphiQL(';

/**
 * Runs in the browser in place of that call. It opens the operation in `#query=…&variables=…`, and sends the viewer's
 * token on every transport: the headers editor does not reach the websocket. If the server wants a token,
 * the viewer asks for it and comes back.
 */
const OPEN = `(async (root, options) => {
  const link = new URLSearchParams(location.hash.slice(1) || location.search);
  const token = sessionStorage.getItem('eventail:token');
  const headers = token ? { authorization: 'Bearer ' + token } : {};
  const { status } = await fetch('?query={__typename}', { headers });
  if (status === 401) return location.replace('./#/graphiql?' + link);
  const [query, variables] = [link.get('query'), link.get('variables') ?? undefined];
  if (location.hash) history.replaceState(null, '', location.pathname);
  const isNew = query && !options.defaultTabs.some((tab) => tab.query === query);
  YogaGraphiQL.renderYogaGraphiQL(root, {
    ...options,
    ...(query && { query, variables }),
    defaultTabs: isNew ? [{ query, variables }, ...options.defaultTabs] : options.defaultTabs,
    additionalHeaders: headers,
    connectionParams: headers,
  });
})(`;

/** GraphiQL's drag library displaces tabs once they have the focus, so the first click on one would miss it. */
const STYLE = '<style>.graphiql-tab { transform: none !important }</style>';

async function render(): Promise<Buffer> {
  const { renderGraphiQL } = await import('@graphql-yoga/render-graphiql');
  const names = (await readdir(EXAMPLES)).filter((name) => name.endsWith('.graphql')).sort();
  const queries = await Promise.all(names.map((name) => readFile(new URL(name, EXAMPLES), 'utf8')));
  const html = renderGraphiQL({
    title: 'Eventail',
    subscriptionsProtocol: 'WS',
    // Stored headers would leave a token in the browser's storage.
    shouldPersistHeaders: false,
    defaultTabs: queries.map((query) => ({ query })),
  });
  const at = html.lastIndexOf(START);
  if (at < 0) throw new Error(`The page of @graphql-yoga/render-graphiql no longer calls ${START}).`);
  return Buffer.from(
    html.slice(0, at).replace('</head>', `${STYLE}$&`) + OPEN + html.slice(at + START.length),
  );
}

let page: Promise<Buffer> | undefined;

/** Sends GraphiQL, with a tab for each example operation. The bundle is large, so it loads on first use. */
export async function sendGraphiQL(response: ServerResponse): Promise<void> {
  page ??= render();
  const html = await page;
  response
    .setHeader('content-security-policy', POLICY)
    .setHeader('content-type', 'text/html; charset=utf-8')
    .end(html);
}
