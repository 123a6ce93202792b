/** `Amounts` as JSON keeps them, with null for NaN. */
export type StoredAmounts = (number | null)[];

/** What the work of a chunk adds to the span that it lies in. */
export interface Anchor {
  /** The position of that span's start; 0 for the top of the run. */
  start: number;
  /** The usage of the spans and calls that lie directly in it, and of all `step_cost` events below it. */
  children: StoredAmounts;
  steps: StoredAmounts;
  /** Whether one of the steps that lie directly in it reports a cost. */
  hasStepCost: boolean;
}

/** A start that abandoned an earlier span, as an agent does that begins anew. */
export type Abandonment = [abandoned: number, by: number, time: number];

/**
 * Some old events of a long run, or of those without a run, which leave memory while the run stays. A chunk holds whole
 * spans. The long spans around those stay in memory, and are its *anchors*.
 *
 * This is what memory keeps of it, so that the spans on either side can be worked out without the other. Events are
 * named by their positions.
 */
export interface Chunk {
  runId: string | null;
  /** Its run's first position; 0 for events without a run. */
  run: number;
  /** It takes account of the log up to this position. */
  asOf: number;
  first: number;
  last: number;
  events: number;
  /** Every flag that one of its events has. */
  flags: number;
  /** The other events that are read with it: those of its anchors, and those that say what its run is. */
  context: number[];
  anchors: Anchor[];

  /** Those that have one side in it or in its context, and the other elsewhere. */
  abandonments: Abandonment[];
  /** The same for links: the id of the parent, and the start of the span that its children lie in, or 0. */
  links: [parent: string, span: number][];
  /** Failures that stay in memory, and lie too far back to be paired with a new one. */
  loneFailures: number[];
  /**
   * For its open spans, the next open one of the same kind and agent, with their anchor. While that *guard* is open,
   * no new event falls into the chunk.
   */
  guards: [guard: number, anchor: number][];
  /** Three numbers for each agent: the hash of its name or 0, and the times between which a late event may change the chunk. */
  times: number[];

  /** What it adds to its run's totals, by their slots. */
  totals: [slot: number, count: number][];
  /** Its calls of the tools and arguments that its run repeats most. */
  repeats: [key: string, count: number][];
  /** Whether it has an agent or a model call that lies in no other. */
  hasTopCalls: boolean;
  /** Whether it has deltas or steps, which are text of its anchors too. */
  hasText: boolean;
  /** The last position at which one of its texts became due, or 0; and whether one still waits for a parent. See text-timeline.ts. */
  releasedAt: number;
  hasWaitingText: boolean;
  /** The position at which its run became long, or 0 for events without a run. No text has waited for the run's end since. */
  longSince: number;
  /** In pairs: the position of an event whose text had to wait until then, and the one at which it was judged. */
  judgedAt: number[];
}

/** How runs are cut into chunks. */
export interface ChunkSizes {
  chunkEvents: number;
  longRunEvents: number;
  mostHotEvents: number;
  mostReloadedChunks: number;
}

/**
 * Whether a run is long enough to be cut, by its events and the positions from its first to its last. Many endless runs
 * side by side would fill memory before any of them had `longRunEvents`.
 */
export function isLongRun(sizes: ChunkSizes, events: number, positions: number): boolean {
  return (
    events >= sizes.longRunEvents || (events >= 4 * sizes.chunkEvents && positions > sizes.mostHotEvents)
  );
}

/** The key by which chunks name their run. */
export const chunkRunKey = ({ id, firstPosition }: { id: string | null; firstPosition: number }): number =>
  id === null ? 0 : firstPosition;
