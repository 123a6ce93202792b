import { labelValue } from '../../conventions/index.js';
import { hasConflict, THREAD_KEY } from '../part/conflicts.js';
import type { RunLinks } from '../part/run-links.js';
import type { Reader } from '../read-model.js';
import type { Task } from '../task.js';
import type { Scope } from './grant.js';

/** The scopes that name the same things, such as a thread and the label `user`, by their values for those. */
interface Shape<Entry> {
  byRun: boolean;
  byThread: boolean;
  keys: string[];
  entries: Map<string, Set<Entry>>;
}

/** Whom some new events of a run concern. */
export interface Concerned<Entry> {
  entries: Entry[];
  /** Whether they may have brought earlier events into a scope, of this run or of those below it. */
  joins: boolean;
}

const textOf = (values: (string | undefined)[]) => (values.length === 1 ? values[0] : JSON.stringify(values));

/**
 * The entries of one shape whose scope holds a run. It follows the same rules as `Members`.
 * @param line The runs above it from the top down, and then the run itself.
 */
function holding<Entry>(
  { byRun, byThread, keys, entries }: Shape<Entry>,
  line: readonly RunLinks[],
): Set<Entry>[] {
  let held: Set<Entry>[] = [];
  let inherited: (string | undefined)[] = [];
  for (const { id, thread, labels: own, conflicts } of line) {
    const labels = keys.map((key, at) =>
      hasConflict(conflicts, key)
        ? undefined
        : (own.find((label) => label.key === key)?.value ?? inherited[at]),
    );
    const hasTwoThreads = byThread && hasConflict(conflicts, THREAD_KEY);
    if (hasTwoThreads || labels.some((value, at) => value !== inherited[at])) held = [];
    inherited = labels;
    const values = [...(byRun ? [id] : []), ...(byThread ? [thread?.value] : []), ...labels];
    const matching = !hasTwoThreads && entries.get(textOf(values) as string);
    if (matching && matching !== held.at(-1)) held.push(matching);
  }
  return held;
}

/** Finds the scopes that hold a run, in a time that does not depend on how many scopes there are. */
export class ScopeIndex<Entry> {
  readonly #shapes = new Map<string, Shape<Entry>>();

  constructor(private readonly whole: Reader) {}

  /** Returns the function that removes it. */
  add({ runId, threadId, labels = {} }: Scope, entry: Entry): () => void {
    const keys = Object.keys(labels).sort();
    const named = {
      byRun: runId !== undefined,
      byThread: threadId !== undefined,
      keys: keys.map(labelValue),
    };
    const name = JSON.stringify(named);
    const shape = this.#shapes.get(name) ?? { ...named, entries: new Map<string, Set<Entry>>() };
    const text = textOf([runId, threadId, ...keys.map((key) => labels[key])].filter(Boolean)) as string;
    const entries = shape.entries.get(text) ?? new Set();
    this.#shapes.set(name, shape);
    shape.entries.set(text, entries.add(entry));
    return () => {
      if (!entries.delete(entry) || entries.size > 0) return;
      shape.entries.delete(text);
      if (shape.entries.size === 0) this.#shapes.delete(name);
    };
  }

  /** @param from The position of the first of the new events. */
  *concerned(runId: string, from: number): Task<Concerned<Entry>> {
    const entries: Entry[] = [];
    const links = yield* this.#gather(runId, entries);
    if (!links) return { entries, joins: false };
    let linkedAt = Math.max(links.arrivedAt, links.thread?.since ?? 0, links.parent?.since ?? 0);
    for (const { since } of links.labels) linkedAt = Math.max(linkedAt, since);
    const joins = links.adoptedAt >= from || (linkedAt >= from && linkedAt > links.firstPosition);
    if (joins && links.mayHaveDelegates)
      for (const id of (yield* this.whole.runs.idsWithDelegates({ id: runId }, Infinity)) ?? [])
        yield* this.#gather(id, entries);
    return { entries: entries.length > 1 ? [...new Set(entries)] : entries, joins };
  }

  /** Adds the entries whose scope holds a run. */
  *#gather(runId: string, found: Entry[]): Task<RunLinks | null> {
    const own = yield* this.whole.runs.links(runId);
    if (!own) return null;
    const line = [own];
    const seen = own.parent && new Set([runId]);
    for (let { parent } = own; parent && !seen?.has(parent.value); ) {
      const links = yield* this.whole.runs.links(parent.value);
      seen?.add(parent.value);
      if (links) line.push(links);
      parent = links?.parent ?? null;
    }
    line.reverse();
    for (const shape of this.#shapes.values())
      for (const entries of holding(shape, line)) for (const entry of entries) found.push(entry);
    return own;
  }
}
