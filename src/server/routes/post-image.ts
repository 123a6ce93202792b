import type { IncomingMessage } from 'node:http';
import { badInput, quote } from '../../core/errors.js';
import { isObject } from '../../core/json.js';
import { parseJsonInSlices } from '../../core/sliced-json.js';
import { storeRequest } from '../../ingest/otlp/store-request.js';
import { imageAsLog, readImagePath } from '../../ingest/otlp/uploaded-image.js';
import { sendError, sendJson } from '../http.js';
import { readBody } from '../request-body.js';
import type { Route } from './route.js';
import { destinationOf } from './store-destination.js';

const LOOPBACK = /^(?:localhost|127\.0\.0\.1|\[::1\])(?::\d+)?$/;

/**
 * The address by which the client reached this server. The client will send its token there, so behind a proxy
 * that does not name its scheme, the guess is HTTPS.
 */
function originOf({ headers, socket }: IncomingMessage): string {
  const host = headers.host ?? '';
  const forwarded = /^https?\b/.exec(String(headers['x-forwarded-proto']))?.[0];
  const isDirect = LOOPBACK.test(host) || host.endsWith(`:${socket.localPort}`);
  return `${forwarded ?? (isDirect ? 'http' : 'https')}://${host}`;
}

/**
 * OpenLLMetry uploads each image of a prompt, and records none of the call's messages if it cannot. It first posts
 * the image's name to `/v2/traces/TRACE/spans/SPAN/images`, and then its data to the `url` of the answer.
 */
export const postImage: Route = async ({ request, response, url, basePath, store, authorize }) => {
  const place = readImagePath(url.pathname);
  if (!place) return sendError(response, badInput(`There is nothing at ${quote(url.pathname)}.`), 404);
  const author = await authorize('PUBLISH');
  const body = await parseJsonInSlices(await readBody(request, store.limits), store.limits);
  const field = place.name === undefined ? 'image_name' : 'image_data';
  const value = isObject(body) ? body[field] : undefined;
  if (typeof value !== 'string' || !value) throw badInput(`The body needs "${field}" as a string.`);
  if (place.name === undefined) {
    const name = value.slice(-200).replace(/[^\w.+-]/g, '_');
    return sendJson(response, 200, { url: `${originOf(request)}${basePath}${url.pathname}/${name}` });
  }
  const { errors, otherLogs } = await storeRequest(
    [imageAsLog({ ...place, name: place.name }, value)],
    destinationOf(store, author),
    {},
  );
  if (errors[0]) throw badInput(errors[0].reason);
  if (otherLogs > 0) throw badInput('The path names no span.');
  sendJson(response, 200, {});
};
