import { retryDelay } from '../backoff.js';
import type { Client } from '../client.js';
import { type ClientError, isLostPlace, isolate } from '../errors.js';
import { ErasuresDocument } from '../generated/graphql.js';
import type { ConnectionState } from '../subscriptions.js';
import { Session } from './session.js';
import { share } from './share.js';

export interface LiveState {
  /** `absent` while the server has no such run or thread. `error` keeps what was shown, and follows no more. */
  readonly status: 'loading' | 'ready' | 'absent' | 'error';
  readonly connection: ConnectionState;
  /** Why the status is `error`, or the connection is `reconnecting`. */
  readonly error: ClientError | null;
}

/** The three arguments of React's `useSyncExternalStore`. No function here needs `this`. */
export interface LiveStore<State> {
  /** The first listener starts the store, and it stops when the last has left. Returns a function to leave. */
  subscribe(listener: () => void): () => void;
  /** The same object until something changes, and then a new one that shares all unchanged parts. */
  getSnapshot(): State;
  /** Always `loading`. */
  getServerSnapshot(): State;
  /** Starts again after an `error`. */
  retry(): void;
}

/** What one session has learnt. */
export interface Model<Content> {
  /** Does what has come due, such as following a new turn. Returns nothing until it has loaded. */
  update(): (Content & { status: 'ready' | 'absent' }) | undefined;
  holds(runId: string): boolean;
  /** Whether an answer is on its way with runs that it does not know of yet. */
  readonly awaitsRuns?: boolean;
}

const FRAME_MS = 16;
const LONGEST_PAUSE_MS = 500;

/**
 * Keeps a model's snapshots. An erasure, a merge of spans or a replaced store can go unheard during a break, so a
 * model is never mended: after each break or erasure a new one loads, while the last snapshot stays up.
 */
export function createStore<Content extends object>(
  client: Client,
  empty: Content,
  load: (session: Session, shown: Content) => Model<Content>,
): LiveStore<Content & LiveState> {
  const initial: Content & LiveState = { ...empty, status: 'loading', connection: 'connecting', error: null };
  const listeners = new Set<{ listener(): void }>();
  let snapshot = initial;
  let current: { session: Session; model: Model<Content> } | undefined;
  /** Runs that were erased while the model was loading, and that its answers may hold all the same. */
  let erased: string[] = [];
  let unsubscribe: (() => void) | undefined;
  let timer: ReturnType<typeof setTimeout> | undefined;
  let nextUpdateAt = 0;
  let failures = 0;

  function publish(change: Partial<LiveState> | Content): void {
    const next = share(snapshot, { ...snapshot, ...change });
    if (next === snapshot) return;
    snapshot = next;
    for (const { listener } of [...listeners]) isolate(listener);
  }

  /** The longer an update and its drawing take, the fewer are made, so a flood of changes leaves time to scroll. */
  function update(): void {
    timer = undefined;
    const began = performance.now();
    const content = current?.model.update();
    if (erased.some((id) => current?.model.holds(id))) {
      begin();
      return;
    }
    if (!content) return;
    if (!current?.model.awaitsRuns) erased = [];
    publish({ ...content, connection: 'connected', error: null });
    const ended = performance.now();
    nextUpdateAt = ended + Math.min(Math.max(FRAME_MS, 4 * (ended - began)), LONGEST_PAUSE_MS);
  }

  function changed(): void {
    timer ??= setTimeout(update, Math.max(nextUpdateAt - performance.now(), 0));
  }

  function end(): void {
    current?.session.end();
    clearTimeout(timer);
    current = timer = undefined;
    erased = [];
  }

  function begin(): void {
    end();
    const session = new Session(client, changed, fail);
    current = { session, model: load(session, snapshot) };
  }

  function fail(error: ClientError): void {
    if (isLostPlace(error)) {
      end();
      timer = setTimeout(begin, retryDelay(failures++));
    } else stop({ status: 'error', error });
  }

  /** The next `connected` loads a new model, which has none of the runs whose erasure was missed. */
  function failErasures(error: ClientError): void {
    if (isLostPlace(error)) {
      end();
      unsubscribe = undefined;
      start();
    } else stop({ status: 'error', error });
  }

  function stop(change: Partial<LiveState> = {}): void {
    end();
    unsubscribe?.();
    unsubscribe = undefined;
    publish({ connection: 'closed', ...change });
  }

  /** Loading waits until the server reports erasures, or one could fall between the two. */
  function start(): void {
    if (unsubscribe || listeners.size === 0) return;
    unsubscribe = client.subscribe(
      ErasuresDocument,
      {},
      {
        connected: begin,
        disconnected(cause) {
          end();
          if (cause) publish({ connection: 'reconnecting', error: cause });
        },
        next({ runErased }) {
          erased.push(runErased);
          if (current) changed();
        },
        error: failErasures,
        complete: () => stop(),
      },
    );
    publish({
      connection: 'connecting',
      error: null,
      ...(snapshot.status === 'error' && { status: 'loading' }),
    });
  }

  return {
    subscribe(listener) {
      const entry = { listener };
      listeners.add(entry);
      start();
      return () => {
        listeners.delete(entry);
        // React's StrictMode unsubscribes and subscribes again at once, which must not restart the store.
        setTimeout(() => listeners.size === 0 && stop());
      };
    },
    getSnapshot: () => snapshot,
    getServerSnapshot: () => initial,
    retry: start,
  };
}
