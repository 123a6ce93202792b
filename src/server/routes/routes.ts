import type { Registry } from 'prom-client';
import { prefersPage } from '../graphql/http-answer.js';
import { GraphqlExchange } from '../graphql/http-route.js';
import type { Pipeline } from '../graphql/pipeline.js';
import { ingestRoutes } from './ingest-routes.js';
import { LEASE_ROUTES } from './lease-routes.js';
import { pageRoutes, sendPage } from './page-routes.js';
import type { Route, Routes } from './route.js';
import { statusRoutes } from './status-routes.js';

/** Every path of a project. Pages hold no events, so they need no token: they ask for one. */
export function createRoutes(pipeline: Pipeline, serverMetrics: Registry): Routes {
  const graphql: Route = async (exchange) => {
    const { request } = exchange;
    if (request.method === 'GET' && prefersPage(request.headers.accept))
      return sendPage(exchange, 'graphiql');
    return new GraphqlExchange(exchange, pipeline).serve();
  };
  const mcp: Route = async (exchange) => {
    const bearer = await exchange.identify();
    // The SDK is large, so it is loaded when a caller first needs it.
    const { postMcp } = await import('./post-mcp.js');
    return postMcp(exchange, bearer, pipeline);
  };
  return {
    '/graphql': { GET: graphql, POST: graphql },
    '/mcp': { POST: mcp },
    ...ingestRoutes(),
    ...LEASE_ROUTES,
    ...statusRoutes(serverMetrics),
    ...pageRoutes(),
  };
}
