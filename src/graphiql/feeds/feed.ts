import type { DocumentNode } from 'graphql';
import type { ClientError, OperationRequest } from '../../client/index.js';
import type { Connection } from '../requests/connection.js';
import { Watched } from '../watched.js';

const MAX_ENTRIES = 10_000;
const MAX_CHARACTERS = 32 * 2 ** 20;
/** Results may come by the thousand each second, and the list is drawn at most this often. */
const DRAW_MS = 50;

export type FeedState = 'Connecting' | 'Live' | 'Reconnecting' | 'Stopped' | 'Failed';

/** A result, or a note about the connection. */
export interface Entry {
  /** Counts all entries, from 0. */
  index: number;
  /** Counts results, from 1. A note has none. */
  number: number | undefined;
  time: Date;
  /** A result's root field as JSON, or the note. */
  text: string;
}

/** One running subscription, and what it has delivered. */
export class Feed extends Watched {
  static #made = 0;
  readonly id = Feed.#made++;
  state: FeedState = 'Connecting';
  /** Why it is reconnecting, or has failed. */
  problem: ClientError | undefined;
  /** The latest entries, oldest first. */
  readonly entries: Entry[] = [];
  /** How many results have arrived, and how many of the oldest are no longer kept. */
  received = 0;
  dropped = 0;
  /** The name of the root field in each result. */
  rootKey = '';
  #characters = 0;
  #nextIndex = 0;
  #drawing: ReturnType<typeof setTimeout> | undefined;
  readonly #release: () => void;

  constructor(
    connection: Connection,
    request: OperationRequest,
    readonly document: DocumentNode,
    onError: (error: ClientError) => void,
  ) {
    super();
    const unsubscribe = connection.client.subscribeOperation(request, {
      next: ({ data }) => {
        this.rootKey = Object.keys(data)[0] ?? '';
        this.#add(JSON.stringify(data[this.rootKey]), ++this.received);
      },
      error: (error) => {
        this.#end('Failed', error);
        onError(error);
      },
    });
    // It is live once its start is fixed. The websocket may have been open before that, for another tab.
    let started = false;
    const follow = () => {
      if (!this.isRunning) return;
      if (connection.state === 'reconnecting') this.#enter('Reconnecting', connection.cause);
      else if (connection.state === 'connected' && started) this.#enter('Live');
    };
    const unwatch = connection.watch(follow);
    this.#release = () => {
      unwatch();
      unsubscribe();
    };
    follow();
    unsubscribe.ready.then(
      () => {
        started = true;
        follow();
      },
      () => {}, // the observer has been told
    );
  }

  get isRunning(): boolean {
    return this.state !== 'Stopped' && this.state !== 'Failed';
  }

  stop(): void {
    if (this.isRunning) this.#end('Stopped');
  }

  #end(state: FeedState, problem?: ClientError): void {
    this.#release();
    this.#enter(state, problem);
  }

  #enter(state: FeedState, problem?: ClientError): void {
    if (state === this.state) return;
    if (state === 'Reconnecting') this.#add('The server cannot be reached.');
    if (state === 'Live' && this.state === 'Reconnecting') this.#add('The server is back.');
    this.state = state;
    this.problem = problem;
    this.changed();
  }

  #add(text: string, number?: number): void {
    const { entries } = this;
    entries.push({ index: this.#nextIndex++, number, time: new Date(), text });
    this.#characters += text.length;
    while (entries.length > MAX_ENTRIES || (this.#characters > MAX_CHARACTERS && entries.length > 1)) {
      const oldest = entries.shift() as Entry;
      this.#characters -= oldest.text.length;
      this.dropped = oldest.number ?? this.dropped;
    }
    this.#drawing ??= setTimeout(() => {
      this.#drawing = undefined;
      this.changed();
    }, DRAW_MS);
  }
}
