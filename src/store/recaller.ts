import type { ReadModel } from '../event-system/index.js';
import type { AgentEvent } from '../events/event.js';
import type { BackEnd } from '../log/log.js';
import type { TaskRunner } from './task-runner.js';

/** Other servers fetch up to this many events too quickly for anyone to notice. */
const FEW_EVENTS = 1000;
const URGENT = { aborted: false, priority: 'urgent' } as const;

/**
 * Entries are applied in order, so one that waits for its run to be reloaded from the cold index holds up all later ones.
 * This brings the runs back before the commit, on every server. It is only for speed: whatever fails here is met
 * again, and reported, when the commit is made or applied.
 */
export class Recaller {
  constructor(
    private readonly model: ReadModel,
    private readonly runner: TaskRunner,
    private readonly log: Pick<BackEnd, 'hint'>,
  ) {}

  /** Call it before events are committed. */
  async prepareFor(events: readonly Pick<AgentEvent, 'id' | 'runId' | 'parentEventId'>[]): Promise<void> {
    const evicted = await this.runner.run(this.model.writing.evictedFor(events), URGENT);
    if (evicted.events > FEW_EVENTS) this.log.hint?.(evicted.positions);
    if (evicted.events > 0) await this.recall(evicted.positions);
  }

  /** @param positions Of an event of each run group. */
  async recall(positions: readonly number[]): Promise<void> {
    await Promise.resolve(this.runner.run(this.model.writing.recall(positions), URGENT)).catch(() => {});
  }
}
