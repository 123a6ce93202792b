import type { ServerResponse } from 'node:http';
import type { Feeds } from '../../live/feeds.js';
import type { Hub } from '../../live/hub.js';
import type { Store } from '../../store/store.js';
import type { Operations } from '../graphql/operations.js';
import { createHttpHandler } from '../graphql/yoga.js';
import type { WebSockets } from '../websocket/websockets.js';
import { sendGraphiQL } from './graphiql.js';
import { ingestRoutes } from './ingest-routes.js';
import type { Route, Routes } from './route.js';
import { statusRoutes } from './status-routes.js';
import { viewerRoutes } from './viewer-routes.js';

export interface ServerParts {
  store: Store;
  feeds: Feeds;
  hub: Hub;
  operations: Operations;
  webSockets: WebSockets;
  /** The responses that carry a subscription. */
  streams: Set<ServerResponse>;
}

/** Every path of the server. Pages hold no events, so they need no token: they ask for one. */
export function createRoutes(parts: ServerParts): Routes {
  const yoga = createHttpHandler(parts.operations, parts.store.limits, parts.streams);
  const graphql: Route = ({ request, response, authorize }) => {
    if (request.method === 'GET' && request.headers.accept?.includes('text/html'))
      return sendGraphiQL(response);
    return yoga.handle(request, response, { role: authorize('read') } as never);
  };
  return {
    '/graphql': { GET: graphql, POST: graphql },
    ...ingestRoutes(),
    ...statusRoutes(parts),
    ...viewerRoutes(),
  };
}
