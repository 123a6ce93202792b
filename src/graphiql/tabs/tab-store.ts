import type { TabsState } from '@graphiql/react';
import { Watched } from '../watched.js';
import { EXAMPLES } from './examples.js';

/** Each tab has a record of its own under this prefix, so a window never writes over a tab that it has not changed. */
const TAB = 'eventail:graphiql:tab:';
const ORDER = 'eventail:graphiql:order';
/** In the session's storage, since each window has its own. */
const ACTIVE = 'eventail:graphiql:active';
/** The record of an example that was closed. One that is untouched has no record, and so follows new releases. */
const CLOSED = 'closed';

interface Content {
  query: string | null;
  variables?: string | null;
}

const recordOf = ({ query, variables }: Content) =>
  JSON.stringify({ query: query ?? '', variables: variables ?? '' });

function read(key: string): string | undefined {
  const example = EXAMPLES.get(key);
  return localStorage.getItem(TAB + key) ?? (example && recordOf({ query: example }));
}

function readOrder(): string[] {
  const stored = Object.keys(localStorage).filter((key) => key.startsWith(TAB));
  const listed: string[] = JSON.parse(localStorage.getItem(ORDER) ?? '[]');
  const keys = new Set([...listed, ...EXAMPLES.keys(), ...stored.map((key) => key.slice(TAB.length))]);
  return [...keys].filter((key) => (read(key) ?? CLOSED) !== CLOSED);
}

/**
 * Keeps the tabs in the browser's storage, which all windows share. If two windows change one tab, both
 * versions are kept. Headers and results are never stored.
 */
export class TabStore extends Watched {
  /** Whether the storage refused the latest change. */
  isFull = false;
  /** For each tab in this window: the key of its record, and the record as this window last read or wrote it. */
  readonly #known = new Map<string, { key: string; record: string }>();
  #order = '';

  load(): TabsState {
    const keys = readOrder();
    if (keys.length === 0) keys.push(newKey());
    const tabs = keys.map((key) => {
      const record = read(key) ?? recordOf({ query: '' });
      this.#known.set(key, { key, record });
      const { query, variables } = JSON.parse(record);
      const title = /^[^#\n]*\b(?:query|mutation|subscription)\s+(\w+)/m.exec(query)?.[1] ?? '<untitled>';
      const unset = { headers: null, operationName: null, response: null, lastSavedQuery: null };
      return { id: key, hash: '', title, query, variables, ...unset };
    });
    this.#order = JSON.stringify(keys);
    return { tabs, activeTabIndex: Math.max(0, keys.indexOf(sessionStorage.getItem(ACTIVE) ?? '')) };
  }

  save({ tabs, activeTabIndex }: TabsState): void {
    this.#attempt(() => {
      for (const id of this.#known.keys()) if (!tabs.some((tab) => tab.id === id)) this.#close(id);
      const keys = tabs.map((tab) => this.#write(tab.id, recordOf(tab)));
      sessionStorage.setItem(ACTIVE, keys[activeTabIndex] ?? '');
      if (JSON.stringify(keys) === this.#order) return;
      localStorage.setItem(ORDER, JSON.stringify([...new Set([...keys, ...readOrder()])]));
      this.#order = JSON.stringify(keys);
    });
  }

  /** Returns the key of the tab's record. */
  #write(id: string, record: string): string {
    const known = this.#known.get(id);
    if (known?.record === record) return known.key;
    // An example that is reopened untouched goes on following new releases.
    if (!known && read(id) === CLOSED && record === recordOf({ query: EXAMPLES.get(id) ?? null })) {
      localStorage.removeItem(TAB + id);
      this.#known.set(id, { key: id, record });
      return id;
    }
    const key = known && read(known.key) === known.record ? known.key : newKey();
    localStorage.setItem(TAB + key, record);
    this.#known.set(id, { key, record });
    return key;
  }

  #close(id: string): void {
    const known = this.#known.get(id);
    this.#known.delete(id);
    // What another window has changed since is not what was closed here.
    if (!known || read(known.key) !== known.record) return;
    if (EXAMPLES.has(known.key)) localStorage.setItem(TAB + known.key, CLOSED);
    else localStorage.removeItem(TAB + known.key);
  }

  #attempt(change: () => void): void {
    const wasFull = this.isFull;
    try {
      change();
      this.isFull = false;
    } catch (error) {
      if ((error as Error).name !== 'QuotaExceededError') throw error;
      this.isFull = true;
    }
    if (this.isFull !== wasFull) this.changed();
  }
}

/** `crypto.randomUUID` is missing from pages served over plain HTTP. */
function newKey(): string {
  return crypto.getRandomValues(new Uint32Array(3)).join('-');
}
