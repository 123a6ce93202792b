import { unknownCursor } from './cursor-value.js';
import type { Cursors } from './cursors.js';
import type { LogFollower } from './log-follower.js';

/** Waits until a cursor's position, which another server may have given out, is visible here. */
export async function locate(
  follower: LogFollower,
  cursors: Cursors,
  position: number,
  stamp: number,
): Promise<void> {
  await follower.catchUp(position);
  if (position > follower.model.head)
    throw unknownCursor(
      'This cursor lies past the end of the log, which may have been restored from a backup',
    );
  cursors.checkStamp(position, stamp);
}
