import { useLayoutEffect, useMemo, useReducer } from 'preact/hooks';
import type { Client, LiveState, LiveStore } from '../../client/index.js';
import { session } from './session.js';

/** Makes one of the client's live stores, anew whenever `inputs` change, and redraws the component when it changes. */
export function useStore<State extends LiveState>(
  make: (client: Client) => LiveStore<State>,
  inputs: unknown[],
): State {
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
  return store.getSnapshot();
}
