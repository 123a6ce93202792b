import { isObject, type JsonObject, type JsonValue, setKey } from '../../core/json.js';
import { type Limits, limitExceeded } from '../../core/limits.js';
import { toJsonInSlices } from '../../core/to-json.js';
import { LONG, longTextsIn, type Range } from './long-texts.js';
import { isSmall, roughSizeOf, sizeInSlices } from './sizes.js';

// How a span or log record that is too large for an event is made to fit. It is divided into pieces, and the
// largest go first. A piece is an attribute, a span event, a link or a log's body; or, where that is
// mostly a few long texts, such as the images in a prompt, each of those.

const MARK = '[omitted]';
/** The rest of the omissions are summed up in one. */
const LISTED = 20;
const KEY_LENGTH = 100;

interface Piece {
  bytes: number;
  /** What the event shrinks by without it. */
  saves: number;
  remove(): void;
}

type Omission = { key: string; bytes: number };
type Work<T = void> = Generator<undefined, T>;

function* textPiece(text: string, remove: () => void): Work<Piece> {
  const bytes = (yield* sizeInSlices(text)) - 2;
  return { bytes, saves: bytes - MARK.length, remove };
}

class Trimmer {
  readonly pieces: (Piece & { key: string })[] = [];
  /** What must be done once all the pieces are chosen. */
  readonly #finishers: (() => void)[] = [];

  /** @param room What the event may take. With none, nothing is divided. */
  constructor(private readonly room: number) {}

  *addParts(otel: JsonObject): Work {
    for (const name of ['name', 'trace_state', 'event_name', 'body']) yield* this.#addField(name, otel, name);
    if (isObject(otel.status)) yield* this.#addField('status.message', otel.status as JsonObject, 'message');
    for (const [prefix, holder] of [
      ['', otel],
      ['resource.', otel.resource],
      ['scope.', otel.scope],
    ] as const) {
      const attributes = (holder as JsonObject | undefined)?.attributes as JsonObject | undefined;
      for (const name in attributes) {
        yield* this.#addField(prefix + name, attributes, name);
        yield;
      }
    }
    for (const name of ['events', 'links']) {
      const removed = new Set<JsonObject>();
      const items = (otel[name] ?? []) as JsonObject[];
      for (const item of items) {
        yield* this.#add(
          item.name ? `${name}.${item.name}` : name,
          item,
          1,
          () => removed.add(item),
          () => {},
        );
        yield;
      }
      if (items.length > 0)
        this.#finishers.push(() =>
          setKey(
            otel,
            name,
            items.filter((item) => !removed.has(item)),
          ),
        );
    }
  }

  finish(): void {
    for (const finisher of this.#finishers) finisher();
  }

  *#addField(key: string, holder: JsonObject, name: string): Work {
    const value = holder[name];
    if (value === undefined) return;
    yield* this.#add(
      key,
      value,
      name.length + 4,
      () => delete holder[name],
      (text) => setKey(holder, name, text),
    );
  }

  /** @param framing The bytes that go along with the value: a comma, and its key if it has one. */
  *#add(
    key: string,
    value: JsonValue,
    framing: number,
    remove: () => void,
    replace: (text: string) => void,
  ): Work {
    const bytes = yield* sizeInSlices(value);
    const inner: Piece[] = [];
    if (this.room > 0) yield* this.#collect(value, replace, inner);
    const rest = inner.reduce((left, piece) => left - piece.bytes, bytes);
    const isOneText = typeof value === 'string' && inner.length === 1 && rest <= 2;
    const divided = !isOneText && rest < Math.min(bytes, this.room) / 2;
    for (const piece of divided ? inner : [{ bytes, saves: bytes + framing, remove }])
      this.pieces.push({ ...piece, key });
  }

  /** Gathers the long texts in a value. */
  *#collect(value: JsonValue, replace: (text: string) => void, pieces: Piece[]): Work {
    if (typeof value === 'object' && value !== null) {
      for (const [name, inner] of Object.entries(value)) {
        yield* this.#collect(inner, (text) => setKey(value as JsonObject, name, text), pieces);
        yield;
      }
    }
    if (typeof value !== 'string' || value.length < LONG) return;
    const ranges = yield* longTextsIn(value);
    if (ranges.reduce((sum, { start, end }) => sum + end - start, 0) * 2 <= value.length) {
      return void pieces.push(yield* textPiece(value, () => replace(MARK)));
    }
    const cuts: Range[] = [];
    for (const range of ranges) {
      pieces.push(yield* textPiece(value.slice(range.start, range.end), () => cuts.push(range)));
    }
    this.#finishers.push(() => {
      if (cuts.length === 0) return;
      cuts.sort((a, b) => a.start - b.start);
      const kept = cuts.map(({ start }, index) => value.slice(cuts[index - 1]?.end ?? 0, start));
      replace([...kept, value.slice(cuts.at(-1)?.end)].join(MARK));
    });
  }
}

function listOf(omissions: Omission[]): Omission[] {
  const bytesByKey = new Map<string, number>();
  for (const { key, bytes } of omissions) {
    const name = bytesByKey.size < LISTED || bytesByKey.has(key) ? key.slice(0, KEY_LENGTH) : '(others)';
    bytesByKey.set(name, (bytesByKey.get(name) ?? 0) + bytes);
  }
  return [...bytesByKey].map(([key, bytes]) => ({ key, bytes }));
}

/**
 * An event's `metadata.otel` that takes no more than `room` bytes, and about its size. What had to go is listed
 * in its `omitted`. The given object is not changed.
 */
export function* fitted(
  given: JsonObject,
  room: number,
  limits: Limits,
): Generator<undefined, { otel: JsonObject; bytes: number }> {
  const rough = roughSizeOf(given, limits.jsonDepth - 1);
  if (isSmall(rough, room)) return { otel: given, bytes: rough };
  yield;
  // Copying also checks the depth, as the store would, so that a span is rejected whole.
  const otel = (yield* toJsonInSlices(given, 'metadata', limits, 2)) as JsonObject;
  let bytes = yield* sizeInSlices(otel);
  if (bytes <= room) return { otel: given, bytes };
  const omissions = (otel.omitted ?? []) as Omission[];
  // The list of omissions needs room too, and redaction may make a text longer.
  const target = room * 0.98 - Math.min(room / 4, LISTED * KEY_LENGTH * 1.5);
  for (const trimmer of [new Trimmer(room), new Trimmer(0)]) {
    yield;
    yield* trimmer.addParts(otel);
    for (const piece of trimmer.pieces.sort((a, b) => b.bytes - a.bytes)) {
      if (bytes <= target) break;
      piece.remove();
      omissions.push({ key: piece.key, bytes: piece.bytes });
      bytes -= piece.saves;
    }
    yield;
    trimmer.finish();
    otel.omitted = listOf(omissions);
    bytes = yield* sizeInSlices(otel);
    if (bytes <= room) return { otel, bytes };
  }
  throw limitExceeded(limits, 'eventBytes', 'It is too large even without its attributes');
}
