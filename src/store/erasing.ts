import { pause } from '../core/scheduler.js';
import type { BodyRef, ErasableRun, ReadModel, Task } from '../event-system/index.js';
import type { Change } from '../log/log.js';
import { encodeTombstone } from './entry-codec.js';
import { summarize } from './expiry.js';
import type { Writer } from './writer.js';

/** One commit of erasing takes on no more once it holds this much, so that publishing goes on in between. */
const SWEEP_EVENTS = 1000;
const SWEEP_BYTES = 2 * 1024 * 1024;

/** What one commit erases. */
class Erasure {
  readonly #runs: number[] = [];
  readonly #positions: number[] = [];
  #runlessThrough = 0;
  #bytes = 0;

  constructor(private readonly model: ReadModel) {}

  get isFull(): boolean {
    return this.#positions.length >= SWEEP_EVENTS || this.#bytes >= SWEEP_BYTES;
  }

  addRun(id: string): void {
    const events = this.model.erasing.eventsOf(id);
    if (events[0]) this.#runs.push(events[0].position);
    for (const event of events) this.#add(event);
  }

  /** Adds the oldest events without a run, up to a position, while there is room. */
  addRunless(through: number): void {
    for (const event of this.model.erasing.eventsOf(null, SWEEP_EVENTS)) {
      if (this.isFull || event.position > through) return;
      this.#add(event);
      this.#runlessThrough = event.position;
    }
  }

  toChange(head: number, expires: boolean): Change {
    const erase = this.#positions.sort((a, b) => a - b);
    if (erase.length === 0) return { entries: [] };
    const header = encodeTombstone({
      position: head + 1,
      runs: this.#runs,
      runlessThrough: this.#runlessThrough,
      expiredThrough: expires ? (erase.at(-1) as number) : 0,
      traits: expires ? summarize(atOnce(this.model.events.at(erase))) : undefined,
    });
    return { entries: [{ header, body: 'null' }], erase };
  }

  #add({ position, bodyBytes }: BodyRef): void {
    this.#positions.push(position);
    this.#bytes += bodyBytes;
  }
}

/** Runs a task that reads no bodies, without its pauses: the write lock is held. */
function atOnce<T>(task: Task<T>): T {
  for (let step = task.next(); ; step = task.next([])) if (step.done) return step.value;
}

/** Commits an erasure that `choose` fills under the write lock. Returns how many events it took. */
async function commit(
  writer: Writer,
  model: ReadModel,
  expires: boolean,
  choose: (erasure: Erasure) => void,
): Promise<number> {
  let count = 0;
  await writer.change((head) => {
    const erasure = new Erasure(model);
    choose(erasure);
    const change = erasure.toChange(head, expires);
    count = change.erase?.length ?? 0;
    return change;
  });
  return count;
}

/** Erases a run and returns how many events it had. */
export function eraseRun(writer: Writer, model: ReadModel, id: string): Promise<number> {
  return commit(writer, model, false, (erasure) => erasure.addRun(id));
}

export interface Erased {
  runs: number;
  events: number;
}

/** Erases runs in the order given, a few in each commit. `beforeCommit` may throw to stop it. */
export async function eraseRuns(
  writer: Writer,
  model: ReadModel,
  ids: readonly string[],
  beforeCommit: () => void,
): Promise<Erased> {
  const erased = { runs: 0, events: 0 };
  for (let next = 0; next < ids.length; await pause()) {
    beforeCommit();
    erased.events += await commit(writer, model, false, (erasure) => {
      for (; next < ids.length && !erasure.isFull; next++) {
        // Another server may have erased it since it was chosen.
        erased.runs += Number(model.hasRun(ids[next] as string));
        erasure.addRun(ids[next] as string);
      }
    });
  }
  return erased;
}

/**
 * Erases the runs that have received nothing after a position, and the events without a run up to it.
 * It stops between commits once `stopped` says so. Returns how many events were erased.
 */
export async function eraseExpired(
  writer: Writer,
  model: ReadModel,
  through: number,
  stopped: () => boolean,
): Promise<number> {
  const hasExpired = (run: ErasableRun | null) => run !== null && run.lastPosition <= through;
  const hasOldRunless = () => model.erasing.eventsOf(null, 1).some(({ position }) => position <= through);
  const chosen: string[] = [];
  let erased = 0;
  const sweep = async () => {
    erased += await commit(writer, model, true, (erasure) => {
      while (chosen.length > 0 && !erasure.isFull) {
        const id = chosen.shift() as string;
        // A run may have received an event, or been erased by another server, since it was chosen.
        if (hasExpired(model.erasing.run(id))) erasure.addRun(id);
      }
      erasure.addRunless(through);
    });
    await pause();
  };

  let seen = 0;
  // Runs are listed in the order of their first events, so those after a young one are young too.
  for (const run of model.erasing.runs()) {
    if (stopped()) return erased;
    if (run.firstPosition > through) break;
    if (hasExpired(run) && chosen.push(run.id) >= SWEEP_EVENTS) await sweep();
    if (++seen % 64 === 0) await pause();
  }
  while (!stopped() && (chosen.length > 0 || hasOldRunless())) await sweep();
  return erased;
}
