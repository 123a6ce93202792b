import { PAUSES } from '../../../conventions/index.js';
import type { EventType } from '../../../events/catalog.js';
import { detach } from '../../columns/names.js';
import type { Header } from '../../header.js';

/** What the holder of a run is told of. */
const FOR_HOLDER = new Set<string>([
  'cancel_request',
  'approval_response',
  'steering_request',
] satisfies EventType[]);

const TYPES = new Set<string>([
  ...FOR_HOLDER,
  ...(['approval_request', 'run_cancelled', 'run_abandoned', 'run_recovered'] satisfies EventType[]),
]);

export function isForHolder(type: string): boolean {
  return FOR_HOLDER.has(type);
}

/** Whether an event makes its run need a {@link RunControl}. */
export function concernsControl({ type, flags, extra }: Header): boolean {
  return (flags & PAUSES) !== 0 || extra?.lease !== undefined || TYPES.has(type);
}

/**
 * Who holds a run, and what it has asked or been asked. Unlike spans, this follows the log's order: the events come
 * from the agent and from the server, whose clocks differ, and an agent that was cut off sends old events late.
 */
export class RunControl {
  /** The leases that its starts name, one for each process that has worked on it, and where each was first named. */
  readonly leases = new Map<string, number>();
  /** The rows of its events of the types above, and of those that report a pause. */
  readonly rows: number[] = [];
  cancelRequested = false;
  /** The row of its `run_cancelled`, or 0. */
  cancelledBy = 0;
  /** Whether its lease has lapsed, and nothing has been heard of its agent since. */
  isLapsed = false;
  /** The position of the last `run_abandoned` or `run_recovered`. */
  judgedAt = 0;
  /** Whether an event has reported a pause, and it has not been resumed since. */
  hasPaused = false;
  /** The row of the `run_start` that last resumed it, or 0. */
  resumedBy = 0;
  /** Whether its tables list it under each of its leases. */
  isIndexed = false;

  /** Takes the run's next event. */
  add(row: number, { type, flags, extra, position }: Header, isAnnotation: boolean): void {
    if (!isAnnotation) this.isLapsed = false;
    const lease = extra?.lease;
    if (lease && !this.leases.has(lease)) {
      this.leases.set(detach(lease), position);
      this.isIndexed = false;
    }
    if (lease && type === 'run_start' && this.hasPaused) [this.resumedBy, this.hasPaused] = [row, false];
    if (flags & PAUSES) this.hasPaused = true;
    else if (!TYPES.has(type)) return;
    this.rows.push(row);
    if (type === 'cancel_request') this.cancelRequested = true;
    else if (type === 'run_cancelled') this.cancelledBy ||= row;
    else if (type === 'run_abandoned' || type === 'run_recovered') {
      this.isLapsed = type === 'run_abandoned';
      this.judgedAt = position;
    }
  }
}
