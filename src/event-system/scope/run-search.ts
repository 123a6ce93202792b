import { compileFilter, metadataMatcher } from '../../events/filter.js';
import type { LabelFilter, RunFilter } from '../part/run-filter.js';
import { wantedLabels } from '../part/run-filter.js';
import type { Task } from '../task.js';
import { reveals } from './grant.js';
import { labelsOf, type Member } from './members.js';
import type { Lens } from './scope-filter.js';
import { showBody } from './shown-body.js';
import { hasName, showsText } from './text-search.js';

const [ROOT, DELEGATE] = [{ isRoot: true }, { isRoot: false }];

/** Whether a filter asks for anything. */
export function isBlank(filter: RunFilter): boolean {
  return Object.values(filter).every((value) => value == null || value === '' || value.length === 0);
}

export function shownLabels(lens: Lens, member: Member | null): Record<string, string> {
  return member && reveals(lens.grant, 'METADATA') ? labelsOf(member) : {};
}

/** Whether a run shows each of some labels. */
export function labelMatcher(
  lens: Lens,
  labels: LabelFilter | null | undefined,
): (member: Member) => boolean {
  const wanted = wantedLabels(labels);
  if (wanted.length === 0) return () => true;
  return (member) => {
    const shown = shownLabels(lens, member);
    return wanted.every(([key, values]) => values.includes(shown[key] as string));
  };
}

function* hasMetadata(lens: Lens, runId: string, metadata: unknown): Task<boolean> {
  const matches = metadataMatcher(metadata);
  if (!matches) return true;
  const filter = compileFilter({ runId, excludeTypes: ['run_score'] });
  const [first] = yield* lens.whole.events.find({ filter, order: 'TIMESTAMP', head: lens.whole.head }, {}, 1);
  const [body] = first ? yield [first] : [];
  return Boolean(first && body && matches(showBody(lens.grant, first, body).metadata));
}

/**
 * A filter for the whole store that matches what this one does in the view. The store would look at hidden content
 * for labels, metadata and text, and at runs outside for `isRoot`, so those are settled here.
 */
export function* narrowRuns(
  lens: Lens,
  filter: RunFilter,
): Task<RunFilter & { among: NonNullable<RunFilter['among']> }> {
  const { id, threadId, isRoot, labels, metadata, text, search, among: listed, counts, ...rest } = filter;
  // The store decides these, from its index. A key that is added to the filter does not compile until it is sorted here.
  const {
    agentName,
    status,
    hasErrors,
    since,
    until,
    score,
    minCost,
    minDurationMs,
    minRepeatedCalls,
    ...unsorted
  } = rest;
  unsorted satisfies Record<string, never>;
  metadataMatcher(metadata); // a bad filter is refused also in an empty scope
  const hasLabels = labelMatcher(lens, labels);
  const among = new Map<string, { isRoot: boolean }>();
  yield* lens.members.each({ runId: id, threadId }, function* (member) {
    const runId = member.ties.id;
    if (listed?.has(runId) === false || (isRoot ?? member.isRoot) !== member.isRoot || !hasLabels(member))
      return;
    if (metadata != null && !(yield* hasMetadata(lens, runId, metadata))) return;
    if (text && !(yield* showsText(lens, runId, text))) return;
    if (search && !(yield* hasName(lens, runId, search)) && !(yield* showsText(lens, runId, search))) return;
    among.set(runId, member.isRoot ? ROOT : DELEGATE);
  });
  return { ...rest, among, counts: lens.members.admits };
}

/** The ids of the runs in the view that match a filter. */
export function* matchingIds(lens: Lens, filter: RunFilter): Task<Set<string>> {
  const { among, counts, ...rest } = yield* narrowRuns(lens, filter);
  if (among.size === 0 || isBlank(rest)) return new Set(among.keys());
  const { items } = yield* lens.whole.runs.rank({ ...rest, among, counts }, 'NEWEST', among.size, null);
  return new Set(items.map(({ item }) => item.id));
}
