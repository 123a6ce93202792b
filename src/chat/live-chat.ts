import type { Client } from '../client/client.js';
import { type ClientError, isolate } from '../client/errors.js';
import type { ConnectionState } from '../client/subscriptions.js';
import { AI_SDK } from '../client/turns/ai-sdk-turn.js';
import type { ChatLog, ChatTurn } from '../client/turns/chat-log.js';
import { followChat } from '../client/turns/follow-chat.js';
import { requireId } from '../client/views/arguments.js';
import { share } from '../client/views/share.js';
import { type Transcript, transcriptOf } from './messages.js';

const FRAME_MS = 16;

/** A chat at one place in the log. */
export interface StoredChat extends Transcript {
  readonly runs: ReadonlyMap<string, ChatTurn>;
  readonly lastTurn: ChatTurn | undefined;
  readonly lastTurnId: string | null;
}

/** A thread's stored chat, which is kept current while anyone listens. */
export class LiveChat {
  /** Undefined until it has loaded. */
  stored: StoredChat | undefined;
  connection: ConnectionState = 'connecting';
  /** Why it follows no more. */
  error: ClientError | undefined;
  readonly #listeners = new Set<() => void>();
  #unfollow: (() => void) | undefined;
  /** The log, if it has changed since it was last read. */
  #changed: ChatLog | undefined;
  #reading = false;

  constructor(
    private readonly client: Client,
    readonly threadId: string,
  ) {
    requireId(threadId, 'thread');
  }

  subscribe(listener: () => void): () => void {
    this.#listeners.add(listener);
    this.start();
    return () => {
      this.#listeners.delete(listener);
      // React's StrictMode unsubscribes and subscribes again at once, which must not load it again.
      setTimeout(() => this.#listeners.size === 0 && this.#stop());
    };
  }

  /** Resolves to the first value that `find` gives, now or after a change. */
  until<Value>(find: (stored: StoredChat) => Value | undefined, signal?: AbortSignal): Promise<Value> {
    return new Promise((resolve, reject) => {
      const look = () => {
        const value = this.stored && find(this.stored);
        if (value === undefined && !this.error && !signal?.aborted) return;
        unsubscribe();
        signal?.removeEventListener('abort', look);
        if (value !== undefined) resolve(value);
        else reject(this.error ?? signal?.reason);
      };
      const unsubscribe = this.subscribe(look);
      signal?.addEventListener('abort', look);
      look();
    });
  }

  /** Begins to follow, also after an error. */
  start(): void {
    if (this.#unfollow || this.#listeners.size === 0) return;
    this.error = undefined;
    this.connection = 'connecting';
    this.#unfollow = followChat(
      this.client,
      this.threadId,
      { protocol: AI_SDK },
      {
        changed: (log) => {
          this.#changed = log;
          if (!this.#reading) void this.#readChanges();
        },
        connection: (state) => {
          this.connection = state;
          this.#notify();
        },
        failed: (error) => {
          this.error = error;
          this.#stop();
          this.#notify();
        },
      },
    );
  }

  #stop(): void {
    this.#unfollow?.();
    this.#unfollow = this.#changed = undefined;
    this.connection = 'closed';
  }

  async #readChanges(): Promise<void> {
    this.#reading = true;
    for (let log = this.#changed; log; log = this.#changed) {
      this.#changed = undefined;
      const { turns: all, runs, lastTurnId } = log;
      const { messages, turns } = await transcriptOf(all);
      const shared = share(this.stored?.messages, messages);
      this.stored = { messages: shared, turns, runs, lastTurn: all.at(-1), lastTurnId };
      this.#notify();
      await new Promise((resolve) => setTimeout(resolve, FRAME_MS));
    }
    this.#reading = false;
  }

  #notify(): void {
    for (const listener of [...this.#listeners]) isolate(listener);
  }
}
