import type { Feeds } from '../../live/feeds.js';
import type { Hub } from '../../live/hub.js';
import type { Store } from '../../store/store.js';
import type { Pipeline } from '../graphql/pipeline.js';
import type { Subscriptions } from '../graphql/subscriptions.js';
import type { EventStreams } from '../sse/event-streams.js';
import type { WebSockets } from '../websocket/websockets.js';

/** What the routes work with. */
export interface ServerParts {
  store: Store;
  feeds: Feeds;
  hub: Hub;
  pipeline: Pipeline;
  webSockets: WebSockets;
  subscriptions: Subscriptions;
  streams: EventStreams;
}
