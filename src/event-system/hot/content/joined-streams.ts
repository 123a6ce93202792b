import { LRUCache } from 'lru-cache';
import { readField } from '../../../events/fields.js';
import { skeletonOf, UNKNOWN } from '../../../events/text/skeleton.js';
import type { BodyRef } from '../../header.js';
import { eachBody, type Task } from '../../task.js';
import type { Run } from '../run.js';
import type { Tables } from '../tables.js';
import { deltaStream } from './streamed-text.js';

// A text may run across deltas, and then no single body has it. So a search also needs each stream joined.

/** The most bytes of delta bodies that are joined at once. */
export const MOST_JOINED_BYTES = 8 * 1024 * 1024;

export interface Delta extends BodyRef {
  /** Its run's first position. */
  run: number;
  stream: string;
}

/** In time order. The run must be up to date. */
export function deltasOf(tables: Tables, run: Run): Delta[] {
  const { position, bodyBytes } = tables.events;
  const deltas: Delta[] = [];
  for (const row of run.byTime.toArray()) {
    const stream = deltaStream(tables, row);
    if (stream)
      deltas.push({
        position: position.get(row),
        bodyBytes: bodyBytes.get(row),
        run: run.firstPosition,
        stream,
      });
  }
  return deltas;
}

export const bytesOf = (deltas: readonly Delta[]) =>
  deltas.reduce((sum, { bodyBytes }) => sum + bodyBytes, 0);

export function* joinStreams(deltas: readonly Delta[]): Task<{ run: number; text: string }[]> {
  const joined = new Map<string, { run: number; text: string }>();
  yield* eachBody(deltas, ({ run, stream }, { details }) => {
    if (!joined.has(stream)) joined.set(stream, { run, text: '' });
    (joined.get(stream) as { text: string }).text += readField(details, 'content') ?? '';
  });
  return [...joined.values()];
}

/** The skeletons of what a search finds in runs but in none of their bodies: their joined streams, and their names. */
export class RunSkeletons {
  readonly #known = new LRUCache<Run, { skeleton: string; changedAt: number; revisions: number }>({
    maxSize: 8_000_000,
    sizeCalculation: ({ skeleton }) => 100 + skeleton.length,
  });

  constructor(private readonly tables: Tables) {}

  *of(run: Run): Task<string> {
    const { events, updater } = this.tables;
    const known = this.#known.get(run);
    if (known?.changedAt === run.changedAt && known.revisions === run.revisions) return known.skeleton;
    yield* updater.updateInSlices(run);
    if (run.isDropped || run.isCut) return UNKNOWN;
    const { changedAt, revisions } = run;
    const types = new Set(run.byTime.toArray().map((row) => events.typeOf(row)));
    const names = [run.id, ...run.agents.map((agent) => events.names.text(agent)), ...types];
    const deltas = deltasOf(this.tables, run);
    if (bytesOf(deltas) > MOST_JOINED_BYTES) return UNKNOWN;
    let skeleton = skeletonOf(names.join('\n'));
    for (const { text } of yield* joinStreams(deltas)) skeleton += skeletonOf(text);
    if (!run.isDropped) this.#known.set(run, { skeleton, changedAt, revisions });
    return skeleton;
  }

  forget(run: Run): void {
    this.#known.delete(run);
  }
}
