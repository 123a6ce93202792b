import { LRUCache } from 'lru-cache';
import type { Destination } from '../destination.js';
import { RunHistory } from './run-history.js';
import { originOf, RunState } from './run-state.js';

const PAGE = 1000;
const CACHE_BYTES = 32 * 1024 * 1024;
/** An erased run's text must not stay in memory for long. */
const CACHE_MS = 60_000;
/** About what the history of one event takes. */
const EVENT_BYTES = 100;

export interface StoredRun {
  state: RunState;
  history: RunHistory;
  /** The positions of the run's first event, which tells it from an erased run of the same id, and of the last that was read. */
  first: number;
  last: number;
}

function bytesOf({ state, history }: StoredRun): number {
  let bytes = (1 + history.size + state.calls.size) * EVENT_BYTES;
  for (const answer of state.answers.values()) bytes += answer.length * 2;
  for (const { text } of state.open.values()) bytes += text.length * 2;
  return bytes;
}

/** The state of AG-UI runs as the store has them. It remembers recent ones, so each request reads only what is new. A server needs one. */
export class StoredRuns {
  readonly #recent = new LRUCache<string, StoredRun>({
    maxSize: CACHE_BYTES,
    sizeCalculation: bytesOf,
    ttl: CACHE_MS,
    ttlAutopurge: true,
  });

  /** The state is the caller's to change. The history is not. */
  async read(runId: string, destination: Destination): Promise<{ state: RunState; history: RunHistory }> {
    const [firstEvent] = await destination.eventsOf(runId, 1, 0);
    const first = firstEvent?.position ?? 0;
    let run = this.#recent.get(runId);
    // It is taken out meanwhile, so that two requests never read into one state.
    this.#recent.delete(runId);
    if (run?.first !== first) run = { state: new RunState(), history: new RunHistory(), first, last: 0 };
    for (let more = first > 0; more; ) {
      const page = await destination.eventsOf(runId, PAGE, run.last);
      for await (const event of destination.withBodies(page)) {
        const origin = originOf(event);
        if (!origin) continue;
        run.state.note(event, origin);
        run.history.note(origin);
        if (origin.timed) run.state.time = event.timestamp;
      }
      run.last = page.at(-1)?.position ?? run.last;
      more = page.length === PAGE;
    }
    if (first > 0) this.#recent.set(runId, run);
    return { state: run.state.clone(), history: run.history };
  }
}
