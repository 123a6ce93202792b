import { pacedInBackground } from '../../core/pacer.js';
import { BadBlob, orBadBlob } from './blob.js';
import { BodyPack } from './body-pack.js';
import { indexAt, replacing } from './catalog.js';
import { toFilterBlob } from './filter-blobs.js';
import type { History } from './history.js';
import type { SealedRecord } from './record.js';
import { FILTER_VERSION, filterOf } from './text-filter.js';

const isOutdated = ({ filterVersion = 1 }: SealedRecord) => filterVersion < FILTER_VERSION;

/**
 * Makes anew the filters that an earlier release wrote, the latest first, for as long as `goesOn` says so.
 * Until then a search opens each of those records. One whose bodies are damaged keeps its filter.
 */
export async function renewFilters({ catalog, records }: History, goesOn: () => boolean): Promise<void> {
  for (const { last, records: sealed } of catalog.live.toReversed()) {
    for (const { bodies, packBytes } of sealed.filter(isOutdated)) {
      /** An erasure or another server may have replaced the record since. */
      const find = () => {
        const segment = catalog.live[indexAt(catalog.live, last)];
        const record = segment?.records.find((each) => each.bodies === bodies && isOutdated(each));
        return segment && record && { segment, record };
      };
      if (!goesOn()) return;
      if (!find()) continue;
      const pack = await records.inflate(bodies, packBytes).catch(orBadBlob);
      if (pack instanceof BadBlob) continue;
      const blob = toFilterBlob(await pacedInBackground(filterOf(new BodyPack(pack))));
      await catalog.swap(() => {
        const found = find();
        if (!found) return null;
        const record = { ...found.record, filter: blob.id, filterVersion: FILTER_VERSION };
        return replacing(found.segment, found.record, { record, blobs: [blob] });
      });
    }
  }
}
