import { compileSearch, contentHasText } from '../../conventions/index.js';
import { compileFilter } from '../../events/filter.js';
import { containsText } from '../../events/text/contains.js';
import { needleOf } from '../../events/text/fold.js';
import type { Task } from '../task.js';
import { type ScopeFilter, withoutRuleMatches } from './scope-filter.js';

// A scoped search reads a run as its token does. So it finds all that is shown, and tells nothing of the rest.

/** In what is shown of a run's events, or of its spans: they show a trace's content, and streamed text joined. */
export function* showsText(scopeFilter: ScopeFilter, runId: string, text: string): Task<boolean> {
  const { whole, visibleText, meter } = scopeFilter;
  const filter = compileSearch({ runId, text });
  if ((yield* scopeFilter.find({ filter, order: 'RECEIVED', head: whole.head }, {}, 1)).length > 0)
    return true;
  const run = yield* whole.runs.get(runId);
  if (!run) return false;
  const needle = needleOf(text);
  const { spans } = yield* whole.spans.inRun(run, { filter: null, size: Infinity, after: null, meter });
  for (const span of spans) {
    if (containsText(yield* visibleText.text(span, meter), needle)) return true;
    if (contentHasText(yield* visibleText.content(span, meter), needle)) return true;
  }
  return containsText([yield* visibleText.request(run), yield* visibleText.answer(run, meter)], needle);
}

/** In a run's id, its agents or its events' types. */
export function* hasName({ whole }: ScopeFilter, runId: string, text: string): Task<boolean> {
  const needle = needleOf(text);
  if (containsText([runId, ...((yield* whole.runs.get(runId))?.agentNames ?? [])], needle)) return true;
  const matchesType = (type: string) => containsText(type, needle);
  const filter = withoutRuleMatches({ ...compileFilter({ runId }), matchesType });
  return (yield* whole.events.find({ filter, order: 'RECEIVED', head: whole.head }, {}, 1)).length > 0;
}
