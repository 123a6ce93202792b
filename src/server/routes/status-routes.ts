import { setTimeout as sleep } from 'node:timers/promises';
import type { Store } from '../../store/store.js';
import { sendJson } from '../http.js';
import { createMetrics } from './metrics.js';
import type { Routes } from './route.js';
import type { ServerParts } from './server-parts.js';

/** A store that takes longer than this to answer counts as down. */
const PATIENCE_MS = 2000;

/** Anyone may ask, so all who ask at once share one look at the store. */
function readiness(store: Store): () => Promise<boolean> {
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

export function statusRoutes(parts: ServerParts): Routes {
  const isReady = readiness(parts.store);
  const metrics = createMetrics(parts);
  return {
    '/healthz': {
      async GET({ response }) {
        const ready = await isReady();
        response.setHeader('cache-control', 'no-store');
        sendJson(response, ready ? 200 : 503, { status: ready ? 'ok' : 'unavailable' });
      },
    },
    '/metrics': {
      async GET({ response, authorize }) {
        await authorize('READ');
        const text = await metrics.metrics();
        response.setHeader('content-type', metrics.contentType).end(text);
      },
    },
  };
}
