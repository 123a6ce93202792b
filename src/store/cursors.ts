import { badInput, quote } from '../core/errors.js';
import { type EventRecord, type Grant, logKey } from '../event-system/index.js';
import type { CommitClock } from './commit-clock.js';
import { type CursorValue, type CursorWriter, type ParsedCursor, unknownCursor } from './cursor-value.js';
import { OpaqueCursors } from './opaque-cursors.js';

export type { CursorValue } from './cursor-value.js';

/** What cursors need to know of the log. */
interface Source {
  readonly model: { readonly head: number };
  readonly clock: Pick<CommitClock, 'stampAt' | 'stampOf'>;
  readonly expiry: { readonly through: number; readonly latest: number };
}

const CURSOR =
  /^([\da-f]{8})-([\da-f]{12})(?:\.([\da-f]{12}))?(?:\*([\da-f]{12}))?(?:-([\da-z]{1,10}))?(?:_(-?\d[\d.e+-]{0,30}))?(?:~(\w{1,20}(?:\.\w{1,20})?))?$/;
const LAST_POSITION = 2 ** 48 - 1;

const noSortKey = () => undefined;
const hex = (position: number) => position.toString(16).padStart(12, '0');
/** `runs.NEWEST` as "runs ordered by NEWEST". */
const describe = (list: string | undefined) => list?.replace('.', ' ordered by ') ?? 'events in log order';

function parsePlain(cursor: string): ParsedCursor | null {
  const [, logId, position, backlog = '0', checked, stamp = '0', score, list] = CURSOR.exec(cursor) ?? [];
  if (!logId || !position || !Number.isFinite(Number(score ?? 0))) return null;
  const value = {
    position: Number.parseInt(position, 16),
    stamp: Number.parseInt(stamp, 36),
    checked: checked ? LAST_POSITION - Number.parseInt(checked, 16) : 0,
    score: score === undefined ? null : Number(score),
    backlog: Number.parseInt(backlog, 16),
  };
  return { logId, list, value };
}

/**
 * Reads all cursors, and writes plain ones, which are for readers of the whole store.
 *
 * A plain cursor is `log-position.backlog*checked-stamp_score~list`, of which only the first two parts are always there.
 * The place comes first and has a fixed width, so the cursors of one log sort as strings, whatever erasing does to the rest.
 *
 * A log restored from a backup gives its lost positions to other events. The stamp tells: theirs are later.
 * Erasing can only make the stamp at a position earlier.
 */
export class Cursors implements CursorWriter {
  readonly isOpaque = false;
  readonly opaque: OpaqueCursors;
  readonly #checked = new WeakMap<EventRecord, number>();
  /** The events of a commit share their stamp, so its text is kept. */
  #stamp = 0;
  #stampText = '';

  constructor(
    readonly logId: string,
    secret: Buffer,
    private readonly source: Source,
  ) {
    this.opaque = new OpaqueCursors(logId, secret, source.clock, (event) => this.#checkedOf(event));
  }

  /** The writer for a reader, by its grant. */
  for(grant: Grant | null | undefined): CursorWriter {
    return grant ? this.opaque : this;
  }

  encode(position: number): string {
    return this.#write(position, this.source.clock.stampAt(position), '');
  }

  of(event: EventRecord): string {
    const { clock } = this.source;
    const { position, time: backlog } = logKey(event);
    const checked = this.#checkedOf(event);
    // It counts down, and `*` sorts before `-`, so an event that comes again never has a greater cursor than before.
    const vouched = checked ? `*${hex(LAST_POSITION - checked)}` : '';
    if (backlog) return this.#write(position, clock.stampAt(position), `.${hex(backlog)}${vouched}`);
    return this.#write(position, clock.stampOf(event), vouched);
  }

  inList(list: string, position: number, score: number | null = null): string {
    return `${this.encode(position)}${score === null ? '' : `_${score}`}~${list}`;
  }

  sortKeyOf(): () => undefined {
    return noSortKey;
  }

  /**
   * Says that the reader of these events has lost nothing to retention so far. A long run's first events outlive
   * later events, and without this their cursors would be expired from the start.
   */
  vouchFor(events: readonly EventRecord[]): void {
    const { through, latest } = this.source.expiry;
    for (const event of events) if (event.position < through) this.#checked.set(event, latest);
  }

  /**
   * A cursor that is ahead of this server can be checked only later, which `Store.reach` does.
   * @param list As for `inList`; none for the log. A cursor that names another list is refused.
   * @param checkPlain Sees a plain cursor before anything is done that depends on its position, and may throw.
   */
  decode(cursor: string, list?: string, checkPlain?: (value: CursorValue) => void): CursorValue {
    const plain = parsePlain(cursor);
    const parsed = plain ?? this.opaque.parse(cursor);
    if (!parsed)
      throw badInput(`${quote(cursor)} is not a cursor. Pass one that this server gave you, unchanged.`);
    const { logId, list: itsList, value } = parsed;
    if (logId !== this.logId)
      throw unknownCursor('This cursor belongs to another log: the store has been replaced');
    if (itsList ? itsList !== list : value.score !== null && !list) {
      const remedy = list ? 'one from an earlier page of this list' : "a headCursor or an event's own cursor";
      const its = itsList ? describe(itsList) : 'a sorted list';
      throw badInput(`This cursor is a place in ${its}, not in ${describe(list)}. Pass ${remedy}.`);
    }
    if (plain) checkPlain?.(value);
    if (value.position <= this.source.model.head) this.checkStamp(value.position, value.stamp);
    return value;
  }

  checkStamp(position: number, stamp: number): void {
    if (this.source.clock.stampAt(position) <= stamp) return;
    throw unknownCursor('This cursor names an event that was lost when the store was restored from a backup');
  }

  #checkedOf(event: EventRecord): number {
    const { through } = this.source.expiry;
    return through > 0 && logKey(event).position < through ? (this.#checked.get(event) ?? 0) : 0;
  }

  #write(position: number, stamp: number, between: string): string {
    if (stamp !== this.#stamp) {
      this.#stamp = stamp;
      this.#stampText = stamp ? `-${stamp.toString(36)}` : '';
    }
    return `${this.logId}-${hex(position)}${between}${this.#stampText}`;
  }
}
