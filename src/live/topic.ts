import type { Grant, Watch } from '../event-system/index.js';
import type { CompiledFilter } from '../events/filter.js';
import type { CursorValue } from '../store/cursors.js';
import type { Share } from './share.js';

/** Each event that matches a filter, once, in log order. */
export interface EventTopic {
  kind: 'events';
  filter: CompiledFilter;
  /** Only what this shows, in the order of its scope's log. */
  grant?: Grant | null;
  after: CursorValue | null;
  /** Where to begin without `after`. */
  from: 'NOW' | 'BEGINNING';
  /** Whether deliveries will read bodies. They are then loaded first, so that no outage can spoil one. */
  withBodies: boolean;
  /** Its subscriber's share of the urgent lane, if that is bounded. */
  share?: Share | undefined;
}

/** The things that a watch of the read model reports. Of several states of one thing, only the last must arrive. */
export interface StateTopic<Item> {
  kind: 'states';
  after: CursorValue | null;
  /** Without `after`, whether its watch begins with everything there is, or with the next change. */
  from: 'NOW' | 'BEGINNING';
  /** @param after The subscriber has all changes up to this position. */
  watch(wake: () => void, after: number | null): Watch<Item>;
  /** Equal for two states of one thing. */
  idOf(item: Item): string;
  share?: Share | undefined;
}

/** What a subscription asks for. It is only a description: the hub opens it. */
export type Topic = EventTopic | StateTopic<unknown>;
