// MCP's Streamable HTTP transport. There are no sessions: each request is judged by itself, and any server can answer it.
import { createMcpHandler } from '@modelcontextprotocol/server';
import { badInput } from '../../core/errors.js';
import { isObject } from '../../core/json.js';
import { paced } from '../../core/pacer.js';
import { Semaphore } from '../../core/semaphore.js';
import { parseJsonInSlices, parseText } from '../../core/sliced-json.js';
import { createMcpServer } from '../../mcp/server.js';
import { type Execute, WHOLE_RUNS_AT_ONCE } from '../../mcp/tool.js';
import { type Bearer, principalOf } from '../access/access.js';
import { Principal } from '../access/principal.js';
import { copyHeaders, PLAIN_JSON, sendResponse, toResponse } from '../graphql/http-answer.js';
import type { Pipeline } from '../graphql/pipeline.js';
import type { Result } from '../graphql/reply.js';
import { readBody, UNRESERVED_BYTES } from '../request-body.js';
import type { Exchange } from './route.js';

/** Runs the tools' queries as the caller's own, through the plugins, rights and limits of `/graphql`. */
function executorFor(exchange: Exchange, bearer: Bearer, pipeline: Pipeline): Execute {
  const { request, response, project, projects, store } = exchange;
  return async (params) => {
    // A long run takes many queries, which wait for a scoped token's rate and do not fail on it.
    await principalOf(bearer)?.rest();
    const caller = {
      reservation: store.budget.reservation(),
      projects: projects.namesFor(bearer, project, request),
      get aborted() {
        return response.destroyed;
      },
    };
    try {
      // As a GET, it cannot be a mutation, whatever document a plugin puts in its place.
      const answer = await pipeline.fetch(
        { request, method: 'GET', params, project, bearer, caller },
        (reply) =>
          toResponse(pipeline.Response, PLAIN_JSON, (reply as Result).json, {
            status: 200,
            headers: undefined,
          }),
      );
      if (!answer.ok)
        return { errors: [{ message: `A plugin refused the query with status ${answer.status}.` }] };
      return (await paced(parseText(new Uint8Array(await answer.arrayBuffer()), null))) as object;
    } finally {
      caller.reservation.release();
    }
  };
}

/** Each project has its own turns, and so has each scoped token, so that none waits for another's calls. */
const semaphores = new WeakMap<object, Semaphore>();

function semaphoreOf(owner: object): Semaphore {
  const semaphore = semaphores.get(owner) ?? new Semaphore(WHOLE_RUNS_AT_ONCE);
  semaphores.set(owner, semaphore);
  return semaphore;
}

export async function postMcp(exchange: Exchange, bearer: Bearer, pipeline: Pipeline): Promise<void> {
  const { request, response, store } = exchange;
  if (bearer instanceof Principal) {
    bearer.begin();
    // A call may wait for minutes, so it counts as a subscription does, and ends when its token expires.
    bearer.checkRoom('subscriptions');
    if (!response.destroyed)
      response.once(
        'close',
        bearer.hold('subscriptions', () => response.destroy()),
      );
  } else bearer.require('READ');

  const limits = { ...store.limits, requestBytes: Math.min(store.limits.requestBytes, UNRESERVED_BYTES) };
  const parsedBody = await parseJsonInSlices(await readBody(request, limits), limits);
  if (!isObject(parsedBody)) throw badInput('The body must be one JSON-RPC message.');

  const left = new AbortController();
  if (response.destroyed) return;
  response.once('close', () => left.abort());
  const headers = request.headers as Record<string, string>;
  const asked = new Request('http://eventail/mcp', { method: 'POST', headers, signal: left.signal });
  const source = {
    execute: executorFor(exchange, bearer, pipeline),
    wholeRuns: semaphoreOf(principalOf(bearer) ?? exchange.project),
    closing: exchange.projects.closing,
  };
  // The list of tools never changes, so there is nothing to listen for.
  const handler = createMcpHandler(() => createMcpServer(source), { maxSubscriptions: 0 });
  const answer = await handler.fetch(asked, { parsedBody });
  copyHeaders(answer, response);
  response.setHeader('cache-control', 'no-store, no-transform');
  await sendResponse(response, answer);
}
