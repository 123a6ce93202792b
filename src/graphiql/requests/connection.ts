import { type Client, type ClientError, type ConnectionState, createClient } from '../../client/index.js';
import { readToken } from '../../pages/token.js';
import { Watched } from '../watched.js';

/** The address that served this page, with any prefix of a proxy's. */
export const ENDPOINT = new URL('graphql', location.href).href;

/** A client with one set of headers, and the state of its websocket. */
export class Connection extends Watched {
  readonly client: Client;
  state: ConnectionState = 'closed';
  cause: ClientError | undefined;

  constructor(token: string | undefined, headers: Record<string, string>) {
    super();
    this.client = createClient({
      url: ENDPOINT,
      token,
      headers,
      // Someone is watching, so a frozen server should show within seconds.
      heartbeatMs: 2000,
      onStateChange: (state, cause) => {
        this.state = state;
        this.cause = cause;
        this.changed();
      },
    });
  }
}

const connections = new Map<string, Connection>();

/** Tabs with the same headers share a client, so a subscription sees whatever another tab publishes after it. */
export function connectionFor(headers: Record<string, string>): Connection {
  const token = readToken();
  const key = JSON.stringify([token, headers]);
  const connection = connections.get(key) ?? new Connection(token, headers);
  connections.set(key, connection);
  return connection;
}
