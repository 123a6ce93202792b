import type { JsonObject } from '../core/json.js';
import { enqueue, pause } from '../core/scheduler.js';
import { bodyBatches, type EventRecord } from '../event-system/index.js';
import type { Body } from '../events/event.js';
import { type CompiledFilter, compileFilter } from '../events/filter.js';
import type { Store } from '../store/store.js';
import { sitOut } from './feed.js';
import type { Routed } from './route.js';

const READ_EVENTS = 256;
const EVERYTHING = compileFilter({});
const LIVE = { aborted: false, priority: 'urgent' } as const;

/** The feeds whose filters ask for the same keys of the metadata, by the values that they ask for. */
interface Index {
  keys: string[];
  byValues: Map<string, Set<Routed>>;
}

/** Equal for metadata that is equal in these keys. Objects and lists all look alike here; the filter tells them apart. */
function valuesIn(metadata: JsonObject, keys: readonly string[]): string {
  return JSON.stringify(keys.map((key) => (typeof metadata[key] === 'object' ? null : metadata[key])));
}

/** Serves the feeds that filter on bodies. It reads each new body once for all of them, and looks them up by value. */
export class BodyRouter {
  /** Its feeds have been told of every event up to this position. */
  through: number;
  readonly #filters = new Map<Routed, CompiledFilter>();
  readonly #indexes = new Map<string, Index>();
  #following = false;

  constructor(private readonly store: Store) {
    this.through = store.model.head;
  }

  /** Returns the function that removes it. */
  add(filter: CompiledFilter, feed: Routed): () => void {
    const keys = Object.keys(filter.metadata).sort();
    const [name, values] = [JSON.stringify(keys), valuesIn(filter.metadata, keys)];
    const index: Index = this.#indexes.get(name) ?? { keys, byValues: new Map() };
    const feeds = index.byValues.get(values) ?? new Set();
    this.#indexes.set(name, index);
    index.byValues.set(values, feeds.add(feed));
    this.#filters.set(feed, filter);
    return () => {
      if (!this.#filters.delete(feed)) return;
      if (feeds.delete(feed) && feeds.size === 0) index.byValues.delete(values);
      if (index.byValues.size === 0) this.#indexes.delete(name);
    };
  }

  /** Call it when the head has moved. */
  wake(): void {
    if (this.#following) return;
    if (this.#filters.size === 0) this.through = this.store.model.head;
    else {
      this.#following = true;
      enqueue('urgent', () => void this.#follow());
    }
  }

  async #follow(): Promise<void> {
    const { model } = this.store;
    while (this.through < model.head && this.#filters.size > 0) {
      try {
        await this.#routeSome().catch(sitOut);
      } catch {
        // Each feed reads for itself then, and reports the error if it meets it too.
        for (const feed of this.#filters.keys()) feed.scanFrom(this.through + 1);
        this.through = model.head;
      }
    }
    this.through = model.head;
    this.#following = false;
  }

  async #routeSome(): Promise<void> {
    const { store } = this;
    const { head } = store.model;
    const selection = { filter: EVERYTHING, order: 'RECEIVED', head } as const;
    const from = { time: 0, position: this.through };
    const found = await store.run(store.model.events.find(selection, { from }, READ_EVENTS), LIVE);
    const wanted = new Set([...new Set(found.map(({ type }) => type))].filter((type) => this.#wants(type)));
    for (const batch of bodyBatches(found.filter(({ type }) => wanted.has(type)))) {
      const bodies = await store.bodies.read(batch, false, 'urgent');
      if (bodies.includes(null)) await store.follower.catchUp(); // feeds must learn why they are gone
      for (const [index, event] of batch.entries()) {
        const body = bodies[index];
        if (body) this.#route(event, body);
        this.through = event.position;
        const paused = pause('urgent');
        if (paused) await paused;
      }
    }
    this.through = found[READ_EVENTS - 1]?.position ?? head;
    await pause('urgent');
  }

  #wants(type: string): boolean {
    for (const { matchesType } of this.#filters.values()) if (!matchesType || matchesType(type)) return true;
    return false;
  }

  #route(event: EventRecord, body: Body): void {
    for (const { keys, byValues } of this.#indexes.values()) {
      for (const feed of byValues.get(valuesIn(body.metadata, keys)) ?? []) {
        const { matchesType, matchesBody } = this.#filters.get(feed) as CompiledFilter;
        if ((!matchesType || matchesType(event.type)) && matchesBody?.(body, event.type))
          feed.offer(event.position);
      }
    }
  }
}
