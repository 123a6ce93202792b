import type { TabsState } from '@graphiql/react';
import { Watched } from '../watched.js';

type Tab = TabsState['tabs'][number];

const REMEMBERED_TABS = 20;

/** The tabs that were closed in this window, so that they can be put back. */
class ClosedTabs extends Watched {
  #open: Tab[] = [];
  #closed: { tab: Tab; index: number }[] = [];

  get last(): Tab | undefined {
    return this.#closed.at(-1)?.tab;
  }

  /** Call it with the open tabs whenever they change. */
  note(tabs: Tab[]): void {
    const gone = this.#open.flatMap((tab, index) =>
      tabs.some(({ id }) => id === tab.id) ? [] : { tab, index },
    );
    this.#open = tabs;
    if (gone.length === 0) return;
    this.#closed = [...this.#closed, ...gone].slice(-REMEMBERED_TABS);
    this.changed();
  }

  /** The open tabs with the last closed one in its old place, which is the active one. */
  takeLast(): TabsState | undefined {
    const closed = this.#closed.pop();
    if (!closed) return undefined;
    this.changed();
    const index = Math.min(closed.index, this.#open.length);
    return { tabs: this.#open.toSpliced(index, 0, closed.tab), activeTabIndex: index };
  }
}

export const closedTabs = new ClosedTabs();
