import { paced } from '../../core/pacer.js';
import type { Destination } from '../destination.js';
import type { IndexedEvent } from './run-history.js';
import { type Reading, RunReader } from './run-reader.js';
import { isFragment, REPLAYED } from './source-event.js';
import { type RunSoFar, readRunContent, type StoredRuns } from './stored-runs.js';
import type { PlacedEvent } from './stream-follower.js';

const DUPLICATE: Reading = { duplicate: true };

const eventsOf = (reading: Reading) => ('events' in reading ? reading.events : []);
const sourcesOf = (placed: readonly PlacedEvent[]) => placed.map(({ event }) => event);

/** Turns AG-UI events into Eventail's, going on from what the store holds of their runs. */
export class StreamReader {
  constructor(
    private readonly runs: StoredRuns,
    private readonly destination: Destination,
  ) {}

  /** What each of a request's AG-UI events adds. Publish it all in one commit. */
  async read(placed: readonly PlacedEvent[]): Promise<Map<PlacedEvent, Reading>> {
    // One file may hold a run that was cut off, and then its replay. Each is a stream of its own.
    const byRun = new Map<string, PlacedEvent[][]>();
    for (const each of placed) {
      const streams = byRun.get(each.runId) ?? [];
      if (streams.length === 0 || each.event.type === 'RUN_STARTED') streams.push([]);
      streams.at(-1)?.push(each);
      byRun.set(each.runId, streams);
    }
    if (byRun.size > 0) await this.destination.catchUp();
    const readings = new Map<PlacedEvent, Reading>();
    for (const [runId, streams] of byRun) {
      for (const stream of streams) {
        await this.destination.pacer.pause();
        let read = await this.#readStream(runId, stream);
        if (stream !== streams.at(-1)) read = await this.#publish(read);
        for (const [index, each] of stream.entries()) readings.set(each, read[index] as Reading);
      }
    }
    return readings;
  }

  async #readStream(runId: string, placed: readonly PlacedEvent[]): Promise<Reading[]> {
    const run = await this.runs.read(runId, this.destination);
    if (run.history.mayRepeatLastRequest(placed)) {
      const content = await readRunContent(runId, this.destination, run.last);
      if (content.endsWith(sourcesOf(placed))) return placed.map(() => DUPLICATE);
    }
    const events = run.history.withIndexes(placed);
    const isReshaped = placed[0]?.event.type === 'RUN_STARTED' && !run.history.agreesWith(events);
    const replayed = isReshaped ? await this.#readReplay(runId, events, run) : undefined;
    return replayed ?? this.#readEvents(runId, events, run);
  }

  /** Reads what is new in a run that is sent again in another form. Undefined if it is another run. */
  async #readReplay(runId: string, events: IndexedEvent[], run: RunSoFar): Promise<Reading[] | undefined> {
    // The history is shared, and another request may add to it while the content is read.
    const { next, shift: earlierShift } = run.history;
    const replay = (await readRunContent(runId, this.destination, run.last)).compare(sourcesOf(events));
    if (!replay) return undefined;
    const news = replay.news.filter((event) => event !== null);
    const last = events.at(-1) as IndexedEvent;
    // A sender that numbers its events goes on counting from its replay, perhaps to another server.
    const goesOn = replay.isWhole && !run.state.hasEnded && !/^RUN_(?:FINISHED|ERROR)$/.test(last.event.type);
    const shift = next + news.length - last.index;
    const isInStep = shift - 1 === earlierShift;
    const mark = goesOn && 'eventIndex' in last.event && !isInStep ? [{ type: REPLAYED, shift }] : [];
    const indexed = [...news, ...mark].map((event, at) => ({ event, runId, index: next + at }));
    const read = (await this.#readEvents(runId, indexed, run)).reverse();
    const readings = replay.news.map((event) => (event ? (read.pop() as Reading) : DUPLICATE));
    // The mark is no event of the request, so it goes with the last one.
    const [marked, final] = [read.pop(), readings.at(-1) as Reading];
    if (marked && !('error' in final))
      readings[readings.length - 1] = { events: [final, marked].flatMap(eventsOf) };
    return readings;
  }

  async #readEvents(runId: string, events: IndexedEvent[], { state, history }: RunSoFar): Promise<Reading[]> {
    const reader = new RunReader(runId, state, history, this.destination.limits);
    const first = events.findIndex(({ event }) => isFragment(event));
    const leading = events.findIndex(({ event }, at) => at > first && !isFragment(event));
    const isAltered = [...state.open.values()].some((part) => part.isAltered);
    if (first < 0 || leading < 0 || !isAltered) return paced(reader.read(events), this.destination.pacer);
    // Redaction has hidden a part of an open text, and the secret may go on in this request. Joining the hidden
    // beginning with the rest as it was sent would show the rest. So the rest is stored first, and then read back.
    const settled = await this.#publish(
      await paced(reader.read(events.slice(0, leading)), this.destination.pacer),
    );
    const run = await this.runs.read(runId, this.destination);
    return [...settled, ...(await this.#readEvents(runId, events.slice(leading), run))];
  }

  /** Stores what some events add now, ahead of the rest of the request. What it gives back adds nothing more. */
  async #publish(readings: Reading[]): Promise<Reading[]> {
    const events = readings.flatMap(eventsOf);
    const outcomes = events.length > 0 ? await this.destination.publish(events) : [];
    return readings.map((each): Reading => {
      if (!('events' in each)) return each;
      const error = outcomes.splice(0, each.events.length).find(({ reason }) => reason)?.reason;
      return error ? { error } : { events: [] };
    });
  }
}
