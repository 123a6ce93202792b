import { EventailError } from '../core/errors.js';
import { hashJson } from '../core/hash.js';
import type { EventRecord, Grant, ReadModel } from '../event-system/index.js';
import { type CompiledFilter, compileFilter } from '../events/filter.js';
import type { CursorValue } from './cursors.js';
import type { Tombstone } from './entry-codec.js';

// A trait is something of an event that a filter can ask for, such as its run or its type. Tombstones hold
// traits as 32-bit hashes, so that they keep no text. The traits and their hash are part of the store format.

const SLOTS = 2 ** 17;
const SLOTS_PER_TRAIT = 3;

const trait = (...parts: string[]) => hashJson(parts) % 2 ** 32;

/** The traits of a type or a glob: all of it, its first word as in `tool_*`, and its last as in `*_error`. */
function typeTraits(type: string, isGlob: boolean): number[] {
  const [first, last] = [/^[^*_.-]*[_.-]/.exec(type), /^[^*_.-]*[_.-]/.exec([...type].reverse().join(''))];
  const words = [first && trait('first', first[0]), last && trait('last', last[0])];
  return [...words, isGlob ? null : trait('type', type)].filter((hash) => hash !== null);
}

/** What a tombstone says of the events that retention takes: each trait, and the last position that had it. */
export class Traits {
  /** The highest position of all. */
  through = 0;
  readonly #last = new Map<number, number>();
  readonly #threads = new Map<string | null, string>();

  add(events: readonly EventRecord[]): void {
    const ofType = new Map<string, number[]>();
    for (const { type, agentName, runId, threadId, position } of events) {
      if (!ofType.has(type)) ofType.set(type, typeTraits(type, false));
      for (const hash of ofType.get(type) as number[]) this.#note(hash, position);
      if (runId !== null) this.#note(trait('run', runId), position);
      // An event that names no thread is in the first that its run named.
      const thread = threadId ?? this.#threads.get(runId);
      if (thread !== undefined) this.#note(trait('thread', thread), position);
      if (threadId !== null && runId !== null && !this.#threads.has(runId))
        this.#threads.set(runId, threadId);
      if (agentName === null) continue;
      this.#note(trait('agent', agentName), position);
      this.#note(trait('agent', agentName, type), position);
    }
  }

  merge(other: Traits): void {
    for (const [hash, position] of other.#last) this.#note(hash, position);
  }

  /** Each trait, followed by its position. */
  toList(): number[] {
    return [...this.#last].flat();
  }

  #note(hash: number, position: number): void {
    this.#last.set(hash, Math.max(position, this.#last.get(hash) ?? 0));
    this.through = Math.max(this.through, position);
  }
}

function slotOf(hash: number, index: number): number {
  return (hash + index * ((hash >>> 15) | 1)) % SLOTS;
}

export function cursorExpired(): EventailError {
  return new EventailError(
    'CURSOR_EXPIRED',
    'Retention has erased events after this cursor. Query again and use the new headCursor.',
  );
}

const ANY = compileFilter(null);

/** A scoped reader's own filter could name another's run or thread, and learn from the answer whether that existed. */
export function filterForExpiry(filter: CompiledFilter, grant: Grant | null | undefined): CompiledFilter {
  return grant ? ANY : filter;
}

type Place = Pick<CursorValue, 'position' | 'checked'>;

/**
 * Knows, in fixed memory, whether retention may have erased events that a reader wants. It errs only towards
 * yes: traits share slots, and a slot keeps the highest positions of all its traits.
 */
export class Expiry {
  /** The highest position that retention has erased. */
  through = 0;
  /** The position of retention's latest tombstone. */
  latest = 0;
  /** The same two, for tombstones that name no traits. */
  #blind = { through: 0, latest: 0 };
  /** The same two, by slot. */
  #slots: { through: Float64Array; latest: Float64Array } | undefined;

  constructor(private readonly model: Pick<ReadModel, 'erasing'>) {}

  add({ position, expiredThrough, traits }: Tombstone): void {
    this.through = Math.max(this.through, expiredThrough);
    this.latest = position;
    if (!traits) {
      this.#blind = { through: Math.max(this.#blind.through, expiredThrough), latest: position };
      return;
    }
    this.#slots ??= { through: new Float64Array(SLOTS), latest: new Float64Array(SLOTS) };
    const { through, latest } = this.#slots;
    for (let at = 0; at < traits.length; at += 2) {
      for (let index = 0; index < SLOTS_PER_TRAIT; index++) {
        const slot = slotOf(traits[at] as number, index);
        through[slot] = Math.max(through[slot] as number, traits[at + 1] as number);
        latest[slot] = position;
      }
    }
  }

  /** Throws if a reader at this place may have lost an event. */
  check(filter: CompiledFilter, place: Place): void {
    if (this.mayHaveTaken(filter, place)) throw cursorExpired();
  }

  /** Whether a tombstone after `checked` may have taken a match after `position`. */
  mayHaveTaken({ runId, threadId, agentName, types }: CompiledFilter, { position, checked }: Place): boolean {
    if (this.through <= position || this.latest <= checked) return false;
    // Runs are erased whole, so one that has been there since then has lost nothing.
    if (runId !== null && this.model.erasing.hasHadRunSince(runId, position)) return false;
    if (this.#blind.through > position && this.#blind.latest > checked) return true;
    const slots = this.#slots;
    if (!slots) return false;
    const taken = (hash: number) => {
      for (let index = 0; index < SLOTS_PER_TRAIT; index++) {
        const slot = slotOf(hash, index);
        if ((slots.through[slot] as number) <= position || (slots.latest[slot] as number) <= checked)
          return false;
      }
      return true;
    };
    const typeTaken = (type: string) =>
      typeTraits(type, type.includes('*')).every(taken) &&
      (agentName === null || type.includes('*') || taken(trait('agent', agentName, type)));
    return (
      (runId === null || taken(trait('run', runId))) &&
      (threadId === null || taken(trait('thread', threadId))) &&
      (agentName === null || taken(trait('agent', agentName))) &&
      (types.length === 0 || types.some(typeTaken))
    );
  }
}
