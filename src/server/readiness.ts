import { setTimeout as sleep } from 'node:timers/promises';
import type { Store } from '../store/store.js';

/** A store that takes longer than this to answer counts as down. */
const PATIENCE_MS = 2000;

/** Anyone may ask, so all who ask at once share one look at the store. */
export function readiness(store: Store): () => Promise<boolean> {
  let answer: Promise<boolean> | undefined;
  const look = async () => {
    try {
      await store.writer.check();
      return true;
    } catch {
      return false;
    }
  };
  return () => {
    answer ??= Promise.race([
      look().finally(() => {
        answer = undefined;
      }),
      sleep(PATIENCE_MS, false, { ref: false }),
    ]);
    return answer;
  };
}
