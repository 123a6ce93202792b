import { pacedInBackground } from '../../core/pacer.js';
import { BodyPack } from '../../log/body-pack.js';
import { BadBlob, orBadBlob } from './blob.js';
import type { SealedBlock } from './block.js';
import { indexAt, replacing } from './catalog.js';
import { toFilterBlob } from './filter-blobs.js';
import type { History } from './history.js';
import { FILTER_VERSION, filterOf } from './text-filter.js';

const isOutdated = ({ filterVersion = 1 }: SealedBlock) => filterVersion < FILTER_VERSION;

/**
 * Makes anew the filters that an earlier release wrote, the latest first, for as long as `goesOn` says so.
 * Until then a search opens each of those blocks. One whose bodies are damaged keeps its filter.
 */
export async function renewFilters({ catalog, blocks }: History, goesOn: () => boolean): Promise<void> {
  for (const { last, blocks: sealed } of catalog.live.toReversed()) {
    for (const { bodies, packBytes } of sealed.filter(isOutdated)) {
      /** An erasure or another server may have replaced the block since. */
      const find = () => {
        const segment = catalog.live[indexAt(catalog.live, last)];
        const block = segment?.blocks.find((each) => each.bodies === bodies && isOutdated(each));
        return segment && block && { segment, block };
      };
      if (!goesOn()) return;
      if (!find()) continue;
      const pack = await blocks.inflate(bodies, packBytes).catch(orBadBlob);
      if (pack instanceof BadBlob) continue;
      const blob = toFilterBlob(await pacedInBackground(filterOf(new BodyPack(pack))));
      await catalog.swap(() => {
        const found = find();
        if (!found) return null;
        const block = { ...found.block, filter: blob.id, filterVersion: FILTER_VERSION };
        return replacing(found.segment, found.block, { block, blobs: [blob] });
      });
    }
  }
}
