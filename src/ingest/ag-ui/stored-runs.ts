import { LRUCache } from 'lru-cache';
import type { Destination, StoredEvent } from '../destination.js';
import { RunContent } from './replay.js';
import { RunHistory } from './run-history.js';
import { type Origin, originOf, type RunEvent, RunState } from './run-state.js';

const PAGE = 1000;
const CACHE_BYTES = 32 * 1024 * 1024;
/** An erased run's text must not stay in memory for long. */
const CACHE_MS = 60_000;
/** About what the history of one event takes. */
const EVENT_BYTES = 100;

export interface RunSoFar {
  state: RunState;
  history: RunHistory;
  /** The position of the last event that was read. */
  last: number;
}

interface StoredRun extends RunSoFar {
  /** The position of the run's first event, which tells it from an erased run of the same id. */
  first: number;
}

/** Reads a run's events that came from AG-UI, after a position. Gives the position of the last of all its events. */
async function readEach(
  runId: string,
  destination: Destination,
  after: number,
  note: (event: RunEvent & StoredEvent, origin: Origin) => void,
): Promise<number> {
  for (let last = after; ; ) {
    const page = await destination.eventsOf(runId, PAGE, last);
    for await (const event of destination.withBodies(page)) {
      const origin = originOf(event);
      if (origin) note(event, origin);
    }
    last = page.at(-1)?.position ?? last;
    if (page.length < PAGE) return last;
  }
}

/** A run's content through a position. It reads the whole run, so it is for requests that seem to repeat some. */
export async function readRunContent(
  runId: string,
  destination: Destination,
  through: number,
): Promise<RunContent> {
  const content = new RunContent();
  await readEach(runId, destination, 0, (event, origin) => {
    if (event.position <= through) content.note(event, origin);
  });
  return content;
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
  async read(runId: string, destination: Destination): Promise<RunSoFar> {
    const [firstEvent] = await destination.eventsOf(runId, 1, 0);
    const first = firstEvent?.position ?? 0;
    let run = this.#recent.get(runId);
    // It is taken out meanwhile, so that two requests never read into one state.
    this.#recent.delete(runId);
    if (run?.first !== first) run = { state: new RunState(), history: new RunHistory(), first, last: 0 };
    const { state, history } = run;
    if (first > 0) {
      run.last = await readEach(runId, destination, run.last, (event, origin) => {
        state.note(event, origin);
        history.note(origin);
        if (origin.timed) state.time = event.timestamp;
      });
      this.#recent.set(runId, run);
    }
    return { state: state.clone(), history, last: run.last };
  }
}
