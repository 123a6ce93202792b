import type { Task } from '../../task.js';
import { chunkOf, eventsOf, firstOf, type IndexSegment, type RunGroup } from '../index-segment.js';
import type { Parts } from '../parts.js';

// Two servers may cut a run in different places. The later cut then holds on both, or each would go on writing its own.

const positionsIn = ({ segment, index }: RunGroup) => segment.positionsOf(index);

/** Whether two groups that begin at the same position are the same, as when a segment has been written anew. */
export function isSameGroup(a: RunGroup, b: RunGroup): boolean {
  if (eventsOf(a) !== eventsOf(b) || a.segment.boundsOf(a.index)[1] !== b.segment.boundsOf(b.index)[1])
    return false;
  const [ours, theirs] = [chunkOf(a), chunkOf(b)];
  if (!ours && !theirs) return true;
  const positions = positionsIn(b);
  return ours?.asOf === theirs?.asOf && positionsIn(a).every((position, at) => position === positions[at]);
}

/** The first positions of the present groups that must be reloaded before a new segment can take over their events. */
export function* earlierCuts(parts: Parts, segment: IndexSegment): Task<number[]> {
  const { tables, cold } = parts;
  const found = new Set<number>();
  const asOf = (group: RunGroup) => chunkOf(group)?.asOf ?? group.segment.summary.asOf;
  for (let index = 0; index < segment.groupCount; index++) {
    const group = { segment, index };
    const chunk = chunkOf(group);
    if (!chunk && !(tables.chunks.size > 0 && tables.chunks.has(firstOf(group)))) continue;
    const present = cold.groupAt(firstOf(group));
    if (present && isSameGroup(present, group)) continue;
    for (const position of positionsIn(group).concat(chunk?.anchors.map(({ start }) => start) ?? [])) {
      const other = parts.ifHot(tables.rowAt(position)) ? null : cold.groupAt(position);
      if (other && asOf(other) <= asOf(group)) found.add(firstOf(other));
    }
    yield;
  }
  return [...found];
}
