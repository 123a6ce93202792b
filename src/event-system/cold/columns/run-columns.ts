import type { Task } from '../../task.js';
import type { IndexSegment } from '../index-segment.js';
import { AmountsReader } from './amount-columns.js';
import { ColdRun, type RunRows, SCANNED, type ScannedColumns, startIn } from './cold-run.js';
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
  readonly scanned: ScannedColumns;
  readonly count: number;
  readonly amounts: AmountsReader;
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
    this.scanned = Object.fromEntries(
      SCANNED.map((name) => [name, this.columns.column(name)]),
    ) as ScannedColumns;
    this.count = this.scanned.startedAt.length;
    this.bytes = this.columns.bytes + this.count * 104;
    this.amounts = new AmountsReader(this.columns);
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

  /** For each row, the number that stands for its value of a label; 0 if it has none. */
  labelValues(key: string): Int32Array {
    const { labels: ends, labelKey, labelValue } = this.scanned;
    const [wanted, values] = [this.columns.find(key), new Int32Array(this.count)];
    for (let row = 0; row < this.count; row++) {
      for (let at = startIn(ends, row); at < (ends[row] as number); at++)
        if (labelKey[at] === wanted) values[row] = labelValue[at] as number;
    }
    return values;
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
      this.columns.column('parent').forEach((parent, child) => {
        if (parent >= 0 && !children.get(parent)?.push(this.run(child)))
          children.set(parent, [this.run(child)]);
      });
      for (const list of children.values())
        list.sort((a, b) => a.startedAt - b.startedAt || a.firstEvent.position - b.firstEvent.position);
      this.#children = children;
    }
    return this.#children.size > 0 ? this.#children.get(row) : undefined;
  }

  #search(id: string): ColdRun | null {
    const row = this.columns.column('id').indexOf(this.columns.find(id));
    return row < 0 ? null : this.run(row);
  }
}
