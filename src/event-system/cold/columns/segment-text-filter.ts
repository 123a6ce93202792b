import { containsText } from '../../../events/text/contains.js';
import type { ListedRun, TextQuery } from '../../part/listed-run.js';
import type { Task } from '../../task.js';
import { anyMayContain } from '../../task.js';
import type { Volume } from '../index-segment.js';
import type { StreamSheet } from './stream-columns.js';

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
    private readonly volume: Volume,
    private readonly loadStreams: () => Task<StreamSheet>,
  ) {}

  /** @param family The number of the run's group in the segment. */
  *mayContain(text: TextQuery, run: ListedRun, family: number): Task<boolean> {
    const { volume } = this;
    const { needle } = text;
    if (text.inNames) {
      const types = volume.summary.inventory?.types.map(([type]) => type);
      if (!types || containsText([run.id, ...run.agentNames, ...types], needle)) return true;
    }
    const sifted = yield* text.prefilter();
    if (!sifted) return true;
    let possible = this.#possible.get(text);
    if (!possible) {
      possible = {
        streaming: (yield* this.loadStreams()).runsWith(needle),
        inBodies: yield* anyMayContain(sifted, volume.offsets.length, (at) => volume.positionOf(at)),
      };
      this.#possible.set(text, possible);
    }
    if (possible.streaming.has(run.origin)) return true;
    const positions = possible.inBodies ? volume.positionsOf(family) : [];
    return yield* anyMayContain(sifted, positions.length, (at) => positions[at] as number);
  }
}
