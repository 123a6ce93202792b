import type { TabsState } from '@graphiql/react';
import type { GraphiQLProps } from 'graphiql';

/** The editors' contents. Tabs are kept by the tab store, and headers, which may hold a token, by nothing. */
const NOT_STORED = /^graphiql:(?:tabState|query|variables|headers|shouldPersistHeaders)$/;
const HISTORY = /^graphiql:(queries|favorites)$/;
/** As GraphiQL's history panel says. Favourites have no limit. */
const HISTORY_LENGTH = 20;

/** The items of a history list, each as JSON and without its headers. */
function itemsIn(text: string | null | undefined, list: string): string[] {
  const items: object[] = JSON.parse(text ?? '{}')[list] ?? [];
  return items.map((item) => JSON.stringify({ ...item, headers: undefined }));
}

/** What GraphiQL takes for the browser's storage. It opens on the given tabs. */
export function createStorage(opening: TabsState): NonNullable<GraphiQLProps['storage']> {
  /** Each history list as this window last knew it. */
  const known = new Map<string, string | null>();
  const ownKeys = () => Object.keys(localStorage).filter((key) => /^(?:eventail:)?graphiql:/.test(key));
  return {
    getItem(key) {
      if (key === 'graphiql:tabState') return JSON.stringify(opening);
      if (NOT_STORED.test(key)) return null;
      const text = localStorage.getItem(key);
      known.set(key, text);
      return text;
    },
    setItem(key, text) {
      if (NOT_STORED.test(key)) return;
      const list = HISTORY.exec(key)?.[1];
      if (!list) return localStorage.setItem(key, text);
      // GraphiQL writes a list whole. Only its change is applied, which keeps what other windows have added.
      const [before, after] = [itemsIn(known.get(key), list), itemsIn(text, list)];
      const kept = itemsIn(localStorage.getItem(key), list).filter(
        (item) => after.includes(item) || !before.includes(item),
      );
      const items = new Set([...kept, ...after.filter((item) => !before.includes(item))]);
      const latest = [...items].slice(list === 'queries' ? -HISTORY_LENGTH : 0);
      localStorage.setItem(key, `{"${list}":[${latest}]}`);
      known.set(key, text);
    },
    removeItem: (key) => localStorage.removeItem(key),
    get length() {
      return ownKeys().length;
    },
    clear() {
      for (const key of ownKeys()) localStorage.removeItem(key);
    },
  };
}
