import { factsOf } from '../../conventions/index.js';
import type { Parts } from '../cold/parts.js';
import type { Run } from '../hot/run.js';
import type { Tables } from '../hot/tables.js';
import { hasConflict, THREAD_KEY } from '../part/conflicts.js';
import { eachPart } from '../part/index-part.js';
import { type ListedRun, withDelegates } from '../part/listed-run.js';
import type { RunFilter } from '../part/run-filter.js';
import { wantedLabels } from '../part/run-filter.js';
import { eachBody, type Task } from '../task.js';
import { RunMatcher } from './run-matcher.js';

const SLICE_EVENTS = 1024;

/** A key, and the values that match. */
type Wanted = [key: string, values: string[]];

/** The runs whose events give two values for one of some keys. */
function* withConflict(parts: Parts, keys: readonly string[]): Task<ListedRun[]> {
  let found: ListedRun[] = [];
  yield* eachPart((yield* parts.runSnapshot()).withConflict(keys), [], function* (part) {
    found = found.concat(yield* part.runsWithConflict(keys));
  });
  return found;
}

/** Whether any event of a run gives one of some values. The index does not keep them all, so this reads bodies. */
function* givesValue(parts: Parts, listedRun: ListedRun, wanted: Wanted): Task<boolean> {
  const { tables, run } = (yield* parts.inTables(listedRun)) ?? {};
  if (!tables || !run) return false;
  // Chunks may come and go meanwhile, so those before and after are read.
  const before = parts.chunksOf(run);
  if (yield* givesValueIn(tables, run, wanted)) return true;
  const chunks = new Map([...before, ...parts.chunksOf(run)].map(({ chunk, load }) => [chunk, load]));
  for (const load of chunks.values()) {
    const { tables: own } = yield* load();
    const inChunk = own.runs.get(run.id);
    if (inChunk && (yield* givesValueIn(own, inChunk, wanted))) return true;
  }
  return false;
}

function* givesValueIn(tables: Tables, run: Run, [key, values]: Wanted): Task<boolean> {
  const { events } = tables;
  let isGiven = false;
  for (let position = 0; !isGiven && !run.isDropped; yield) {
    const slice = run.byPosition.slice({ time: 0, position }, events.byPosition, SLICE_EVENTS);
    if (slice.length === 0) break;
    position = events.position.get(slice.at(-1) as number);
    const rows = slice.filter((row) => !events.isAnnotation(row));
    if (key === THREAD_KEY) {
      isGiven = rows.some((row) => values.includes(events.names.text(events.threadOf(row)) ?? ''));
      continue;
    }
    yield* eachBody(
      rows.map((row) => tables.record(row)),
      (record, body) => {
        const labels = factsOf({ ...record, ...body }).extra?.labels ?? [];
        isGiven ||= labels.some(([each, value]) => each === key && values.includes(value));
        return !isGiven;
      },
    );
  }
  return isGiven;
}

/** The run itself if it has a key, else the nearest run above it that has. A thread is not inherited. */
function sourceOf(run: ListedRun, key: string): ListedRun | undefined {
  if (key === THREAD_KEY) return run;
  const line = new Set([run]);
  for (const each of line) {
    if (each.links.labels.some((label) => label.key === key)) return each;
    if (each.parent) line.add(each.parent);
  }
  return undefined;
}

/**
 * Of the runs that have two values for one of a filter's labels or for its thread, and of their delegates, those
 * that match it if every value counts.
 */
export function* matchesByAnyValue(
  parts: Parts,
  { labels, threadId, ...others }: RunFilter,
): Task<ListedRun[]> {
  const wanted: Wanted[] = wantedLabels(labels);
  if (threadId) wanted.push([THREAD_KEY, [threadId]]);
  if (wanted.length === 0) return [];

  function* has(run: ListedRun, [key, values]: Wanted): Task<boolean> {
    const source = run.isDropped ? undefined : sourceOf(run, key);
    if (!source) return false;
    if (hasConflict(source.conflicts, key)) return yield* givesValue(parts, source, [key, values]);
    const own =
      key === THREAD_KEY ? source.links.thread : source.links.labels.find((label) => label.key === key);
    return values.includes(own?.value ?? '');
  }

  const matcher = new RunMatcher(parts, others);
  const found: ListedRun[] = [];
  for (const shared of yield* withConflict(
    parts,
    wanted.map(([key]) => key),
  )) {
    for (const run of yield* matcher.select([...withDelegates(shared)])) {
      let matches = true;
      for (const each of wanted) matches &&= yield* has(run, each);
      if (matches) found.push(run);
    }
  }
  return found;
}
