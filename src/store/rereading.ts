import { factsOf, READING_VERSION, TRACED } from '../conventions/index.js';
import { pause } from '../core/scheduler.js';
import { bodyBatches } from '../event-system/index.js';
import type { Log } from '../log/log.js';
import { decodeBody, encodeHeader, type StoredHeader } from './entry-codec.js';
import { Damage, readApart } from './history/damage.js';
import type { History } from './history/history.js';

// A header holds facts that were derived from its event's body, and the version of the reading that derived them.
// Each header has its own version, so a rebuild can stop anywhere, and servers of two releases can share a log.

/**
 * Derives anew the facts of those headers that were read by another release, or by other conventions of the
 * user's. Returns them, but for those of a later release. One whose event has been erased meanwhile is left as it is: its tombstone follows in the log.
 * So is one whose body is damaged.
 */
export async function reread(log: History, headers: readonly StoredHeader[]): Promise<StoredHeader[]> {
  const outdated: StoredHeader[] = [];
  const isStale = ({ reading, flags, extra }: StoredHeader) =>
    reading !== READING_VERSION || ((flags & TRACED) !== 0 && extra?.conventions !== log.conventions?.id);
  for (const batch of bodyBatches(headers.filter(isStale))) {
    const bodies = await readApart(
      batch.map(({ position }) => position),
      (some) => log.readBodies(some),
    );
    for (const [index, header] of batch.entries()) {
      const body = bodies[index];
      if (!body || body instanceof Damage) continue;
      if (header.reading <= READING_VERSION) outdated.push(header);
      const decoded = decodeBody(body);
      log.conventions?.applyTo(decoded);
      Object.assign(header, factsOf({ ...header, ...decoded }));
      await pause();
    }
  }
  return outdated;
}

/** Told how far a rebuild has come, in positions of the log. */
export type RebuildProgress = (position: number, head: number) => void;

/** Saves headers that were read anew, so that the next start need not do it again. Nothing else may be appending. */
export function headerSaver(log: Log, onProgress: RebuildProgress | undefined) {
  let head = 0;
  return async (headers: readonly StoredHeader[]): Promise<void> => {
    if (head === 0) {
      await log.append(async (position) => {
        head = position;
        return { entries: [] };
      });
    }
    await log.rewriteHeaders(
      headers.map((header) => ({ position: header.position, header: encodeHeader(header) })),
    );
    onProgress?.(headers.at(-1)?.position ?? 0, head);
  };
}
