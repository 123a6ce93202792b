import { useEffect, useRef, useState } from 'preact/hooks';
import type { ThreadState } from '../../client/index.js';

/** A thread draws all the turns that it has loaded, so it does not load more than these by itself. */
const MOST_TURNS = 200;

/** The turn that the user is led to. Older turns are loaded until it is there, and then it is scrolled into view. */
export function useTarget({ turns, hasOlder }: ThreadState, loadOlder: () => void) {
  // An object, so that going to the same turn again scrolls again.
  const [target, setTarget] = useState<{ id: string }>();
  const reached = useRef(target);
  const isMissing = target !== undefined && !turns.some(({ id }) => id === target.id);
  const isTooFar = isMissing && turns.length >= MOST_TURNS;
  useEffect(() => {
    if (!target || reached.current === target || isTooFar) return;
    if (isMissing) {
      if (hasOlder) loadOlder();
      return;
    }
    reached.current = target;
    const turn = document.querySelector(`[data-turn="${CSS.escape(target.id)}"]`);
    (turn?.querySelector('mark') ?? turn?.querySelector('footer'))?.scrollIntoView({ block: 'center' });
  }, [target, turns]);
  return {
    id: target?.id,
    isTooFar,
    goTo: (id: string | undefined) => setTarget(id === undefined ? undefined : { id }),
  };
}
