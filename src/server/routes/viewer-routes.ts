import { readFile } from 'node:fs/promises';
import { extname } from 'node:path';
import { badInput, quote } from '../../core/errors.js';
import { sendError } from '../http.js';
import type { Route, Routes } from './route.js';

/** The same folder from src/server and from dist/server. */
const BUILT = new URL('../../../dist/viewer/', import.meta.url);

const TYPES: Record<string, string> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.svg': 'image/svg+xml',
};

/** Events hold text from anywhere. Should any become markup, it can neither run nor reach another host. */
const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
].join('; ');

/** Only a plain name can match, so no request reads outside the folder. */
const ASSET = /^\/(assets\/[\w-]{1,100}\.(?:js|css|svg))$/;

const sendFile: Route = async ({ url, response }) => {
  const path = url.pathname === '/' ? 'index.html' : ASSET.exec(url.pathname)?.[1];
  const body = path && (await readFile(new URL(path, BUILT)).catch(ignoreMissing));
  if (!body) {
    const problem =
      path === 'index.html'
        ? 'The viewer is not built. Run "npm run build".'
        : `There is nothing at ${quote(url.pathname)}.`;
    return sendError(response, badInput(problem), 404);
  }
  response
    .setHeader('content-type', TYPES[extname(path)] as string)
    .setHeader('content-security-policy', POLICY)
    // An asset's name holds a hash of its content.
    .setHeader('cache-control', path === 'index.html' ? 'no-cache' : 'max-age=31536000, immutable')
    .end(body);
};

function ignoreMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== 'ENOENT') throw error;
}

export function viewerRoutes(): Routes {
  return { '/': { GET: sendFile }, '/assets/*': { GET: sendFile } };
}
