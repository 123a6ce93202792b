import type { Archive } from '../../event-system/index.js';
import { decodeEntry, type StoredHeader } from '../entry-codec.js';
import { reread } from '../rereading.js';
import type { StoreMemory } from '../store-memory.js';
import type { TaskRunner } from '../task-runner.js';
import { asUnavailable } from '../unavailable.js';
import type { History } from './history.js';
import { readColumns } from './index-segment-blobs.js';
import type { Sizes } from './sizes.js';

interface StoreParts {
  readonly history: History;
  readonly runner: TaskRunner;
  readonly memory: StoreMemory;
}

/** Gives the read model what it has evicted. */
export function archiveOf(store: StoreParts, sizes: Sizes): Archive {
  const { history, runner } = store;
  async function headers(positions: readonly number[]): Promise<(StoredHeader | null)[]> {
    const texts = await history.readHeaders(positions);
    const read = texts.map((text, at) =>
      text === null ? null : (decodeEntry(positions[at] as number, text) as StoredHeader),
    );
    await reread(
      history,
      read.filter((header) => header !== null),
    );
    return read;
  }
  return {
    sizes,
    cacheSpace: store.memory.columns,
    headers: (positions) => headers(positions).catch(asUnavailable),
    columns: (segment, name) => readColumns(history.backEnd, segment, name).catch(asUnavailable),
    run: (task) => runner.run(task),
  };
}
