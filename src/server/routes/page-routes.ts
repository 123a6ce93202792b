import { readFile } from 'node:fs/promises';
import { extname } from 'node:path';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { badInput, quote } from '../../core/errors.js';
import { sendError } from '../http.js';
import type { Exchange, Route, Routes } from './route.js';

/** The same folder from src/server and from dist/server. It holds each file of a page as `.br` and `.gz`. */
const BUILT = new URL('../../../dist/', import.meta.url);

const TYPES: Record<string, string> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.svg': 'image/svg+xml',
  '.ttf': 'font/ttf',
};

/** Events hold text from anywhere. Should any become markup, it can neither run nor reach another host. */
const policy = (...more: string[]) =>
  [
    "default-src 'none'",
    "script-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    ...more,
  ].join('; ');

const POLICIES = {
  viewer: policy("style-src 'self'", "img-src 'self'", "require-trusted-types-for 'script'"),
  // GraphiQL's editor, Monaco, writes its own style sheets, and draws its underlines with data: images.
  graphiql: policy("style-src 'self' 'unsafe-inline'", "img-src 'self' data:", "font-src 'self'"),
};
type Page = keyof typeof POLICIES;

/** Only a plain name can match, so no request reads outside the folder. */
const ASSET = /^\/(assets\/\w[\w.-]{0,100}\.(?:js|css|svg|ttf))$/;

function ignoreMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== 'ENOENT') throw error;
}

/** Sends a built file in the best encoding that the client takes. Returns false if there is no such file. */
async function sendFile({ request, response }: Exchange, page: Page, path: string): Promise<boolean> {
  const accepted = String(request.headers['accept-encoding'])
    .split(',')
    .filter((entry) => !/;\s*q=0(?:\.0*)?\s*$/.test(entry))
    .map((entry) => entry.split(';')[0]?.trim());
  const encoding = ['br', 'gzip'].find((name) => accepted.includes(name));
  const file = new URL(`${page}/${path}.${encoding === 'br' ? 'br' : 'gz'}`, BUILT);
  const packed = await readFile(file).catch(ignoreMissing);
  if (!packed) return false;
  if (encoding) response.setHeader('content-encoding', encoding);
  response
    .setHeader('content-type', TYPES[extname(path)] as string)
    .setHeader('content-security-policy', POLICIES[page])
    .setHeader('referrer-policy', 'no-referrer')
    // An asset's name holds a hash of its content.
    .setHeader('cache-control', path === 'index.html' ? 'no-cache' : 'max-age=31536000, immutable')
    .appendHeader('vary', 'Accept-Encoding')
    .end(encoding ? packed : await promisify(gunzip)(packed));
  return true;
}

export async function sendPage(exchange: Exchange, page: Page): Promise<void> {
  if (await sendFile(exchange, page, 'index.html')) return;
  sendError(exchange.response, badInput('This page is not built. Run "npm run build".'), 404);
}

const sendAsset: Route = async (exchange) => {
  const { pathname } = exchange.url;
  const path = ASSET.exec(pathname)?.[1];
  for (const page of Object.keys(POLICIES) as Page[]) {
    if (path && (await sendFile(exchange, page, path))) return;
  }
  sendError(exchange.response, badInput(`There is nothing at ${quote(pathname)}.`), 404);
};

/** The viewer, and the files of both pages. GraphiQL itself shares its path with the API. */
export function pageRoutes(): Routes {
  return { '/': { GET: (exchange) => sendPage(exchange, 'viewer') }, '/assets/*': { GET: sendAsset } };
}
