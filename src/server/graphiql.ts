import { readdir, readFile } from 'node:fs/promises';
import type { ServerResponse } from 'node:http';

const EXAMPLES = new URL('../../schema/examples/', import.meta.url);

// GraphiQL is one file with inline scripts and workers. The policy keeps it from reaching anything but this server.
const POLICY =
  "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; connect-src 'self' data: blob:; frame-ancestors 'self'";

async function render(): Promise<Buffer> {
  const { renderGraphiQL } = await import('@graphql-yoga/render-graphiql');
  const names = (await readdir(EXAMPLES)).filter((name) => name.endsWith('.graphql')).sort();
  const queries = await Promise.all(names.map((name) => readFile(new URL(name, EXAMPLES), 'utf8')));
  return Buffer.from(
    renderGraphiQL({
      title: 'Eventail',
      subscriptionsProtocol: 'WS',
      // Stored headers would leave a token in the browser's storage.
      shouldPersistHeaders: false,
      defaultTabs: queries.map((query) => ({ query })),
    }),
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
