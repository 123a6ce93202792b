import { firstIndex } from '../core/first-index.js';
import type { Body } from '../events/event.js';
import type { BodyRef } from './header.js';

/**
 * Work that may be long or need bodies. The read model does no I/O: a task yields nothing to offer a
 * pause, or yields references to be given their bodies (null for an erased event). Anything may change
 * across a yield, so a task keeps its place by keys and never by row numbers.
 */
export type Task<T> = Generator<Want, T, (Body | null)[]>;

export type Want =
  readonly BodyRef[] | PrefilterRequest | Wait | typeof MUCH_MEMORY | typeof MISSING_EVENTS | undefined;

/** A task yields this before it gathers a long list. Its runner lets only a few tasks at a time go on from there. */
export const MUCH_MEMORY = Symbol('much memory');

/** A task yields this when events of the cold index have left the log. It goes on once their erasure has been applied. */
export const MISSING_EVENTS = Symbol('missing events');

/**
 * A search prefilter: where in the log a text may be. It has false positives, also for all that it has not looked at
 * yet, but no false negatives.
 */
export interface Prefilter {
  mayContain(position: number): boolean;
  /** Passes over a stretch that cannot have the text, if one begins at this position. */
  seek(position: number, step: 1 | -1): number;
  /** The function that looks at the stretch around a position; null if there is no more to learn there. */
  lookAt(position: number): (() => Promise<void>) | null;
}

/** Whether the event at a position may have the text. */
export function* mayContain(prefilter: Prefilter, position: number): Task<boolean> {
  const look = prefilter.lookAt(position);
  if (look) yield new Wait(look);
  return prefilter.mayContain(position);
}

/** Whether any of the events at some positions, in log order, may have the text. */
export function* anyMayContain(
  prefilter: Prefilter,
  count: number,
  positionAt: (index: number) => number,
): Task<boolean> {
  for (let index = 0; index < count; index++) {
    const position = positionAt(index);
    if (prefilter.lookAt(position) ? yield* mayContain(prefilter, position) : prefilter.mayContain(position))
      return true;
    const next = prefilter.seek(position, 1);
    if (next > position) index = firstIndex(count, (at) => positionAt(at) >= next) - 1;
  }
  return false;
}

/** A search yields one to learn which bodies it need not read. A runner that knows fills in `prefilter`. */
export class PrefilterRequest {
  prefilter: Prefilter | undefined;

  /** @param needle Folded already. */
  constructor(readonly needle: string) {}
}

/** A task yields one for something that has to be fetched. Its runner waits for `until()`. */
export class Wait {
  constructor(readonly until: () => Promise<unknown>) {}
}

/** If `fetch` fails, this throws inside the task. */
export function* waitFor<T>(fetch: () => Promise<T>): Task<T> {
  let settled!: PromiseSettledResult<T>;
  yield new Wait(async () => {
    [settled] = await Promise.allSettled([fetch()]);
  });
  if (settled.status === 'rejected') throw settled.reason;
  return settled.value;
}

/** The bodies that a task has asked for, if any. */
export const bodiesWanted = (want: Want) =>
  want instanceof PrefilterRequest || want instanceof Wait || typeof want === 'symbol' ? undefined : want;

/** A search of fewer events than this reads them sooner than the filters of a large store. */
export const WORTH_PREFILTERING = 256;

export function* prefilterFor(needle: string): Task<Prefilter | undefined> {
  const request = new PrefilterRequest(needle);
  yield request;
  return request.prefilter;
}

/** Runs a task to its end without pausing. */
export function runTask<T>(task: Task<T>, bodyAt: (position: number) => Body | null): T {
  let step = task.next();
  while (!step.done) step = task.next(bodiesWanted(step.value)?.map((ref) => bodyAt(ref.position)) ?? []);
  return step.value;
}

const BATCH_EVENTS = 500;
const BATCH_BYTES = 1024 * 1024;

/** Splits references into batches whose bodies are quick to read and small enough to hold at once. */
export function* bodyBatches<Ref extends BodyRef>(refs: readonly Ref[]): Generator<Ref[]> {
  let batch: Ref[] = [];
  let bytes = 0;
  for (const ref of refs) {
    batch.push(ref);
    bytes += ref.bodyBytes;
    if (batch.length < BATCH_EVENTS && bytes < BATCH_BYTES) continue;
    yield batch;
    batch = [];
    bytes = 0;
  }
  if (batch.length > 0) yield batch;
}

/** Calls `visit` with the body of each event that still exists, until it returns false. */
export function* eachBody<Ref extends BodyRef>(
  refs: readonly Ref[],
  visit: (ref: Ref, body: Body) => unknown,
): Task<void> {
  for (const batch of bodyBatches(refs)) {
    const bodies = yield batch;
    for (const [index, ref] of batch.entries()) {
      const body = bodies[index];
      if (body && visit(ref, body) === false) return;
    }
  }
}

/** Told how many rows a task has gathered. It may throw, to stop work that has grown too large. */
export type Meter = (rows: number) => void;

/** A task whose answer is known already. */
// biome-ignore lint/correctness/useYield: it has nothing to wait for
export function* ready<T>(answer: T): Task<T> {
  return answer;
}

/**
 * Runs a walk that holds row numbers across its pauses. An erasure during a pause spoils those, so the
 * walk then begins again. The third attempt does not pause, so that it ends however much is being erased.
 */
export function* despiteErasures<T>(
  tables: { erasures: number },
  walk: () => Generator<undefined, T>,
): Task<T> {
  for (let attempt = 1; ; attempt++) {
    const { erasures } = tables;
    for (const steps = walk(); tables.erasures === erasures; ) {
      const step = steps.next();
      if (step.done) return step.value;
      if (attempt < 3) yield;
    }
  }
}
