import { CONTENT, INTERNAL, TITLED, TRACED, titleOf } from '../../../conventions/index.js';
import { isAgent, spanRole } from '../../../events/roles.js';
import type { Task } from '../../task.js';
import type { Run } from '../run.js';
import { DECLARED_REQUEST, TITLE } from '../spans/span-table.js';
import type { Tables } from '../tables.js';
import type { VisibleText } from '../visibility/visible-text.js';
import { readEvents, readWith } from './span-content.js';

/** The event of a span that holds the user's text, or 0. */
function titledIn({ events, spans }: Tables, span: number, visible: VisibleText): number {
  const fits = (row: number) => events.is(row, TITLED) && visible.reads(row, span);
  const start = spans.shownStart(span);
  if (fits(start)) return start;
  const isPart = (row: number) => events.is(row, CONTENT) || spanRole(events.typeOf(row)) !== undefined;
  return events.is(start, TRACED) ? (spans.ownEvents(span).find((row) => fits(row) && isPart(row)) ?? 0) : 0;
}

/** The request of the run's own agent. One that records none has passed it to its first model call. */
function askedOfAgent(tables: Tables, visible: VisibleText): number {
  const { calls } = visible;
  for (const call of calls.within()) {
    if (!isAgent(tables.spans.familyOf(call)) || !visible.showsInput(call)) continue;
    const own = titledIn(tables, call, visible);
    if (own) return own;
    const [first = 0] = calls.within(call);
    const passedOn =
      first && tables.spans.familyOf(first) === 'MODEL' && calls.speaksFor(calls.placeOf(first), TITLED);
    if (passedOn) return titledIn(tables, first, visible);
  }
  return 0;
}

/** The first text of a user's that is not internal. A trace may have no other, and only a convention calls that so. */
function bestGuess(tables: Tables, run: Run, visible: VisibleText): number {
  const { events, spans } = tables;
  const first = spans.total(run.root, TITLE);
  const mayRead = (row: number) => visible.audience.toolData || visible.showsDelta(row);
  const fits = (row: number) =>
    row !== 0 &&
    mayRead(row) &&
    !events.is(row, INTERNAL) &&
    !visible.calls.placeOf(spans.spanOf.get(row)).internal;
  if (fits(first)) return first;
  const later = spans
    .descendantsOf(run.root)
    .map((span) => titledIn(tables, span, visible))
    .find(fits);
  return later ?? (events.is(first, TRACED) && mayRead(first) ? first : 0);
}

/** The row of the event that holds what a run was asked, as far as that is shown; else 0. */
export function requestRow(tables: Tables, run: Run, visible: VisibleText): number {
  const { events, spans } = tables;
  const [declared, first] = [spans.total(run.root, DECLARED_REQUEST), spans.total(run.root, TITLE)];
  if (declared) return visible.showsDeclared ? declared : 0;
  if (first === 0) return 0;
  const forUser = visible.forUser();
  if (events.typeOf(first).startsWith('message_') && forUser.showsDelta(first)) return first;
  const asked = askedOfAgent(tables, forUser);
  return asked || (visible.audience.prompts ? bestGuess(tables, run, visible) : 0);
}

/** What a run was asked, whole. */
export function* runRequest(tables: Tables, run: Run, visible: VisibleText): Task<string | null> {
  const row = requestRow(tables, run, visible);
  return row ? titleOf(yield* readEvents(readWith(tables, row, visible))) : null;
}
