import { Watched } from '../watched.js';
import type { Feed } from './feed.js';

/** The feed of each tab whose last run was a subscription. It changes whenever one of them does. */
class Feeds extends Watched {
  readonly #byTab = new Map<string, Feed>();

  of(tabId: string | undefined): Feed | undefined {
    return this.#byTab.get(tabId ?? '');
  }

  add(tabId: string, feed: Feed): void {
    this.#byTab.set(tabId, feed);
    feed.watch(() => this.changed());
    this.changed();
  }

  remove(tabId: string): void {
    this.of(tabId)?.stop();
    if (this.#byTab.delete(tabId)) this.changed();
  }

  keepOnly(tabIds: string[]): void {
    for (const tabId of this.#byTab.keys()) if (!tabIds.includes(tabId)) this.remove(tabId);
  }
}

export const feeds = new Feeds();
