import type { RowList } from '../../columns/row-list.js';

/** What a pass reads and writes of the `Run` whose spans it works out. */
export interface PassRun {
  readonly id: string | null;
  readonly root: number;
  readonly byTime: RowList;
  readonly traced: boolean;
  readonly untraced: boolean;
  agents: number[];
}
