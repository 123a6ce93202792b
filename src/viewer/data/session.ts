import { type ConnectionState, createClient } from '../../client/index.js';
import { readToken, saveToken } from '../../pages/token.js';

/** The page's one client, and what concerns every view: the connection, the token and a replaced store. */
class Session {
  connection: ConnectionState = 'connecting';
  /** Whether the server wants a token, and whether it has refused one. */
  locked = false;
  refused = false;
  /** Goes up when nothing that is on screen can be trusted any more. */
  epoch = 0;
  client = this.#connect();
  onChange = () => {};

  get hasToken(): boolean {
    return Boolean(readToken());
  }

  signIn(token: string): void {
    saveToken(token);
    const old = this.client;
    this.client = this.#connect();
    this.connection = 'connecting';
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

  #connect() {
    const client = createClient({
      url: new URL('.', location.href).href,
      token: readToken(),
      onStateChange: (state) =>
        queueMicrotask(() => {
          if (client !== this.client) return;
          this.connection = state;
          this.onChange();
        }),
    });
    return client;
  }
}

export const session = new Session();
