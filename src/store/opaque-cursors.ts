import { now } from '../core/time.js';
import { type EventRecord, logKey } from '../event-system/index.js';
import type { CommitClock } from './commit-clock.js';
import { CursorCipher, fixedWidth } from './cursor-cipher.js';
import { type CursorValue, type CursorWriter, type ParsedCursor, unknownCursor } from './cursor-value.js';

const CURSOR = /^(([\da-f]{8})-s([\da-z]{32})?[\w*-]{0,50})\.([\w-]{54})(?:~(\w{1,20}(?:\.\w{1,20})?))?$/;
const CONTENT_BYTES = 32;
const TIME_WIDTH = 11;
/** The sort key of a place before all events. */
const FIRST = '0'.repeat(32);

type Content = Pick<CursorValue, 'position' | 'stamp'> & Partial<CursorValue>;

/**
 * The cursors of scoped tokens, whose holders must not learn how many events the store gets, or when. The place is
 * encrypted. Before it stands what makes cursors sort as strings, which follows from the holder's own events:
 *
 *     log-sKEY.place          an event; KEY is its `CursorCipher.sortKey`
 *     log-sDUE*KEY.place      an event that is delivered late, just before the one whose key is DUE
 *     log-sKEY-time.place     either of these with `checked`; the time counts down, so a repeat is never greater
 *     log-sKEY_time.place     a place at or after the holder's event KEY, and before its next
 *     log-s.place~list        a place in another list
 *
 * The time is that of the writing. So a head cursor is new each time, whether or not the log has grown.
 * The `s` sorts these after all plain cursors, which a holder may have saved.
 */
export class OpaqueCursors implements CursorWriter {
  readonly isOpaque = true;
  readonly #cipher: CursorCipher;
  readonly #content = Buffer.alloc(CONTENT_BYTES);

  /** @param checkedOf Gives `CursorValue.checked` for an event's cursor. */
  constructor(
    private readonly logId: string,
    secret: Buffer,
    private readonly clock: Pick<CommitClock, 'stampAt' | 'stampOf'>,
    private readonly checkedOf: (event: EventRecord) => number,
  ) {
    this.#cipher = new CursorCipher(secret);
  }

  encode(position: number, sortKey = ''): string {
    const stamp = this.clock.stampAt(position);
    return this.#write(`${sortKey || FIRST}_${fixedWidth(now(), TIME_WIDTH)}`, { position, stamp });
  }

  of(event: EventRecord): string {
    const { position, time: backlog } = logKey(event);
    const checked = this.checkedOf(event);
    const ownStamp = this.clock.stampOf(event);
    const own = this.#cipher.sortKey(event.position, ownStamp);
    const order = backlog ? `${this.sortKeyAt(position + 1)}*${own}` : own;
    const vouched = checked ? `-${fixedWidth(Number.MAX_SAFE_INTEGER - now(), TIME_WIDTH)}` : '';
    const stamp = backlog ? this.clock.stampAt(position) : ownStamp;
    return this.#write(order + vouched, { position, stamp, backlog, checked });
  }

  inList(list: string, position: number, score: number | null = null): string {
    return `${this.#write('', { position, stamp: this.clock.stampAt(position), score }, list)}~${list}`;
  }

  sortKeyOf(event: EventRecord): () => string {
    const position = event.dueAt ?? event.position;
    const stamp = event.dueAt ? this.clock.stampAt(position) : this.clock.stampOf(event);
    return () => this.#cipher.sortKey(position, stamp);
  }

  /** The sort key of the event at a position, or of 0. */
  sortKeyAt(position: number): string {
    return position ? this.#cipher.sortKey(position, this.clock.stampAt(position)) : FIRST;
  }

  /** Null if it does not look like one of these. */
  parse(cursor: string): ParsedCursor | null {
    const [, front, logId, sortKey, encrypted, list] = CURSOR.exec(cursor) ?? [];
    if (!logId || !encrypted) return null;
    const content = this.#cipher.decrypt(encrypted, `${front}${list ?? ''}`);
    if (!content) throw unknownCursor('This cursor has been altered, or the store has been replaced');
    const score = content.readDoubleBE(24);
    const value = {
      position: content.readUIntBE(0, 6),
      stamp: content.readUIntBE(6, 6),
      backlog: content.readUIntBE(12, 6),
      checked: content.readUIntBE(18, 6),
      score: Number.isNaN(score) ? null : score,
      sortKey,
    };
    return { logId, list, value };
  }

  #write(order: string, { position, stamp, backlog = 0, checked = 0, score }: Content, list = ''): string {
    const content = this.#content;
    content.writeUIntBE(position, 0, 6);
    content.writeUIntBE(stamp, 6, 6);
    content.writeUIntBE(backlog, 12, 6);
    content.writeUIntBE(checked, 18, 6);
    content.writeDoubleBE(score ?? Number.NaN, 24);
    const front = `${this.logId}-s${order}`;
    return `${front}.${this.#cipher.encrypt(content, front + list)}`;
  }
}
