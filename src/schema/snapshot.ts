import type { ReadModel } from '../event-system/index.js';

/** The position that one execution reads at. A query keeps one, however long it takes; a mutation sees its own writes. */
export class Snapshot {
  readonly #fixed: number | null;

  constructor(
    private readonly model: Pick<ReadModel, 'head'>,
    isQuery: boolean,
  ) {
    this.#fixed = isQuery ? model.head : null;
  }

  get head(): number {
    return this.#fixed ?? this.model.head;
  }
}
