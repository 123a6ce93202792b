import type { Destination } from '../destination.js';
import { inSlices } from '../slices.js';
import { type Reading, RunReader } from './run-reader.js';
import { isFragment } from './source-event.js';
import { StoredRuns } from './stored-runs.js';
import type { PlacedEvent } from './stream-follower.js';

/** Turns AG-UI events into Eventail's, going on from what the store holds of their runs. A server needs one. */
export class StreamReader {
  readonly #runs: StoredRuns;

  constructor(private readonly destination: Destination) {
    this.#runs = new StoredRuns(destination);
  }

  /** What each of a request's AG-UI events adds. Publish it all in one commit. */
  async read(placed: readonly PlacedEvent[]): Promise<Map<PlacedEvent, Reading>> {
    const byRun = new Map<string, PlacedEvent[]>();
    for (const each of placed) if (!byRun.get(each.runId)?.push(each)) byRun.set(each.runId, [each]);
    if (byRun.size > 0) await this.destination.catchUp();
    const readings = new Map<PlacedEvent, Reading>();
    for (const [runId, events] of byRun) {
      const read = await this.#readRun(runId, events);
      for (const [index, each] of events.entries()) readings.set(each, read[index] as Reading);
    }
    return readings;
  }

  async #readRun(runId: string, placed: readonly PlacedEvent[]): Promise<Reading[]> {
    const { state, history } = await this.#runs.read(runId);
    const events = history.withIndexes(placed);
    const reader = new RunReader(runId, state, history, this.destination.limits);
    const leading = events.findIndex(({ event }) => !isFragment(event));
    const isAltered = [...state.open.values()].some((part) => part.isAltered);
    if (leading <= 0 || !isAltered) return inSlices(reader.read(events));
    // Redaction has hidden a part of an open text, and the secret may go on in this request. Joining the hidden
    // beginning with the rest as it was sent would show the rest. So the rest is stored first, and then read back.
    const readings: Reading[] = await inSlices(reader.read(events.slice(0, leading)));
    const outcomes = await this.destination.publish(
      readings.flatMap((each) => ('events' in each ? each.events : [])),
    );
    const settled = readings.map((each): Reading => {
      const error =
        'events' in each && outcomes.splice(0, each.events.length).find(({ reason }) => reason)?.reason;
      return error ? { error } : 'events' in each ? { events: [] } : each;
    });
    return [...settled, ...(await this.#readRun(runId, events.slice(leading)))];
  }
}
