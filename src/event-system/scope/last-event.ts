import { compileFilter } from '../../events/filter.js';
import type { Task } from '../task.js';
import type { Scope } from './grant.js';
import { filterOf, Members, type Whole } from './members.js';

const ANY = compileFilter(null);
const SLICE = 256;
/** Looking at this many events costs about as much as looking at one run. */
const EVENTS_PER_RUN = 2;

export interface LastEvent {
  /** The position of a scope's last event up to `head`; 0 if it has none. */
  position: number;
  head: number;
  /** How many runs the last search through the whole scope has met. */
  runs: number;
}

/** Reads the log backwards from `head`, at most `limit` events and no further than `after`. Null if that was too few. */
function* amongRecent(
  whole: Whole,
  members: Members,
  { after, head, limit }: { after: number; head: number; limit: number },
): Task<number | null> {
  const selection = { filter: ANY, order: 'RECEIVED', head } as const;
  const to = { time: 0, position: after };
  for (let read = 0, position = head + 1; read < limit; yield) {
    const size = Math.min(limit - read, SLICE, read + 8);
    const range = { from: { time: 0, position }, to, backward: true };
    const events = yield* whole.events.find(selection, range, size);
    for (const event of events) {
      if (yield* members.of(event.runId)) return event.position;
      ({ position } = event);
    }
    if (events.length < size) return after;
    read += size;
  }
  return null;
}

function* amongRuns(whole: Whole, members: Members, scope: Scope, head: number): Task<LastEvent> {
  return { ...(yield* whole.runs.lastPosition(filterOf(scope), head, (line) => members.holds(line))), head };
}

/**
 * Finds a scope's last event up to a position.
 * @param known An earlier answer. With it, the work grows with the scope or with the log since then, whichever is less.
 */
export function* lastEventIn(whole: Whole, scope: Scope, head: number, known?: LastEvent): Task<LastEvent> {
  const members = new Members(whole, scope);
  if (!known) return yield* amongRuns(whole, members, scope, head);
  const holds = known.position <= head;
  if (holds && known.head >= head) return known;
  const after = holds ? known.head : 0;
  const position = yield* amongRecent(whole, members, { after, head, limit: known.runs * EVENTS_PER_RUN });
  if (position === null) return yield* amongRuns(whole, members, scope, head);
  return { position: holds && position === after ? known.position : position, head, runs: known.runs };
}
