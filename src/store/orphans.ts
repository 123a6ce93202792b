import { hashJson } from '../core/hash.js';
import {
  type ErasableRun,
  type ReadModel,
  type RunFilter,
  type Task,
  wantedLabels,
} from '../event-system/index.js';
import type { Tombstone } from './entry-codec.js';

/** The position of a run's first event, and then a hash of each label and thread of the erased runs above it. */
export type Orphan = [firstPosition: number, ...hashes: number[]];

const labelHash = (key: string, value: string) => hashJson(['label', key, value]);
const threadHash = (id: string) => hashJson(['thread', id]);

/**
 * The delegates that have outlived their parent, as `deleteRun` and retention let them. Often only the parent said whose
 * they were. So its tombstone keeps hashes of its labels and thread, and erasing by those still finds the delegates.
 */
export class Orphans {
  readonly #hashes = new Map<number, number[]>();

  constructor(private readonly model: ReadModel) {}

  add({ runs, orphans = [] }: Tombstone): void {
    // At a start, the tombstone of a run that has been removed since comes later, and takes it out again.
    for (const [firstPosition, ...hashes] of orphans) this.#hashes.set(firstPosition, hashes);
    for (const firstPosition of runs) this.#hashes.delete(firstPosition);
  }

  /** What to keep for the delegates of a run that is about to be erased without them. */
  *leftBy(parentId: string, delegates: readonly ErasableRun[]): Task<Orphan[]> {
    if (delegates.length === 0) return [];
    const hashes = new Set<number>();
    const seen = new Set<string>();
    for (let links = yield* this.model.runs.links(parentId); links && !seen.has(links.id); ) {
      seen.add(links.id);
      for (const { key, value } of links.labels) hashes.add(labelHash(key, value));
      if (links.thread) hashes.add(threadHash(links.thread.value));
      for (const hash of this.#hashes.get(links.firstPosition) ?? []) hashes.add(hash);
      links = yield* this.model.runs.links(links.parent?.value ?? null);
    }
    return hashes.size === 0 ? [] : delegates.map(({ firstPosition }) => [firstPosition, ...hashes]);
  }

  /** For each orphan that has lost something which a filter asks for, a filter that asks the rest of that run alone. */
  *filtersFor(filter: RunFilter): Task<RunFilter[]> {
    const labels = Object.entries(filter.labels ?? {}).map(([key, value]) => ({
      entry: [key, value] as const,
      hashes: wantedLabels({ [key]: value }).flatMap(([name, values]) =>
        values.map((each) => labelHash(name, each)),
      ),
    }));
    const thread = filter.threadId ? threadHash(filter.threadId) : 0;
    const filters: RunFilter[] = [];
    for (const [firstPosition, lost] of this.#hashes) {
      const others = labels.filter(({ hashes }) => !hashes.some((hash) => lost.includes(hash)));
      if (others.length < labels.length || lost.includes(thread)) {
        const [{ runId: id = null } = {}] = yield* this.model.events.at([firstPosition]);
        const threadId = lost.includes(thread) ? null : filter.threadId;
        if (id !== null && (filter.id ?? id) === id)
          filters.push({
            ...filter,
            id,
            threadId,
            labels: Object.fromEntries(others.map(({ entry }) => entry)),
          });
      }
      yield;
    }
    return filters;
  }
}
