import { SPAN_LOG } from '../conventions/index.js';
import type { ReadModel, Task } from '../event-system/index.js';
import type { AgentEvent, Envelope } from '../events/event.js';
import { spanRole } from '../events/roles.js';
import type { Tombstone } from './entry-codec.js';
import { hashId, IdSet } from './id-set.js';

/** For how long an erased run's events are dropped, in seconds. */
export const BLOCKED_SECONDS = 24 * 3600;

/** Whether a run whose start names this event may be a delegate. One that names an end only follows. */
export function mayDelegate({ type }: Envelope): boolean {
  return spanRole(type)?.starts ?? !(type === 'error' || type.endsWith('_delta'));
}

// AG-UI's `parentRunId` always becomes a link to the other run's `agent_start`. Within one thread it names the turn
// before, and erasing that turn must not cost the next. So such a start is also kept together with its thread.

const inThread = (eventId: string, threadId: string | null) => `${eventId}\n${threadId}`;

export const isFromAgUi = ({ metadata }: AgentEvent): boolean => 'ag_ui' in metadata;

/** What the blocklist keeps of an event that a delegate may name. */
export function parentHashes({ id, type, threadId }: Envelope): string {
  return hashId(id) + (type === 'agent_start' && threadId !== null ? hashId(inThread(id, threadId)) : '');
}

export const shareThread = (a: Envelope, b: Envelope): boolean =>
  a.threadId !== null && a.threadId === b.threadId;

function groupBy<Key>(
  events: readonly AgentEvent[],
  keyOf: (event: AgentEvent) => Key,
): Map<Key, AgentEvent[]> {
  const groups = new Map<Key, AgentEvent[]>();
  for (const event of events) if (!groups.get(keyOf(event))?.push(event)) groups.set(keyOf(event), [event]);
  return groups;
}

/** Stands in the blocklist for a run that may be sent again, but that no score should wait for. */
export const scoresOf = (runId: string) => `${runId}\nscores`;

/** Stands in the blocklist for a delegate that `deleteRun` has left, which must not be taken for a late one. */
export const spared = (runId: string) => `${runId}\nspared`;

const SLICE_EVENTS = 512;

/**
 * Keeps erased runs erased. An agent that is still at work, or an exporter's queue, would otherwise bring a run back
 * without the event that had its labels, and no second erasure would find it. Tombstones fill it, so all servers agree.
 */
export class Blocklist {
  readonly runs = new IdSet();
  /** The events of those runs that a delegate may name as its parent. They are many, so they have a set of their own. */
  readonly parents = new IdSet();

  get isEmpty(): boolean {
    return this.runs.isEmpty && this.parents.isEmpty;
  }

  /** Whether a run that is not stored has been erased, so that a score for it is late and not early. */
  takesNoScore(runId: string): boolean {
    return this.runs.has(runId) || this.runs.has(scoresOf(runId));
  }

  /** Whether this is a log record of an erased span. It may name only its trace, which can hold other runs too. */
  holdsSpanOf({ type, parentEventId }: Envelope): boolean {
    return type === SPAN_LOG && parentEventId !== null && this.parents.has(parentEventId);
  }

  /** Whether an event would make its run a late delegate of its parent's: it starts a span, and the run has nothing before it. */
  *opensDelegate(model: ReadModel, { type, runId, timestamp }: Envelope): Task<boolean> {
    if (runId === null || !spanRole(type)?.starts) return false;
    const stored = yield* model.runs.links(runId);
    return !stored || (!stored.parent && timestamp <= stored.startedAt && !this.runs.has(spared(runId)));
  }

  add({ blocks }: Tombstone): void {
    if (!blocks) return;
    this.runs.add(blocks.runs, blocks.until);
    this.parents.add(blocks.parents, blocks.until);
  }

  /**
   * The runs, among those of a commit's new events, that are blocked or turn out to be delegates of one that is.
   * @param isStored Whether the store has a run of this id. Such a one is not blocked yet.
   */
  *runsAmong(
    model: ReadModel,
    events: readonly AgentEvent[],
    isStored: (runId: string) => boolean,
  ): Task<Set<string>> {
    const blocked = new Set<string>();
    const byRun = groupBy(events, ({ runId }) => runId);
    const links = groupBy(
      events.filter(({ type }) => spanRole(type)?.starts),
      ({ parentEventId }) => parentEventId,
    );
    const opensDelegate = (link: AgentEvent) => this.opensDelegate(model, link);
    function* addDelegates(parentId: string, inItsThread: (link: AgentEvent) => boolean): Task<void> {
      // The id may have been used again since it was erased.
      if (!links.has(parentId) || (yield* model.events.get(parentId))) return;
      for (const link of links.get(parentId) ?? []) {
        const isNextTurn = isFromAgUi(link) && inItsThread(link);
        if (!isNextTurn && (yield* opensDelegate(link))) blocked.add(link.runId as string);
      }
    }

    let looked = 0;
    for (const runId of byRun.keys()) {
      if (runId !== null && !isStored(runId) && this.runs.has(runId)) blocked.add(runId);
      if (++looked % SLICE_EVENTS === 0) yield;
    }
    const inCommit = new Set(events.map(({ id }) => id));
    for (const parentId of links.keys()) {
      if (parentId !== null && !inCommit.has(parentId) && this.parents.has(parentId))
        yield* addDelegates(parentId, ({ threadId }) => this.parents.has(inThread(parentId, threadId)));
      if (++looked % SLICE_EVENTS === 0) yield;
    }
    for (const runId of blocked) {
      for (const event of byRun.get(runId) ?? [])
        if (mayDelegate(event)) yield* addDelegates(event.id, (link) => shareThread(link, event));
      if (++looked % SLICE_EVENTS === 0) yield;
    }
    return blocked;
  }
}
