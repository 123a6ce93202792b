import { pacedInBackground } from '../../core/pacer.js';
import { PositionSet } from '../../core/position-set.js';
import { pause } from '../../core/scheduler.js';
import type { BodyRef } from '../../event-system/index.js';
import type { LogEntry } from '../../log/log.js';
import { BadBlob, toBlob } from './blob.js';
import { BlockWriter, encodeHeaders, encodePositions, type NewBlock, type SealedBlock } from './block.js';
import { asDead, replacing, type Swap } from './catalog.js';
import type { History } from './history.js';
import type { Sizes } from './sizes.js';

const SLICE_REFS = 16_384;

/**
 * Removes entries from the rows and from every block that has a copy of them, in commits that are each small.
 * A run's first entry is removed no sooner than its others.
 */
export async function removeEntries(history: History, sizes: Sizes, refs: readonly BodyRef[]): Promise<void> {
  const { catalog } = history;
  const gone = await pacedInBackground(setOf(refs));
  // Rows go first, so that no new draft can copy them.
  await removeFromRows(history, sizes, gone);
  await catalog.refresh();
  for (let below = gone.last + 1; below > gone.first; await pause()) {
    await catalog.retrying(async () => {
      const segment = catalog.live.findLast((each) => each.first < below && gone.hasAny(each));
      // In a segment, a run's earlier entries are never in a later block.
      const block = segment && (await history.blocks.holding(segment, (at) => gone.has(at))).at(-1);
      if (!segment || !block) {
        below = segment?.first ?? 0;
        return;
      }
      const rest = await without(history, block, gone);
      await erase(history, gone, { ...replacing(segment, block, rest), erase: [] });
    });
  }
  await catalog.sweep();
  if (catalog.unwiped) await erase(history, gone, { erase: [] });
}

function* setOf(refs: readonly BodyRef[]): Generator<undefined, PositionSet> {
  let [first, last] = [Number.POSITIVE_INFINITY, 0];
  for (const [index, { position }] of refs.entries()) {
    first = Math.min(first, position);
    last = Math.max(last, position);
    if (index % SLICE_REFS === 0) yield;
  }
  const set = new PositionSet(first, last);
  for (const [index, { position }] of refs.entries()) {
    set.add(position);
    if (index % SLICE_REFS === 0) yield;
  }
  return set;
}

/** Commits a step, and with it kills the drafts that may hold copies. */
async function erase({ catalog }: History, gone: PositionSet, step: Swap): Promise<void> {
  await catalog.swap(() => {
    const drafts = catalog.drafts.filter((draft) => gone.hasAny(draft));
    const { replace = [], manifests = [] } = step;
    return { ...step, replace: [...replace, ...drafts], manifests: [...manifests, ...drafts.map(asDead)] };
  });
}

/** The latest go first. A row is written anew whole, so a step is as large as the rows that it touches. */
async function removeFromRows(history: History, sizes: Sizes, gone: PositionSet): Promise<void> {
  const { backEnd } = history;
  const oldest = Math.max(gone.first, (await backEnd.read(0, 1))[0]?.position ?? 0);
  for (let next = gone.last; next >= oldest; await pause()) {
    const positions: number[] = [];
    for (let looked = 1; next >= oldest && positions.length < sizes.stepRows; next--, looked++) {
      if (gone.has(next)) positions.push(next);
      if (looked % SLICE_REFS === 0) await pause();
    }
    const rows = await backEnd.rowsAt(positions.reverse(), ['bytes']);
    for (let index = rows.length - 1, bytes = 0; index >= 0; index--) {
      bytes += rows[index]?.bytes ?? 0;
      if (bytes < sizes.stepBytes && index > 0) continue;
      const below = rows[index - 1]?.position ?? 0;
      const step = positions.splice(positions.findLastIndex((position) => position <= below) + 1);
      await erase(history, gone, { erase: step });
      bytes = 0;
      await pause();
    }
  }
}

/** A block written anew from the entries that stay, so that nothing of the others is in its pool or its filter. */
async function without(history: History, block: SealedBlock, gone: PositionSet): Promise<NewBlock | null> {
  const entries = await history.blocks.entriesOf(block);
  const kept = entries.filter(({ position }) => !gone.has(position));
  if (kept.length === 0) return null;
  const pack = await history.blocks.packOf(block).catch(async (error) => {
    if (error instanceof BadBlob && (await history.catalog.damageOf(error))) return null;
    throw error;
  });
  if (!pack) return withoutBodies(block, kept);
  const writer = new BlockWriter();
  for (const [index, entry] of entries.entries()) {
    if (gone.has(entry.position)) continue;
    writer.add(entry, pack.bytesOf(index));
    await pause();
  }
  return writer.finish();
}

/** Damaged bodies may still hold erased text, so they go whole. Their new id names no blob, which reads as damage. */
async function withoutBodies(old: SealedBlock, kept: readonly LogEntry[]): Promise<NewBlock> {
  const blobs = await Promise.all([
    toBlob(encodePositions(kept.map(({ position }) => position))),
    toBlob(encodeHeaders(kept.map(({ header }) => header))),
  ]);
  const [{ id: positions }, { id: headers }] = blobs;
  const block = {
    ...old,
    entries: kept.length,
    positions,
    headers,
    bodies: old.bodies + 1,
    filter: old.filter + 1,
  };
  return { block, blobs };
}
