import { useLayoutEffect, useMemo, useReducer } from 'preact/hooks';
import type { Client, LiveState, LiveStore } from '../../client/index.js';
import { session } from './session.js';

/** Makes one of the client's live stores, anew whenever `inputs` change, and redraws the component when it changes. */
export function useStore<Store extends LiveStore<LiveState>>(
  make: (client: Client) => Store,
  inputs: unknown[],
) {
  const [, draw] = useReducer<number, void>((count) => count + 1, 0);
  const store = useMemo(() => make(session.client), inputs);
  useLayoutEffect(
    () =>
      store.subscribe(() => {
        if (store.getSnapshot().error?.code === 'UNAUTHENTICATED') session.lock();
        else draw();
      }),
    [store],
  );
  return [store.getSnapshot() as ReturnType<Store['getSnapshot']>, store] as const;
}
