import { paced } from '../../core/pacer.js';
import type { Destination } from '../destination.js';
import { type Reading, RunReader } from './run-reader.js';
import { isFragment } from './source-event.js';
import type { StoredRuns } from './stored-runs.js';
import type { PlacedEvent } from './stream-follower.js';

/** Turns AG-UI events into Eventail's, going on from what the store holds of their runs. */
export class StreamReader {
  constructor(
    private readonly runs: StoredRuns,
    private readonly destination: Destination,
  ) {}

  /** What each of a request's AG-UI events adds. Publish it all in one commit. */
  async read(placed: readonly PlacedEvent[]): Promise<Map<PlacedEvent, Reading>> {
    const byRun = new Map<string, PlacedEvent[]>();
    for (const each of placed) if (!byRun.get(each.runId)?.push(each)) byRun.set(each.runId, [each]);
    if (byRun.size > 0) await this.destination.catchUp();
    const readings = new Map<PlacedEvent, Reading>();
    for (const [runId, events] of byRun) {
      await this.destination.pacer.pause();
      const read = await this.#readRun(runId, events);
      for (const [index, each] of events.entries()) readings.set(each, read[index] as Reading);
    }
    return readings;
  }

  async #readRun(runId: string, placed: readonly PlacedEvent[]): Promise<Reading[]> {
    const { state, history } = await this.runs.read(runId, this.destination);
    const events = history.withIndexes(placed);
    const reader = new RunReader(runId, state, history, this.destination.limits);
    const leading = events.findIndex(({ event }) => !isFragment(event));
    const isAltered = [...state.open.values()].some((part) => part.isAltered);
    if (leading <= 0 || !isAltered) return paced(reader.read(events), this.destination.pacer);
    // Redaction has hidden a part of an open text, and the secret may go on in this request. Joining the hidden
    // beginning with the rest as it was sent would show the rest. So the rest is stored first, and then read back.
    const readings: Reading[] = await paced(reader.read(events.slice(0, leading)), this.destination.pacer);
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
