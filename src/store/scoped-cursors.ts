import { LRUCache } from 'lru-cache';
import type { Bucket } from '../core/bucket.js';
import { EventailError } from '../core/errors.js';
import { firstIndex } from '../core/first-index.js';
import { Mutex } from '../core/mutex.js';
import { type LastEvent, lastEventIn, type Scope } from '../event-system/index.js';
import { type CursorValue, unknownCursor } from './cursor-value.js';
import type { Cursors } from './cursors.js';
import { cursorExpired } from './expiry.js';
import type { LogFollower } from './log-follower.js';
import type { TaskRunner } from './task-runner.js';

const SCOPES = 10_000;
/** Another server may have given out a cursor this many milliseconds before this one has reached it. */
const LAG_MS = 5000;
const URGENT = { aborted: false, priority: 'urgent' } as const;

interface KnownScope {
  /** Many views of one scope may load at once, and only the first need search it. */
  mutex: Mutex;
  last?: LastEvent;
}

/** Gives head cursors to the holders of scoped tokens, and reads theirs, so that neither shows how the log grows. */
export class ScopedCursors {
  readonly #scopes = new LRUCache<string, KnownScope>({ maxSize: SCOPES, sizeCalculation: () => 1 });

  constructor(
    private readonly cursors: Cursors,
    private readonly follower: LogFollower,
    private readonly runner: TaskRunner,
  ) {}

  /** A place in the log, which sorts after the scope's events up to there and before its later ones. */
  head(scope: Scope, position: number): Promise<string> {
    const { opaque } = this.cursors;
    const name = JSON.stringify(scope);
    const known = this.#scopes.get(name) ?? { mutex: new Mutex() };
    this.#scopes.set(name, known);
    return known.mutex.run(async () => {
      const { model } = this.follower;
      // The stamp at an erased event's position is that of an earlier event, which may be anyone's.
      const isGone = known.last?.position && !model.erasing.holds(known.last.position);
      const finding = lastEventIn(model, scope, position, isGone ? undefined : known.last);
      known.last = await this.runner.run(finding, URGENT);
      return opaque.encode(position, opaque.sortKeyAt(known.last.position));
    });
  }

  /**
   * A holder may have a plain cursor from an earlier release, or from its backend. It could also make one up, and
   * find the head by which are accepted. So a plain cursor must be one that a server could have written, the
   * refusal is the same wherever it points, and after a few refusals all are refused.
   * @param refusals How many more the holder may cause.
   */
  decode(cursor: string, list: string | undefined, refusals: Bucket): CursorValue {
    return this.cursors.decode(cursor, list, (value) => {
      if (refusals.level() >= 1) {
        if (this.#wasWritten(value, list)) return;
        refusals.take(1);
      }
      throw this.#refusal(value);
    });
  }

  #wasWritten({ position, stamp, checked, backlog }: CursorValue, list: string | undefined): boolean {
    const { model, clock, expiry } = this.follower;
    if (position > model.head || (checked && checked !== expiry.latest) || (backlog && list)) return false;
    const found = clock.stampAt(position);
    if (model.erasing.holds(position)) return found === stamp;
    // One that has expired is refused like any other, or it would show how far retention has come.
    if (found > stamp || (!list && position < expiry.through)) return false;
    // Its event has been erased, so its stamp can only be held against those of the events around it.
    const steps = firstIndex(
      Math.min(model.head - position + 1, 2 ** 30),
      (step) => clock.stampAt(position + step) > found,
    );
    return position + steps > model.head || clock.stampAt(position + steps) >= stamp;
  }

  /** It does not depend on the cursor's position. */
  #refusal({ stamp }: CursorValue): EventailError {
    const { healthy, expiry } = this.follower;
    if (!healthy || Math.abs(Date.now() - stamp) < LAG_MS)
      return new EventailError('STORE_UNAVAILABLE', 'This server does not know this cursor yet. Try again.');
    return expiry.through > 0 ? cursorExpired() : unknownCursor('This store does not know this cursor');
  }
}
