import type { Bookmark } from './bookmarks.js';

/**
 * The bookmarks that dropped connections have left on this server, up to a bound. Past it, the principals that have
 * left the most lose their oldest, so one that connects and drops in a loop pushes out only its own.
 */
export class LeftBookmarks {
  readonly #byPrincipal = new Map<string, Map<string, Bookmark>>();
  #size = 0;

  constructor(
    private readonly most: number,
    private readonly evict: (bookmark: Bookmark) => void,
  ) {}

  add(principal: string, bookmark: Bookmark): void {
    this.delete(principal, bookmark.key);
    const left = this.#byPrincipal.get(principal) ?? new Map<string, Bookmark>();
    this.#byPrincipal.set(principal, left.set(bookmark.key, bookmark));
    if (++this.#size > this.most) this.#trim();
  }

  /** Its subscriber is back. */
  delete(principal: string, key: string): void {
    const left = this.#byPrincipal.get(principal);
    if (!left?.delete(key)) return;
    this.#size--;
    if (left.size === 0) this.#byPrincipal.delete(principal);
  }

  /** Frees a hundredth at a time, since it sorts all principals. None loses more than half. */
  #trim(): void {
    const target = Math.floor(this.most * 0.99);
    for (const [principal, left] of [...this.#byPrincipal].sort(([, a], [, b]) => b.size - a.size)) {
      const kept = Math.floor(left.size / 2);
      for (const bookmark of left.values()) {
        if (this.#size <= target) return;
        if (left.size <= kept) break;
        this.delete(principal, bookmark.key);
        this.evict(bookmark);
      }
    }
  }
}
