import { type ControlState, isLeftStopping, type Reader, type Status } from '../event-system/index.js';
import type { Store } from '../store/store.js';
import { type Caller, RUN_CANCELLED, record, recordWords } from './control-events.js';

export interface CancelOptions {
  reason?: string | null | undefined;
  by?: Caller;
  /** Only the delegates that it sees are stopped too. Default: the whole store's. */
  reader?: Reader;
}

/** An abandoned run has no end either, and its agent may yet come back. */
const UNFINISHED: readonly Status[] = ['RUNNING', 'PAUSED', 'ABANDONED'];

function isUnfinished(run: ControlState | null): run is ControlState {
  return run !== null && UNFINISHED.includes(run.status);
}

async function stop(store: Store, run: ControlState, { reason, by }: CancelOptions): Promise<void> {
  if (!run.cancelRequested) {
    const request = { type: 'cancel_request', by } as const;
    if (!(reason && (await recordWords(store, run, request, { reason })))) await record(store, run, request);
  }
  // Read anew, since the run may have ended, paused or been resumed before the request was stored.
  const current = await store.run(store.model.control.state(run.id));
  if (current && (isLeftStopping(current) || (current.status === 'RUNNING' && !current.isHeld)))
    await record(store, current, RUN_CANCELLED);
}

/**
 * Asks the agents of a run and of its delegates to stop. A run that nobody holds is cancelled at once.
 * It does nothing to a run that is finished or unknown, and is harmless to repeat, on any server.
 */
export async function cancelRun(store: Store, runId: string, options: CancelOptions = {}): Promise<void> {
  const { reader = store.model } = options;
  const ids = new Set([runId]);
  for (const id of ids) {
    const run = await store.run(store.model.control.state(id));
    if (isUnfinished(run)) await stop(store, run, options);
    else if (id === runId) return;
    const view = await store.run(reader.runs.get(id));
    for (const delegate of view ? await store.run(reader.runs.children(view)) : []) ids.add(delegate.id);
  }
}
