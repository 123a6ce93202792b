import type { Run } from './run.js';

/** Which of the runs in memory a scan takes from the hot index. It takes the others from the cold index. */
export interface HotSnapshot {
  /** Whether that is all of them, so that the sizes of lists are true counts. */
  readonly seesAll: boolean;
  sees(run: Run): boolean;
  /** The same for one event, which may also be in a chunk of a run that it sees. */
  seesEvent(row: number): boolean;
}
