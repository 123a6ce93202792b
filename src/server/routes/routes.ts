import type { Feeds } from '../../live/feeds.js';
import type { Hub } from '../../live/hub.js';
import type { Store } from '../../store/store.js';
import { prefersPage } from '../graphql/http-answer.js';
import { GraphqlExchange } from '../graphql/http-route.js';
import type { Pipeline } from '../graphql/pipeline.js';
import type { Subscriptions } from '../graphql/subscriptions.js';
import type { EventStreams } from '../sse/event-streams.js';
import type { WebSockets } from '../websocket/websockets.js';
import { ingestRoutes } from './ingest-routes.js';
import { pageRoutes, sendPage } from './page-routes.js';
import type { Route, Routes } from './route.js';
import { statusRoutes } from './status-routes.js';

export interface ServerParts {
  store: Store;
  feeds: Feeds;
  hub: Hub;
  pipeline: Pipeline;
  webSockets: WebSockets;
  subscriptions: Subscriptions;
  streams: EventStreams;
}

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
