import type { CacheSpace } from '../../core/single-flight-cache.js';
import type { Header } from '../header.js';
import type { ChunkSizes } from '../part/chunk.js';
import { type Task, waitFor } from '../task.js';

export const COLUMN_SETS = ['events', 'runs', 'spans', 'streams', 'rollups', 'filter', 'summaries'] as const;
export type ColumnSetName = (typeof COLUMN_SETS)[number];

/** The store, as far as the cold index needs it. */
export interface Archive {
  /** In the order asked; null for an event that has been removed from the log. */
  headers(positions: readonly number[]): Promise<(Header | null)[]>;
  /** Null if it is damaged, or if its segment has been replaced. */
  columns(segment: number, name: ColumnSetName): Promise<Buffer | null>;
  run<T>(task: Task<T>): T | Promise<T>;
  /** The memory for what has been fetched. */
  readonly cacheSpace: CacheSpace;
  readonly sizes: ChunkSizes;
}

const FETCH_EVENTS = 2000;

/** Fetches many headers a slice at a time. */
export function* fetchHeaders<T>(
  positions: readonly number[],
  fetch: (some: number[]) => Promise<T[]>,
): Task<T[]> {
  const headers: T[] = [];
  for (let from = 0; from < positions.length; from += FETCH_EVENTS)
    headers.push(...(yield* waitFor(() => fetch(positions.slice(from, from + FETCH_EVENTS)))));
  return headers;
}
