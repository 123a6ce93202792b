import type { Amounts } from '../../part/amounts.js';
import type { Task } from '../../task.js';
import type { Volume } from '../index-segment.js';
import { amountsReader } from './amount-columns.js';
import type { RunRows } from './cold-run.js';
import { SheetRun } from './cold-run.js';
import { Sheet } from './column-set.js';
import type { RunColumn } from './run-writer.js';
import { SegmentTextFilter } from './segment-text-filter.js';
import type { StreamSheet } from './stream-columns.js';

/** Indexing a sheet's ids takes about as long as looking through them this many times. */
const SEARCHES_PER_INDEX = 16;

/** A volume's runs as lists know them, in the order of their starts. */
export class RunSheet implements RunRows {
  readonly bytes: number;
  readonly sheet: Sheet<RunColumn>;
  readonly count: number;
  readonly amountsOf: (row: number) => Amounts;
  readonly textFilter: SegmentTextFilter;
  readonly #runs: (SheetRun | undefined)[];
  #children: Map<number, SheetRun[]> | undefined;
  #rowsByFamily: number[][] | undefined;
  #families: Int32Array | undefined;
  #rowOfId: Map<string | null, number> | undefined;
  #searches = 0;

  constructor(
    readonly volume: Volume,
    content: Buffer,
    loadStreams: () => Task<StreamSheet>,
  ) {
    this.textFilter = new SegmentTextFilter(volume, loadStreams);
    this.sheet = new Sheet(content);
    this.count = this.sheet.column('origin').length;
    this.bytes = this.sheet.bytes + this.count * 104;
    this.amountsOf = amountsReader(this.sheet);
    this.#runs = new Array(this.count).fill(undefined);
  }

  /** The same object each time. */
  run(row: number): SheetRun {
    this.#runs[row] ??= new SheetRun(this, row);
    return this.#runs[row];
  }

  withId(id: string): SheetRun | null {
    const { sheet } = this;
    if (++this.#searches <= SEARCHES_PER_INDEX) return this.#first('id', sheet.find(id));
    this.#rowOfId ??= new Map(
      Array.from(sheet.column('id'), (text, row) => [sheet.texts[text] ?? null, row]),
    );
    const row = this.#rowOfId.get(id);
    return row === undefined ? null : this.run(row);
  }

  withOrigin(origin: number): SheetRun | null {
    return this.#first('origin', origin);
  }

  familyOf(row: number): number {
    const { volume } = this;
    this.#families ??= Int32Array.from(
      this.sheet.column('origin'),
      (origin) => volume.familyOfRow[volume.rowAt(origin)] as number,
    );
    return this.#families[row] as number;
  }

  /** The runs of a family, present or not. */
  runsOf(family: number): SheetRun[] {
    if (!this.#rowsByFamily) {
      this.#rowsByFamily = Array.from({ length: this.volume.familyCount }, () => []);
      for (let row = 0; row < this.count; row++) this.#rowsByFamily[this.familyOf(row)]?.push(row);
    }
    return this.#rowsByFamily[family]?.map((row) => this.run(row)) ?? [];
  }

  childrenOf(row: number): SheetRun[] | undefined {
    if (!this.#children) {
      const children = new Map<number, SheetRun[]>();
      for (const [child, parent] of this.sheet.column('parent').entries())
        if (parent >= 0 && !children.get(parent)?.push(this.run(child)))
          children.set(parent, [this.run(child)]);
      for (const list of children.values())
        list.sort((a, b) => a.startedAt - b.startedAt || a.firstEvent.position - b.firstEvent.position);
      this.#children = children;
    }
    return this.#children.get(row);
  }

  #first(name: RunColumn, value: number): SheetRun | null {
    const row = this.sheet.column(name).indexOf(value);
    return row < 0 ? null : this.run(row);
  }
}
