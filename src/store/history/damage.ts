import { EventailError } from '../../core/errors.js';

/** Something sealed cannot be read. Trying again does not help, so clients are not told to. */
export class Damage extends EventailError {
  /** @param what As in "The block 3f2a of the positions 1 to 900". */
  constructor(what: string) {
    super(
      'INTERNAL_SERVER_ERROR',
      `${what} is damaged. Restore the store from a backup, or run "eventail check" to see what is lost.`,
    );
  }
}

/** The same error for a scoped token, which must not learn positions in the log. */
export function withoutPositions(error: unknown): unknown {
  return error instanceof Damage ? new Damage('A part of the store') : error;
}

/** Reads many things at once, in such a way that one which is damaged costs no other. */
export async function readApart<Item, Result>(
  items: readonly Item[],
  read: (items: readonly Item[]) => Promise<Result[]>,
): Promise<(Result | Damage)[]> {
  try {
    return await read(items);
  } catch (error) {
    if (!(error instanceof Damage)) throw error;
    if (items.length === 1) return [error];
    const results: (Result | Damage)[] = [];
    for (const item of items) results.push(...(await readApart([item], read)));
    return results;
  }
}
