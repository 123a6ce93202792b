import type { Log } from '../log/log.js';
import { decodeEntry, type StampedHeader, type Tombstone } from './entry-codec.js';

// A log that is restored from a backup gives the lost positions to new entries. A server that has read the lost
// ones would then miss the new ones, so it looks for the last entry that it has read whenever it reads on.

type Entry = StampedHeader | Tombstone;

/** How many positions before an erased entry are looked at in its place. */
const LOOK_BACK = 2000;

/** It never decreases along a log, so an event that has taken a lost position has a later one than all that was lost. */
const stampOf = ({ receivedAt, stampOffset }: StampedHeader) => Math.floor(receivedAt / 1000) + stampOffset;

function markOf(entry: Entry): string {
  return 'id' in entry
    ? `${entry.receivedAt}`
    : `${entry.runs} ${entry.runlessThrough} ${entry.runless} ${entry.blocks?.until}`;
}

/**
 * Whether a log shows that it was rolled back to before an entry that was read from it.
 * @param found The first entry that it has now at or after that entry's position.
 */
export async function wasRolledBack(log: Log, last: Entry, found: Entry | undefined): Promise<boolean> {
  if (found?.position === last.position) return markOf(found) !== markOf(last);
  // An erasure leaves its tombstone behind, and tombstones are never removed.
  if (!found || !('id' in last)) return true;
  const before = await log.read(Math.max(0, last.position - LOOK_BACK), LOOK_BACK);
  return before.some(({ position, header }) => {
    const entry = decodeEntry(position, header);
    return position < last.position && 'id' in entry && stampOf(entry) > stampOf(last);
  });
}
