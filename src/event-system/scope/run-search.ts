import { compileFilter, metadataMatcher } from '../../events/filter.js';
import { RULE_MATCHED } from '../../events/roles.js';
import type { LabelFilter, RunFilter } from '../part/run-filter.js';
import { wantedLabels } from '../part/run-filter.js';
import type { Task } from '../task.js';
import { reveals } from './grant.js';
import { labelsOf, type Member } from './members.js';
import type { ScopeFilter } from './scope-filter.js';
import { showBody } from './shown-body.js';
import { hasName, showsText } from './text-search.js';

const [ROOT, DELEGATE] = [{ isRoot: true }, { isRoot: false }];

/** Whether a filter asks for anything. */
export function isBlank(filter: RunFilter): boolean {
  return Object.values(filter).every((value) => value == null || value === '' || value.length === 0);
}

export function shownLabels(scopeFilter: ScopeFilter, member: Member | null): Record<string, string> {
  return member && reveals(scopeFilter.grant, 'METADATA') ? labelsOf(member) : {};
}

/** Whether a run shows each of some labels. */
export function labelMatcher(
  scopeFilter: ScopeFilter,
  labels: LabelFilter | null | undefined,
): (member: Member) => boolean {
  const wanted = wantedLabels(labels);
  if (wanted.length === 0) return () => true;
  return (member) => {
    const shown = shownLabels(scopeFilter, member);
    return wanted.every(([key, values]) => values.includes(shown[key] as string));
  };
}

function* hasMetadata(scopeFilter: ScopeFilter, runId: string, metadata: unknown): Task<boolean> {
  const matches = metadataMatcher(metadata);
  if (!matches) return true;
  const filter = compileFilter({ runId, excludeTypes: ['run_score', RULE_MATCHED] });
  const [first] = yield* scopeFilter.whole.events.find(
    { filter, order: 'TIMESTAMP', head: scopeFilter.whole.head },
    {},
    1,
  );
  const [body] = first ? yield [first] : [];
  return Boolean(first && body && matches(showBody(scopeFilter.grant, first, body).metadata));
}

/**
 * A filter for the whole store that matches what this one does in the view. The store would look at hidden content
 * for labels, metadata and text, and at runs outside for `isRoot`, so those are settled here.
 */
export function* narrowRuns(
  scopeFilter: ScopeFilter,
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
    isPriced,
    minDurationMs,
    minRepeatedCalls,
    ...unsorted
  } = rest;
  unsorted satisfies Record<string, never>;
  metadataMatcher(metadata); // a bad filter is refused also in an empty scope
  const hasLabels = labelMatcher(scopeFilter, labels);
  const among = new Map<string, { isRoot: boolean }>();
  yield* scopeFilter.members.each({ runId: id, threadId }, function* (member) {
    const runId = member.links.id;
    if (listed?.has(runId) === false || (isRoot ?? member.isRoot) !== member.isRoot || !hasLabels(member))
      return;
    if (metadata != null && !(yield* hasMetadata(scopeFilter, runId, metadata))) return;
    if (text && !(yield* showsText(scopeFilter, runId, text))) return;
    if (
      search &&
      !(yield* hasName(scopeFilter, runId, search)) &&
      !(yield* showsText(scopeFilter, runId, search))
    )
      return;
    among.set(runId, member.isRoot ? ROOT : DELEGATE);
  });
  return { ...rest, among, counts: scopeFilter.members.admits };
}

/** The ids of the runs in the view that match a filter. */
export function* matchingIds(scopeFilter: ScopeFilter, filter: RunFilter): Task<Set<string>> {
  const { among, counts, ...rest } = yield* narrowRuns(scopeFilter, filter);
  if (among.size === 0 || isBlank(rest)) return new Set(among.keys());
  const { items } = yield* scopeFilter.whole.runs.rank(
    { ...rest, among, counts },
    'NEWEST',
    among.size,
    null,
  );
  return new Set(items.map(({ item }) => item.id));
}
