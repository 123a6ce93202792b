// A run shows one value for each label, and one thread. Its events may give more, as when one job serves two users.
// Only the fact is kept, since a label such as a step's number can have a new value in every event.

/** A key that has had two values, and the position of the event that gave the second. */
export type Conflict = readonly [key: string, position: number];

export const NO_CONFLICTS: readonly Conflict[] = [];

/** The key of a conflict between threads. No label has it. */
export const THREAD_KEY = '';

export function hasConflict(conflicts: readonly Conflict[], key: string): boolean {
  return conflicts.length > 0 && conflicts.some(([each]) => each === key);
}
