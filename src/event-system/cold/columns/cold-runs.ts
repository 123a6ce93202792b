import { firstIndex } from '../../../core/first-index.js';
import { compareKeys, type Key } from '../../columns/order.js';
import type { RunSelector } from '../../part/run-filter.js';
import type { RunCounter, RunGrouper, RunSource, ThreadPlace } from '../../part/run-source.js';
import { STATUSES, type Status } from '../../part/status.js';
import { type ColdRun, startIn } from './cold-run.js';
import type { RunColumns } from './run-columns.js';

function hasLabels(wanted: readonly { column: Int32Array; values: number[] }[], row: number): boolean {
  for (const { column, values } of wanted) if (!values.includes(column[row] as number)) return false;
  return true;
}

function keyAt(columns: readonly Int32Array[], row: number): string {
  let key = '';
  for (const column of columns) key += `${column[row]} `;
  return key;
}

/** A segment's runs, less those whose groups had been deleted from it by an epoch. */
export class ColdRuns implements RunSource<ColdRun> {
  constructor(
    private readonly of: RunColumns,
    private readonly epoch: number,
  ) {}

  slice(matcher: RunSelector, from: Key | null, count: number, backward: boolean): [ColdRun[], Key | null] {
    const { of } = this;
    const mayMatch = this.#quickTest(matcher);
    const step = backward ? -1 : 1;
    const least = backward ? 0 : Number.MIN_VALUE;
    const after = from
      ? firstIndex(of.count, (row) => compareKeys(this.#keyOf(row), from) >= least)
      : undefined;
    const runs: ColdRun[] = [];
    for (let row = backward ? (after ?? of.count) - 1 : (after ?? 0); row >= 0 && row < of.count; row += step)
      if (mayMatch(row) && this.#shows(row) && runs.push(of.run(row)) === count)
        return [runs, this.#keyOf(row)];
    return [runs, null];
  }

  countInGroups({ filter, labels }: RunSelector, grouper: RunGrouper): void {
    const { of } = this;
    const { startedAt, endedAt, status, isTop, scores } = of.scanned;
    const rowAt = (time: number) => firstIndex(of.count, (row) => (startedAt[row] as number) >= time);
    const wanted = labels.map(([key, texts]) => ({
      column: of.labelValues(key),
      values: texts.map((text) => of.columns.find(text)),
    }));
    const grouped = grouper.labelKeys.map((key) => of.labelValues(key));
    const [only] = grouped.length === 1 ? grouped : [];
    /** By the numbers that stand for the labels' values, in the present bucket. */
    const counters = new Map<number | string, RunCounter>();
    let bucket: number | null = null;
    for (
      let row = rowAt(filter.since ?? -Infinity), end = rowAt(filter.until ?? Infinity);
      row < end;
      row++
    ) {
      if (!isTop[row] || !this.#shows(row) || !hasLabels(wanted, row)) continue;
      const bucketStart = grouper.bucketOf(startedAt[row] as number);
      if (bucketStart !== bucket) counters.clear();
      bucket = bucketStart;
      const key = only ? (only[row] as number) : keyAt(grouped, row);
      let counter = counters.get(key);
      if (!counter) {
        counter = grouper.counterOf(of.run(row));
        counters.set(key, counter);
      }
      if (of.childrenOf(row) || startIn(scores, row) !== scores[row]) {
        counter.addRun(of.run(row));
        continue;
      }
      const duration = endedAt[row] as number;
      counter.add(STATUSES[status[row] as number] as Status, Number.isNaN(duration) ? null : duration);
      of.amounts.addTo(counter.usage, row);
    }
  }

  thread(id: string): ThreadPlace | null {
    const { columns } = this.of;
    const [threads, thread] = [columns.column('thread'), columns.find(id)];
    let place: ThreadPlace | null = null;
    for (let row = threads.indexOf(thread); row >= 0; row = threads.indexOf(thread, row + 1)) {
      if (!this.#shows(row)) continue;
      place ??= { start: this.#keyOf(row), lastActivityAt: -Infinity };
      place.lastActivityAt = Math.max(place.lastActivityAt, this.of.run(row).lastActivityAt);
    }
    return place;
  }

  threads(through: number): [string, number][] {
    const latest = new Map<string, number>();
    for (const { threadId, lastActivityAt } of this.all())
      if (threadId !== null)
        latest.set(threadId, Math.max(lastActivityAt, latest.get(threadId) ?? -Infinity));
    return [...latest].filter(([, time]) => time <= through).sort((a, b) => b[1] - a[1]);
  }

  labelCounts(key: string): [string, number][] {
    const { columns } = this.of;
    const [wanted, values] = [columns.find(key), columns.column('labelValue')];
    const counts = new Map<number, number>();
    this.#eachLabel((each, at) => {
      if (each === wanted) counts.set(values[at] as number, (counts.get(values[at] as number) ?? 0) + 1);
    });
    return [...counts].map(([value, count]) => [columns.texts[value] as string, count]);
  }

  labelKeys(): string[] {
    const keys = new Set<number>();
    this.#eachLabel((key) => keys.add(key));
    return [...keys].map((key) => this.of.columns.texts[key] as string);
  }

  all(): ColdRun[] {
    const runs = [];
    for (let row = 0; row < this.of.count; row++) if (this.#shows(row)) runs.push(this.of.run(row));
    return runs;
  }

  #eachLabel(visit: (key: number, at: number) => unknown): void {
    const [ends, keys] = [this.of.columns.column('labels'), this.of.columns.column('labelKey')];
    for (let row = 0; row < ends.length; row++) {
      if (!this.#shows(row)) continue;
      for (let at = row > 0 ? (ends[row - 1] as number) : 0; at < (ends[row] as number); at++)
        visit(keys[at] as number, at);
    }
  }

  /** A quick test by numbers alone, which stands in for the indexes that runs have in memory. */
  #quickTest({ filter: { id, threadId }, labels }: RunSelector): (row: number) => boolean {
    const { columns } = this.of;
    if (id || threadId) {
      const [column, wanted] = [
        columns.column(id ? 'id' : 'thread'),
        columns.find(id || (threadId as string)),
      ];
      return (row) => column[row] === wanted;
    }
    const wanted = labels[0]?.[1].map((value) => columns.find(value));
    if (!wanted) return () => true;
    const [ends, values] = [columns.column('labels'), columns.column('labelValue')];
    return (row) => {
      for (let at = row > 0 ? (ends[row - 1] as number) : 0; at < (ends[row] as number); at++)
        if (wanted.includes(values[at] as number)) return true;
      return false;
    };
  }

  #keyOf(row: number): Key {
    const { columns } = this.of;
    return {
      time: columns.column('startedAt')[row] as number,
      position: columns.column('origin')[row] as number,
    };
  }

  #shows(row: number): boolean {
    const { segment } = this.of;
    return segment.lastDeletionEpoch === 0 || segment.has(this.of.groupOf(row), this.epoch);
  }
}
