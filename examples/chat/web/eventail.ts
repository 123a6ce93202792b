import { createClient, watchThread } from 'eventail/client';
import { useMemo, useSyncExternalStore } from 'react';
import { backend } from './backend.js';

/** Filled in by Vite; see start.ts. */
declare const EVENTAIL_URL: string;

/** It asks the backend for a token when it first needs one, and again before each expires. */
export const eventail = createClient({ url: EVENTAIL_URL, token: backend.token });

export function useThread(threadId: string) {
  const store = useMemo(() => watchThread(eventail, threadId), [threadId]);
  const state = useSyncExternalStore(store.subscribe, store.getSnapshot, store.getServerSnapshot);
  return { ...state, loadOlder: store.loadOlder, retry: store.retry };
}
