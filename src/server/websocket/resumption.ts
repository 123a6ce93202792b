import { hash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { pause } from '../../core/scheduler.js';
import { Bookmark, Bookmarks } from '../../live/bookmarks.js';
import { LeftBookmarks } from '../../live/left-bookmarks.js';
import { type CursorValue, isAfter } from '../../store/cursor-value.js';
import type { Store } from '../../store/store.js';
import { principalOf } from '../access/access.js';
import { groupKey } from '../graphql/group-key.js';
import type { Operation, Refusal } from '../graphql/operation.js';
import type { OpenSubscription, Subscriptions } from '../graphql/subscriptions.js';
import type { ClientSocket, OperationSink } from './client-socket.js';

/** A UUID of version 4 or 7. An id such as `1` could be anyone's. */
const RANDOM_ID = /^[\da-f]{8}-[\da-f]{4}-[47][\da-f]{3}-[\da-f]{4}-[\da-f]{12}$/i;

/** Each round confirms about this many subscriptions, in rotation, so that its cost does not grow with their number. */
const ROUND_MS = 1000;
const ROUND_SUBSCRIPTIONS = 250;
/** How long a shutdown waits for receipts, and then for the store. */
const CLOSING_MS = 2000;
/** So many bookmarks may be left behind, for each subscription that the server may have open. */
const LEFT_PER_SUBSCRIPTION = 2;

interface Remembered {
  readonly bookmark: Bookmark;
  /** Null until its start is saved, and once it has been stopped. */
  live: OpenSubscription | null;
  isCompleted: boolean;
}

export interface Request {
  id: string;
  operation: Operation;
  client: ClientSocket;
  sink: OperationSink;
  refuse(refusal: Refusal): void;
}

/**
 * Resumes the subscriptions of stock graphql-ws clients, which keep no cursor.
 *
 * Such a client subscribes again with the same random id and payload, so those name a bookmark. It also echoes a
 * ping's payload, and only after all that came before. So the server notes where each subscription is, asks for a
 * receipt, and saves those places when it comes. A bookmark may lag, which repeats events, but is never ahead.
 */
export class Resumption {
  readonly #bookmarks: Bookmarks;
  readonly #left: LeftBookmarks;
  /** The socket that has waited longest for its round comes first. */
  readonly #sockets = new Map<ClientSocket, Set<Remembered>>();
  readonly #timer = setInterval(() => void this.#round(), ROUND_MS).unref();
  #closing = false;

  constructor(
    store: Pick<Store, 'meta' | 'limits'>,
    private readonly subscriptions: Subscriptions,
  ) {
    this.#bookmarks = new Bookmarks(store.meta);
    const most = LEFT_PER_SUBSCRIPTION * store.limits.subscriptions;
    this.#left = new LeftBookmarks(most, (bookmark) => this.#bookmarks.remove(bookmark));
  }

  static canRemember(operationId: string): boolean {
    return RANDOM_ID.test(operationId);
  }

  /** Opens a subscription where it left off. Returns the function to call when it ends. */
  open({ id, operation, client, sink, refuse }: Request): (hasFailed: boolean) => void {
    // It is opened at once, so that "now" lies before the client's next message. It is sent nothing until that is saved.
    const release = sink.hold();
    let opened = this.subscriptions.open(operation, sink);
    // The cursor that it first asked for may have expired since, while its bookmark has moved on.
    if ('errors' in opened && opened.errors[0]?.extensions.code !== 'CURSOR_EXPIRED') {
      refuse(opened);
      return () => {};
    }
    const stop = () => 'close' in opened && opened.close();
    const key = `bookmark/${digest([id, groupKey(operation), operation.variables])}`;
    const principal = digest(principalOf(operation.bearer)?.grant ?? null);
    const bookmark = new Bookmark(key, 'errors' in opened ? null : opened.startPlace);
    const remembered: Remembered = { bookmark, live: null, isCompleted: false };
    const onSocket = this.#sockets.get(client) ?? new Set();
    this.#sockets.set(client, onSocket.add(remembered));
    this.#left.delete(principal, key);

    void this.#bookmarks.open(bookmark).then((resumes) => {
      if (!onSocket.has(remembered) || client.aborted || this.#closing) return;
      if (resumes) {
        stop();
        opened = this.subscriptions.open(operation, sink, bookmark.place as CursorValue);
      }
      if ('errors' in opened) return refuse(opened);
      remembered.live = opened;
      release();
    });

    return (hasFailed) => {
      if (!onSocket.delete(remembered)) return;
      if (onSocket.size === 0) this.#sockets.delete(client);
      stop();
      release();
      // The news of a failure may be lost with the connection, and the client would then come back.
      remembered.isCompleted = !hasFailed && !client.aborted;
      if (remembered.isCompleted) this.#bookmarks.remove(bookmark);
      else this.#left.add(principal, bookmark);
    };
  }

  /** Saves the present places of a socket's subscriptions, once its client has confirmed them. Resolves then, or at its close. */
  async confirm(client: ClientSocket): Promise<void> {
    const onSocket = this.#sockets.get(client);
    if (!onSocket || client.aborted) return;
    const places = [...onSocket].map((remembered) => ({ remembered, place: remembered.live?.place() }));
    if (!(await client.askForReceipt())) return;
    for (const { remembered, place } of places) {
      const { bookmark, isCompleted } = remembered;
      if (place && !isCompleted && (!bookmark.place || isAfter(place, bookmark.place)))
        this.#bookmarks.save(bookmark, place);
    }
  }

  /** Stops the subscriptions, and saves just where. Call it before their sockets are closed. */
  async close(): Promise<void> {
    this.#closing = true;
    clearInterval(this.#timer);
    const receipts: Promise<void>[] = [];
    for (const [client, onSocket] of this.#sockets) {
      receipts.push(this.confirm(client));
      for (const remembered of onSocket) {
        remembered.live?.close();
        remembered.live = null;
      }
    }
    await withinClosingTime(Promise.all(receipts));
    await withinClosingTime(this.#bookmarks.flush());
    this.#bookmarks.close();
  }

  async #round(): Promise<void> {
    void this.#bookmarks.flush();
    let left = ROUND_SUBSCRIPTIONS;
    for (const client of [...this.#sockets.keys()]) {
      const onSocket = this.#sockets.get(client);
      if (left <= 0 || this.#closing) return;
      if (!onSocket) continue;
      this.#sockets.delete(client);
      this.#sockets.set(client, onSocket);
      for (const { bookmark, live } of onSocket) if (live) this.#bookmarks.save(bookmark);
      // Whether the log has grown must not decide this, or a scoped token could tell from the pings. The keep-alive
      // counts as something sent, so the bookmark of a quiet subscriber moves on too.
      if (!client.needsReceipt) continue;
      left -= onSocket.size;
      void this.confirm(client);
      await pause();
    }
  }
}

function digest(value: unknown): string {
  return hash('sha256', JSON.stringify(value), 'base64url').slice(0, 22);
}

function withinClosingTime(work: Promise<unknown>): Promise<unknown> {
  return Promise.race([work, sleep(CLOSING_MS, undefined, { ref: false })]);
}
