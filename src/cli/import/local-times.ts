import { formatTime, now, parseTime } from '../../core/time.js';
import type { RawEvent } from '../../ingest/raw-event.js';

/**
 * Settles the local times that occur twice when clocks go back. A server would judge them by the present, whereas in
 * a file only the events before them can tell which pass is meant.
 */
export class LocalTimes {
  /** @param previous The time that the first event follows, if that is known. */
  constructor(
    private readonly timeZone: string | undefined,
    private previous: number | undefined,
  ) {}

  /** Any other time stays as it was written, or a second import would conflict with the first. */
  settle(event: RawEvent): RawEvent {
    const { timestamp } = event;
    if (typeof timestamp !== 'string') return event;
    const readAfter = (previous?: number) => parseTime(timestamp, this.timeZone, 'timestamp', previous);
    try {
      const time = readAfter(this.previous);
      this.previous = time;
      return time === readAfter(now()) ? event : { ...event, timestamp: formatTime(time) };
    } catch {
      // It is a monotonic reading, or the server rejects it and says why.
      return event;
    }
  }
}
