import type { Amounts } from '../../part/amounts.js';
import type { Task } from '../../task.js';
import type { IndexSegment } from '../index-segment.js';
import { amountsReader } from './amount-columns.js';
import type { RunRows } from './cold-run.js';
import { ColdRun } from './cold-run.js';
import { ColumnSet } from './column-set.js';
import type { RunColumnName } from './run-writer.js';
import { SegmentTextFilter } from './segment-text-filter.js';
import type { StreamColumns } from './stream-columns.js';

/** Building a map of the ids takes about as long as this many linear searches, so it is built only after that many. */
const SEARCHES_PER_INDEX = 16;

/** A segment's runs as lists know them, in the order of their starts. */
export class RunColumns implements RunRows {
  readonly bytes: number;
  readonly columns: ColumnSet<RunColumnName>;
  readonly count: number;
  readonly amountsOf: (row: number) => Amounts;
  readonly textFilter: SegmentTextFilter;
  readonly #runs: (ColdRun | undefined)[];
  #children: Map<number, ColdRun[]> | undefined;
  #rowsByGroup: number[][] | undefined;
  #groups: Int32Array | undefined;
  #rowOfId: Map<string | null, number> | undefined;
  #searches = 0;

  constructor(
    readonly segment: IndexSegment,
    content: Buffer,
    loadStreams: () => Task<StreamColumns>,
  ) {
    this.textFilter = new SegmentTextFilter(segment, loadStreams);
    this.columns = new ColumnSet(content);
    this.count = this.columns.column('origin').length;
    this.bytes = this.columns.bytes + this.count * 104;
    this.amountsOf = amountsReader(this.columns);
    this.#runs = new Array(this.count).fill(undefined);
  }

  /** The same object each time. */
  run(row: number): ColdRun {
    this.#runs[row] ??= new ColdRun(this, row);
    return this.#runs[row];
  }

  withId(id: string): ColdRun | null {
    const { columns } = this;
    if (++this.#searches <= SEARCHES_PER_INDEX) return this.#search(id);
    this.#rowOfId ??= new Map(
      Array.from(columns.column('id'), (text, row) => [columns.texts[text] ?? null, row]),
    );
    const row = this.#rowOfId.get(id);
    return row === undefined ? null : this.run(row);
  }

  groupOf(row: number): number {
    const { segment } = this;
    this.#groups ??= Int32Array.from(
      this.columns.column('origin'),
      (firstPosition) => segment.groupOfRow[segment.rowAt(firstPosition)] as number,
    );
    return this.#groups[row] as number;
  }

  /** The runs of a group, present or not. */
  runsOf(group: number): ColdRun[] {
    if (!this.#rowsByGroup) {
      this.#rowsByGroup = Array.from({ length: this.segment.groupCount }, () => []);
      for (let row = 0; row < this.count; row++) this.#rowsByGroup[this.groupOf(row)]?.push(row);
    }
    return this.#rowsByGroup[group]?.map((row) => this.run(row)) ?? [];
  }

  childrenOf(row: number): ColdRun[] | undefined {
    if (!this.#children) {
      const children = new Map<number, ColdRun[]>();
      for (const [child, parent] of this.columns.column('parent').entries())
        if (parent >= 0 && !children.get(parent)?.push(this.run(child)))
          children.set(parent, [this.run(child)]);
      for (const list of children.values())
        list.sort((a, b) => a.startedAt - b.startedAt || a.firstEvent.position - b.firstEvent.position);
      this.#children = children;
    }
    return this.#children.get(row);
  }

  #search(id: string): ColdRun | null {
    const row = this.columns.column('id').indexOf(this.columns.find(id));
    return row < 0 ? null : this.run(row);
  }
}
