import { containsText } from '../../../events/text/contains.js';
import type { ListedRun, TextQuery } from '../../part/listed-run.js';
import type { Task } from '../../task.js';
import { anyMayContain } from '../../task.js';
import type { IndexSegment } from '../index-segment.js';
import type { StreamColumns } from './stream-columns.js';

interface Possible {
  /** The first positions of the runs whose streamed text may have the needle. */
  streaming: Set<number>;
  /** Whether any body of the segment may have it. */
  inBodies: boolean;
}

/** Tells of most runs in a segment that they lack a text, without loading their events. */
export class SegmentTextFilter {
  readonly #possible = new WeakMap<TextQuery, Possible>();

  constructor(
    private readonly segment: IndexSegment,
    private readonly loadStreams: () => Task<StreamColumns>,
  ) {}

  /** @param group The number of the run's group in the segment. */
  *mayContain(text: TextQuery, run: ListedRun, group: number): Task<boolean> {
    const { segment } = this;
    const { needle } = text;
    if (text.inNames) {
      const types = segment.summary.inventory?.types.map(([type]) => type);
      if (!types || containsText([run.id, ...run.agentNames, ...types], needle)) return true;
    }
    const prefilter = yield* text.prefilter();
    if (!prefilter) return true;
    let possible = this.#possible.get(text);
    if (!possible) {
      possible = {
        streaming: (yield* this.loadStreams()).runsWith(text.probe),
        inBodies: yield* anyMayContain(prefilter, segment.offsets.length, (at) => segment.positionOf(at)),
      };
      this.#possible.set(text, possible);
    }
    if (possible.streaming.has(run.firstPosition)) return true;
    const positions = possible.inBodies ? segment.positionsOf(group) : [];
    return yield* anyMayContain(prefilter, positions.length, (at) => positions[at] as number);
  }
}
