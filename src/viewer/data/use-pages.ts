import { useState } from 'preact/hooks';
import { ActivityDocument } from '../generated/graphql.js';
import { useAnswer } from './use-answer.js';
import type { Watch } from './watch.js';

interface Page<Item> {
  nodes: Item[];
  pageInfo: { endCursor: string | null; hasNextPage: boolean };
}

/** A list that grows a page at a time, and is read again when runs change. Give its component a key for each question. */
export function usePages<Item extends { id: string }>(
  read: (watch: Watch, after: string | null) => Promise<Page<Item> | undefined>,
) {
  const [wanted, setWanted] = useState(1);
  const { data, error } = useAnswer(
    async (watch) => {
      const items = new Map<string, Item>();
      let page: Page<Item> | undefined;
      let pages = 0;
      do {
        page = await read(watch, page?.pageInfo.endCursor ?? null);
        for (const item of page?.nodes ?? []) items.set(item.id, item);
      } while (++pages < wanted && page?.pageInfo.hasNextPage);
      return { items: [...items.values()], pages, hasMore: page?.pageInfo.hasNextPage ?? false };
    },
    [wanted],
    { restMs: 1000 * wanted, follow: (watch, refresh) => watch.subscribe(ActivityDocument, {}, refresh) },
  );
  const loadMore = () => data?.hasMore && setWanted(data.pages + 1);
  return { items: data?.items, hasMore: data?.hasMore, loadMore, error };
}
