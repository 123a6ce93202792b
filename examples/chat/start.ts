// Starts the whole example for development: Eventail, the backend, and Vite for the page. See README.md.

import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { fileURLToPath } from 'node:url';
import { createServer as createEventail } from 'eventail';
import { createServer as createVite } from 'vite';
import { createApi } from './server/api.js';

const { EVENTAIL_URL, EVENTAIL_TOKEN, PORT = '3000', TOKEN_SECONDS = '900' } = process.env;

const token = EVENTAIL_TOKEN ?? randomBytes(24).toString('base64url');
const url = EVENTAIL_URL ?? (await createEventail({ port: 0, store: 'memory', token })).url;
const api = createApi({ url, token, tokenSeconds: Number(TOKEN_SECONDS) });

const server = createServer();
const vite = await createVite({
  root: fileURLToPath(new URL('web', import.meta.url)),
  define: { EVENTAIL_URL: JSON.stringify(url) },
  server: { middlewareMode: true, ws: { server } },
  logLevel: 'warn',
});
server.on('request', (request, response) =>
  request.url?.startsWith('/api/') ? api(request, response) : vite.middlewares(request, response),
);
await once(server.listen(Number(PORT), '127.0.0.1'), 'listening');

console.log(`The chat is at http://127.0.0.1:${(server.address() as AddressInfo).port}`);
if (!EVENTAIL_URL) console.log(`Eventail's viewer is at ${url}, with the token ${token}`);
