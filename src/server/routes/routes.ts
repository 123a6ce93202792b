import { prefersPage } from '../graphql/http-answer.js';
import { GraphqlExchange } from '../graphql/http-route.js';
import { ingestRoutes } from './ingest-routes.js';
import { pageRoutes, sendPage } from './page-routes.js';
import type { Route, Routes } from './route.js';
import type { ServerParts } from './server-parts.js';
import { statusRoutes } from './status-routes.js';

/** Every path of the server. Pages hold no events, so they need no token: they ask for one. */
export function createRoutes(parts: ServerParts): Routes {
  const graphql: Route = async (exchange) => {
    const { request, identify } = exchange;
    if (request.method === 'GET' && prefersPage(request.headers.accept))
      return sendPage(exchange, 'graphiql');
    return new GraphqlExchange(exchange, parts.pipeline, parts.streams).serve(await identify());
  };
  return {
    '/graphql': { GET: graphql, POST: graphql },
    ...ingestRoutes(),
    ...statusRoutes(parts),
    ...pageRoutes(),
  };
}
