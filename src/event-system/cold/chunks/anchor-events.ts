import type { ChunkEvent, ChunkEventsWanted } from '../../hot/chunks/chunk-events.js';
import type { LoadedPart } from '../../hot/loaded-part.js';
import type { Run } from '../../hot/run.js';
import { rowInRun } from '../../hot/spans/pass-run.js';
import type { SpanPass } from '../../hot/spans/span-pass.js';
import { isContext } from '../../hot/spans/span-view.js';
import type { Tables } from '../../hot/tables.js';
import { speakerOf } from '../../hot/visibility/calls.js';
import type { Task } from '../../task.js';
import type { ColdIndex } from '../cold-index.js';
import { chunkOf, type RunGroup } from '../index-segment.js';
import type { Loader } from '../loader.js';

/** For each span with chunks in it or below it, the positions of the starts of their anchors. A chunk's move begins a new pass. */
const anchorsBelow = new WeakMap<SpanPass, Map<number, Set<number>>>();

function anchorsIn({ events, spans }: Tables, run: Run, span: number): Set<number> | undefined {
  if (!run.chunks || !run.pass) return undefined;
  let below = anchorsBelow.get(run.pass);
  if (!below) {
    below = new Map();
    anchorsBelow.set(run.pass, below);
    for (const start of run.chunks.overview.seams.usage.keys()) {
      // A run's root holds only what lies in no span.
      if (start === 0) below.set(run.root, new Set([0]));
      let next = spans.spanOf.get(rowInRun(events, run, start));
      for (; spans.start.get(next); next = spans.parent.get(next))
        below.set(next, (below.get(next) ?? new Set()).add(start));
    }
  }
  return below.get(span);
}

/** Whether a span of the hot tables has chunks in it. Its run must be up to date. */
export function isAnchor(tables: Tables, span: number): boolean {
  const run = tables.runOfSpan(span);
  return run !== undefined && anchorsIn(tables, run, span) !== undefined;
}

function* eventsIn(
  part: LoadedPart,
  runId: string | null,
  start: number,
  wanted: ChunkEventsWanted,
): Task<ChunkEvent[]> {
  const { tables, timelines } = part;
  const { events, spans } = tables;
  const { type, audience } = wanted;
  const run = tables.runs.get(runId);
  const visible = run && audience && (yield* timelines.visibleText(run, audience));
  if (!run || visible === null) return [];
  const rows = start ? spans.eventsIn(spans.spanOf.get(tables.rowAt(start))) : spans.ownEvents(run.root);
  const isShown = (row: number) =>
    !visible ||
    (type === 'step' ? visible.showsOutput(speakerOf(tables, row), row) : visible.showsDelta(row));
  return rows
    .filter((row) => !isContext(tables, row) && (!type || events.typeOf(row) === type) && isShown(row))
    .map((row) => ({ ...events.byTime.keyOf(row), bodyBytes: events.bodyBytes.get(row) }));
}

/** See `ChunkEvents`. */
export function anchorEvents(
  { tables, cold, loader }: { tables: Tables; cold: ColdIndex; loader: Loader },
  span: number,
  wanted: ChunkEventsWanted,
): Task<ChunkEvent[]> | null {
  const run = tables.runOfSpan(span);
  const anchors = run && anchorsIn(tables, run, span);
  if (!run || !anchors) return null;
  const start = tables.events.position.get(tables.spans.start.get(span));
  const groups = [...(run.chunks?.all ?? [])]
    .filter(
      (chunk) => (chunk.hasText || !wanted.type) && chunk.anchors.some((each) => anchors.has(each.start)),
    )
    .map(({ first }) => cold.groupAt(first) as RunGroup);
  wanted.meter?.(groups.reduce((sum, group) => sum + (chunkOf(group)?.events ?? 0), 0));
  return (function* () {
    const found: ChunkEvent[] = [];
    for (const group of groups) {
      for (const event of yield* eventsIn(yield* loader.group(group), run.id, start, wanted))
        found.push(event);
      yield;
    }
    return found;
  })();
}
