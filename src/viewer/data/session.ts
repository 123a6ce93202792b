import { ClientError, isLostPlace } from '../../client/errors.js';
import { type Client, type ConnectionState, createClient } from '../../client/index.js';
import { PROJECT_URL, urlOfProject } from '../../pages/project.js';
import { readToken, saveToken } from '../../pages/token.js';
import {
  CallerAccessDocument,
  type CallerAccessQuery,
  ErasuresDocument,
  type Permission,
} from '../generated/graphql.js';

/** A server that is frozen shows as an outage after four of these. */
const HEARTBEAT_MS = 2000;

export const SERVER_URL = PROJECT_URL;

/** Where a token belongs. A key names its project, as in `evk_staging_…`; any other token is tried here. */
function homeOf(token: string): string {
  const project = /^evk_([a-z0-9-]+)_/.exec(token)?.[1];
  return project ? urlOfProject(project) : SERVER_URL;
}

/** The page's one client, and what concerns every view: the connection, the token, erasures and a replaced store. */
class Session {
  /** Whether the server wants a token, and whether it has refused one. */
  locked = false;
  refused = false;
  /** What the caller may do. It is asked at each connection, since a sign-in's rights may have changed. */
  access: CallerAccessQuery['access'] | undefined;
  /** Goes up when nothing that is on screen can be trusted any more. */
  epoch = 0;
  /** Told of each erased run. Null stands for any whose ids may have been missed. */
  readonly onErased = new Set<(runId: string | null) => void>();
  onChange = () => {};
  #socket: ConnectionState = 'connecting';
  /** The requests that are waiting out an outage, which the websocket may not have noticed. */
  readonly #waiting = new Set<object>();
  client = this.#connect();

  get hasToken(): boolean {
    return Boolean(readToken());
  }

  /**
   * Whether to show a button that needs a permission. It is false until the server has said. A user of the read token
   * sees them all, since a `WriteDialog` lets that user give the server's token.
   */
  offers(permission: Permission): boolean {
    const { access } = this;
    return access !== undefined && (access.can.includes(permission) || access.kind === 'READ_TOKEN');
  }

  get connection(): ConnectionState {
    return this.#waiting.size > 0 ? 'reconnecting' : this.#socket;
  }

  setWaiting(request: object, waiting: boolean): void {
    const before = this.connection;
    this.#waiting[waiting ? 'add' : 'delete'](request);
    if (this.connection !== before) this.onChange();
  }

  /** Rejects unless the server has accepted the token, and it may read. A key leads to its own project's viewer. */
  async signIn(token: string): Promise<void> {
    const url = homeOf(token);
    const client = createClient({ url, token, timeoutMs: 5 * HEARTBEAT_MS });
    const { access } = await client.query(CallerAccessDocument);
    if (!access.can.includes('READ'))
      throw new ClientError('FORBIDDEN', `The key "${access.keyName}" lacks the permission READ.`);
    saveToken(token);
    if (url !== SERVER_URL) return location.assign(url + location.hash);
    this.access = access;
    const old = this.client;
    this.client = this.#connect();
    this.#socket = 'connecting';
    this.locked = false;
    this.startOver();
    void old.close();
  }

  lock(): void {
    if (this.locked) return;
    this.locked = true;
    this.refused = this.hasToken;
    saveToken('');
    this.onChange();
  }

  startOver(): void {
    this.epoch++;
    this.onChange();
  }

  async #askAccess(client: Client): Promise<void> {
    // After an outage, the next connection asks again.
    const answer = await client.query(CallerAccessDocument).catch(() => undefined);
    if (!answer || client !== this.client) return;
    this.access = answer.access;
    this.onChange();
  }

  #tell(runId: string | null): void {
    for (const listener of [...this.onErased]) listener(runId);
  }

  #connect(): Client {
    const client = createClient({
      url: SERVER_URL,
      token: readToken(),
      heartbeatMs: HEARTBEAT_MS,
      onStateChange: (state) =>
        queueMicrotask(() => {
          if (client !== this.client) return;
          if (state === 'connected' && this.#socket === 'reconnecting') this.#tell(null);
          if (state === 'connected') void this.#askAccess(client);
          this.#socket = state;
          this.onChange();
        }),
    });
    this.#followErasures(client, false);
    // Where a proxy passes no websockets, this is the only time.
    void this.#askAccess(client);
    return client;
  }

  /**
   * This also keeps the websocket open between views.
   * @param hasMissed Whether runs have been erased untold. The views then reload, once no more can be missed.
   */
  #followErasures(client: Client, hasMissed: boolean): void {
    client.subscribe(
      ErasuresDocument,
      {},
      {
        connected: () => {
          if (hasMissed) this.#tell(null);
          hasMissed = false;
        },
        next: ({ runErased }) => this.#tell(runErased),
        error: (error) => {
          if (isLostPlace(error)) this.#followErasures(client, true);
          else if (error.code === 'UNAUTHENTICATED' || error.code === 'FORBIDDEN') this.lock();
        },
      },
    );
  }
}

export const session = new Session();
