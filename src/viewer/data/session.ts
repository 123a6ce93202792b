import { isLostPlace } from '../../client/errors.js';
import { type Client, type ConnectionState, createClient } from '../../client/index.js';
import { readToken, saveToken } from '../../pages/token.js';
import { ErasuresDocument, HeadDocument } from '../generated/graphql.js';

/** A server that is frozen shows as an outage after four of these. */
const HEARTBEAT_MS = 2000;

export const SERVER_URL = new URL('.', location.href).href;

/** The page's one client, and what concerns every view: the connection, the token, erasures and a replaced store. */
class Session {
  /** Whether the server wants a token, and whether it has refused one. */
  locked = false;
  refused = false;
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

  get connection(): ConnectionState {
    return this.#waiting.size > 0 ? 'reconnecting' : this.#socket;
  }

  setWaiting(request: object, waiting: boolean): void {
    const before = this.connection;
    this.#waiting[waiting ? 'add' : 'delete'](request);
    if (this.connection !== before) this.onChange();
  }

  /** Rejects unless the server has accepted the token. */
  async signIn(token: string): Promise<void> {
    await createClient({ url: SERVER_URL, token, timeoutMs: 5 * HEARTBEAT_MS }).query(HeadDocument);
    saveToken(token);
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
          this.#socket = state;
          this.onChange();
        }),
    });
    this.#followErasures(client, false);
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
          else if (error.code === 'UNAUTHENTICATED') this.lock();
        },
      },
    );
  }
}

export const session = new Session();
