import type { Destination } from '../destination.js';
import { inSlices } from '../slices.js';
import { type Reading, RunReader } from './run-reader.js';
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
      const { state, history } = await this.#runs.read(runId);
      const read = await inSlices(new RunReader(runId, state, history, this.destination.limits).read(events));
      for (const [index, each] of events.entries()) readings.set(each, read[index] as Reading);
    }
    return readings;
  }
}
