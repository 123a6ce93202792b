import type { ConsumersQuery, Status } from '../generated/graphql.js';
import { plural, shortTime } from '../ui/format.js';

export type Consumer = ConsumersQuery['consumers'][number];

/** A consumer that is run takes an event within moments, so one that has waited this long has nobody. */
const UNATTENDED_MS = 10_000;

export interface Standing {
  label: string;
  /** The status whose icon and colour it borrows. */
  tone: Status;
  /** Why it is behind. */
  why: string | null;
}

export function standingOf(consumer: Consumer): Standing {
  const { kind, waiting, waitingSince, isHeld, lastWorkedAt, failures, retryAt, lastError } = consumer;
  const isLate = (time: string | null) => time !== null && Date.now() - Date.parse(time) > UNATTENDED_MS;
  // Between two batches nobody holds it.
  const isAttended = isHeld || (lastWorkedAt !== null && !isLate(lastWorkedAt));
  if (!isAttended && isLate(retryAt ?? waitingSince)) {
    const why =
      kind === 'CLIENT'
        ? 'No program is running it. It goes on from here when one does.'
        : 'No running server has it in its configuration.';
    return { label: 'Not running', tone: 'ABANDONED', why };
  }
  if (failures > 0 && retryAt) {
    const next = isHeld ? 'It is being tried again.' : `It is tried again at ${shortTime(retryAt)}.`;
    const why = `${lastError} The next event has failed ${plural(failures, 'time')}. ${next}`;
    return { label: 'Retrying', tone: 'FAILED', why };
  }
  if (waiting === 0) return { label: 'Up to date', tone: 'SUCCEEDED', why: null };
  const why = isLate(waitingSince) ? 'Nothing has failed. It is working through what has come.' : null;
  return { label: 'Working', tone: 'RUNNING', why };
}
