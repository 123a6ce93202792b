import {
  type EventRecord,
  type Grant,
  recordOf,
  reveals,
  ScopedView,
  type Task,
} from '../event-system/index.js';
import type { Store } from '../store/store.js';
import type { Route } from './route.js';
import type { EventTopic } from './topic.js';

/** Bodies up to this size in all are parsed at once. */
const BODY_BYTES = 128 * 1024;

/** The events that were applied last. */
export interface LastCommit {
  events: readonly EventRecord[];
}

/** Leaves out what is due after its own position. The router has a feed scan for that. */
export function* onTime(finding: Task<EventRecord[]>): Task<EventRecord[]> {
  return (yield* finding).filter(({ dueAt, isHeld }) => !dueAt && !isHeld);
}

/**
 * Reads for a feed that keeps up. That wants only events of the last commit, whose headers are in memory and whose
 * bodies are in the cache, so it need neither ask the read model nor wait.
 */
export class TailCache {
  /** The run of the last event that the grant's view has shown. */
  #shownRun: string | null | undefined;

  constructor(
    private readonly store: Store,
    private readonly lastCommit: LastCommit,
    private readonly topic: EventTopic,
  ) {}

  /** The events that a route has offered, as the read model would give them. Null unless all can be had at once. */
  read(positions: readonly number[], route: Route): EventRecord[] | null {
    const { grant } = this.topic;
    const events = this.#at(positions);
    return events && grant ? this.#shown(events, grant, route) : events;
  }

  #at(positions: readonly number[]): EventRecord[] | null {
    const { events } = this.lastCommit;
    const { head } = this.store.model;
    const { withBodies } = this.topic;
    const found: EventRecord[] = [];
    let bytes = 0;
    for (const position of positions) {
      // Counted back from the head, which an erasure moves too, so nothing is found that may have been erased.
      const event = events[events.length - 1 - (head - position)];
      if (event?.position !== position) return null;
      bytes += event.bodyBytes;
      const text = withBodies && bytes <= BODY_BYTES ? this.store.bodies.cache.get(position) : undefined;
      if (withBodies && !text) return null;
      found.push(recordOf(event, text ? this.store.bodies.decode(text) : undefined));
    }
    return found;
  }

  /**
   * The view is asked about each new run. For that run's next events the route will do, once it has reached the
   * head: it offers nothing of a run that has left the scope. Text that may be hidden is for the view to judge.
   */
  #shown(events: EventRecord[], grant: Grant, route: Route): EventRecord[] | null {
    const { model } = this.store;
    const toolData = reveals(grant, 'TOOL_DATA');
    const seesAllText = toolData && reveals(grant, 'PROMPTS');
    const judgedPlainly = (event: EventRecord) => {
      if (event.runId !== this.#shownRun) return null;
      const verdict = seesAllText ? 'shown' : model.visibility.judgePlainly(event, toolData);
      if (!verdict) return null;
      return verdict === 'hidden' ? { ...event, hidesText: true } : event;
    };
    const judged = route.router.through === model.head ? events.map(judgedPlainly) : null;
    if (judged?.every((event) => event !== null)) return judged;
    const showing = onTime(new ScopedView(model, grant).shown(events));
    const step = (this.topic.share?.timed(showing) ?? showing).next();
    if (!step.done) return null;
    this.#shownRun = step.value.at(-1)?.runId;
    return step.value;
  }
}
