import { shortHash } from '../../../conventions/index.js';
import type { Run } from '../run.js';
import type { Tables } from '../tables.js';

/**
 * The libraries that have spans in a run which nothing could be made of, and that gave it no model call or tool.
 * A span around a model call or a tool, such as an application's request, does not count. A run with no model call
 * at all may well have one among a library's other spans, so there a tool does not clear its library.
 * The run's spans must be up to date.
 */
export function unreadLibraries({ events, spans }: Tables, run: Run): string[] {
  const all = run.traced ? spans.descendantsOf(run.root) : [];
  const calls = all.filter((span) => ['MODEL', 'TOOL'].includes(spans.familyOf(span)));
  const hasModel = calls.some((span) => spans.familyOf(span) === 'MODEL');
  const [understood, around] = [new Set<number>(), new Set<number>()];
  for (const call of hasModel ? calls : []) {
    for (const start of spans.startsOf(call))
      understood.add(events.instrumentor.get(spans.source.get(spans.startedBy.get(start))));
    for (let span = call; span && !around.has(span); span = spans.parent.get(span)) around.add(span);
  }
  const names = all
    .filter((span) => !around.has(span))
    .flatMap((span) => events.names.text(events.unreadLibrary.get(spans.source.get(span))) ?? []);
  return [...new Set(names)].filter((name) => !understood.has(shortHash(name))).sort();
}
