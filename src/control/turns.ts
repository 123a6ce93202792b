// A conversation has one turn at a time. The meta store remembers who claimed its latest turn, by the id of that turn's
// `ui_turn` event. Whether the turn is over is the status of that event's run, so a claim is never released.
import { createHash } from 'node:crypto';
import type { EventRecord, RunView } from '../event-system/index.js';
import type { Store } from '../store/store.js';
import { approvalsOf } from './approvals.js';
import { cancelRun } from './cancel.js';

/** How long a claim holds before its event has arrived. */
const ARRIVAL_MS = 15_000;
const KEPT_MS = 7 * 24 * 3600 * 1000;

export interface TurnRequest {
  threadId: string;
  user: string | null;
  /** The id of the `ui_turn` that is to follow. */
  id: string;
  /** The last `ui_turn` that the sender has seen: null for none, and undefined if it does not matter. */
  after?: string | null | undefined;
  resume: boolean;
}

export interface TurnClaim {
  refusal: 'RUNNING' | 'STALE' | 'NOT_PAUSED' | null;
  resumeRunId: string | null;
}

interface Holder {
  id: string;
  claimedAt: number;
}

interface Turn {
  event: EventRecord;
  run: RunView;
}

/** A hash, since erasure does not reach the meta store. */
function keyOf({ threadId, user }: TurnRequest): string {
  return `turn/${createHash('sha256')
    .update(JSON.stringify([threadId, user]))
    .digest('base64url')}`;
}

async function findTurn(store: Store, id: string | null | undefined): Promise<Turn | null> {
  const event = id ? await store.run(store.model.events.get(id)) : null;
  const run =
    event?.type === 'ui_turn' && event.runId && (await store.run(store.model.runs.get(event.runId)));
  return run ? { event, run } : null;
}

/** `after` comes from a browser, so it may name another user's turn. */
async function mayResume(store: Store, { threadId, user }: TurnRequest, { run }: Turn): Promise<boolean> {
  if (run.status !== 'PAUSED' || run.threadId !== threadId) return false;
  return user === null || (await store.run(store.model.runs.labels(run))).user === user;
}

/**
 * A turn's approvals must not be answered once the next has begun, and an agent that was only cut off must not go on
 * beside it. A run also pauses for a tool that has no `execute`, which may well be its final answer.
 */
async function mustBeCancelled(store: Store, { run }: Turn): Promise<boolean> {
  return run.status === 'PAUSED' ? (await approvalsOf(store, run.id)).length > 0 : run.status === 'ABANDONED';
}

function refusalAfter(holder: Holder, last: Turn | null, seenThrough: number): TurnClaim['refusal'] {
  if (!last) return Date.now() - holder.claimedAt < ARRIVAL_MS ? 'RUNNING' : null;
  if (last.run.status === 'RUNNING') return 'RUNNING';
  return last.event.position > seenThrough ? 'STALE' : null;
}

export async function claimTurn(store: Store, request: TurnRequest): Promise<TurnClaim> {
  const key = keyOf(request);
  const [known] = await store.meta.read([key]);
  await store.follower.catchUp();
  const holder: Holder | null = known ? JSON.parse(known) : null;
  const other = holder?.id === request.id ? null : holder;
  const last = await findTurn(store, other?.id);
  const seen = await findTurn(store, request.after);
  // A turn that has been erased since the sender saw it says nothing of how far the sender is.
  const seenThrough = request.after === null ? 0 : (seen?.event.position ?? Number.POSITIVE_INFINITY);

  let refusal = other && refusalAfter(other, last, seenThrough);
  if (request.resume && !(seen && (await mayResume(store, request, seen)))) refusal ??= 'NOT_PAUSED';
  if (refusal) return { refusal, resumeRunId: null };

  let won = false;
  await store.meta.update([key], ([present]) => {
    won = present === known;
    const claimedAt = Date.now();
    const value = JSON.stringify({ id: request.id, claimedAt } satisfies Holder);
    return won ? [{ key, value, expiresAt: claimedAt + KEPT_MS }] : [];
  });
  if (!won) return { refusal: 'RUNNING', resumeRunId: null };
  if (request.resume) return { refusal: null, resumeRunId: seen?.run.id ?? null };

  if (last && (await mustBeCancelled(store, last)))
    await cancelRun(store, last.run.id, { reason: 'The conversation went on without this turn.' });
  return { refusal: null, resumeRunId: null };
}
