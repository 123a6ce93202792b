import { isObject, type JsonObject, type JsonValue, setKey } from '../../core/json.js';
import { type Limits, limitExceeded } from '../../core/limits.js';
import { endOfString } from '../../core/parse-json.js';
import { toJson } from '../../core/to-json.js';
import { isSmall, roughSizeOf, sizeOf } from './sizes.js';

// How a span or log record that is too large for an event is made to fit. It is divided into pieces, and the
// largest go first. A piece is an attribute, a span event, a link or a log's body; or, where that is
// mostly a few long texts, such as the images in a prompt, each of those.

const MARK = '[omitted]';
/** A shorter text is no piece of its own. */
const LONG = 256;
/** The rest of the omissions are summed up in one. */
const LISTED = 20;
const KEY_LENGTH = 100;
const BASE64 = /[\w+/=-]{64}[\w+/=-]*/g;

interface Piece {
  bytes: number;
  /** What the event shrinks by without it. */
  saves: number;
  remove(): void;
}

type Omission = { key: string; bytes: number };
type Range = { start: number; end: number };

/** Where the long texts lie in a string: its base64, and if it is JSON, also the other long strings in it. */
function longTextsIn(text: string, isJson = /^[\s[{]*"/.test(text)): Range[] {
  const ranges: Range[] = [];
  if (!isJson) {
    for (const { 0: run, index } of text.matchAll(BASE64)) {
      // The first characters may belong to an escape, such as \u00e9.
      const start = text[index - 1] === '\\' ? index + 5 : index;
      if (run.length >= LONG) ranges.push({ start, end: index + run.length });
    }
    return ranges;
  }
  for (let quote = text.indexOf('"'); quote >= 0; ) {
    const [start, end] = [quote + 1, endOfString(text, quote)];
    quote = text.indexOf('"', end + 1);
    if (end - start < LONG) continue;
    const inner = longTextsIn(text.slice(start, end), false);
    const mostly = inner.reduce((sum, range) => sum + range.end - range.start, 0) * 2 > end - start;
    if (!mostly) ranges.push({ start, end });
    else for (const range of inner) ranges.push({ start: start + range.start, end: start + range.end });
  }
  return ranges;
}

function textPiece(text: string, remove: () => void): Piece {
  // Base64 has nothing to escape, and writing megabytes of it only to count them takes long.
  const bytes = /[^\w+/=-]/.test(text) ? sizeOf(text) - 2 : text.length;
  return { bytes, saves: bytes - MARK.length, remove };
}

class Trimmer {
  readonly pieces: (Piece & { key: string })[] = [];
  /** What must be done once all the pieces are chosen. */
  readonly #finishers: (() => void)[] = [];

  /** @param room What the event may take. With none, nothing is divided. */
  constructor(private readonly room: number) {}

  *addParts(otel: JsonObject): Generator<undefined, void> {
    for (const name of ['name', 'trace_state', 'event_name', 'body']) this.#addField(name, otel, name);
    if (isObject(otel.status)) this.#addField('status.message', otel.status as JsonObject, 'message');
    for (const [prefix, holder] of [
      ['', otel],
      ['resource.', otel.resource],
      ['scope.', otel.scope],
    ] as const) {
      const attributes = (holder as JsonObject | undefined)?.attributes as JsonObject | undefined;
      for (const name in attributes) {
        this.#addField(prefix + name, attributes, name);
        yield;
      }
    }
    for (const name of ['events', 'links']) {
      const removed = new Set<JsonObject>();
      const items = (otel[name] ?? []) as JsonObject[];
      for (const item of items) {
        this.#add(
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

  #addField(key: string, holder: JsonObject, name: string): void {
    const value = holder[name];
    if (value === undefined) return;
    this.#add(
      key,
      value,
      name.length + 4,
      () => delete holder[name],
      (text) => setKey(holder, name, text),
    );
  }

  /** @param framing The bytes that go along with the value: a comma, and its key if it has one. */
  #add(
    key: string,
    value: JsonValue,
    framing: number,
    remove: () => void,
    replace: (text: string) => void,
  ): void {
    const bytes = sizeOf(value);
    const inner: Piece[] = [];
    if (this.room > 0) this.#collect(value, replace, inner);
    const rest = inner.reduce((left, piece) => left - piece.bytes, bytes);
    const isOneText = typeof value === 'string' && inner.length === 1 && rest <= 2;
    const divided = !isOneText && rest < Math.min(bytes, this.room) / 2;
    for (const piece of divided ? inner : [{ bytes, saves: bytes + framing, remove }])
      this.pieces.push({ ...piece, key });
  }

  /** Gathers the long texts in a value. */
  #collect(value: JsonValue, replace: (text: string) => void, pieces: Piece[]): void {
    if (typeof value === 'object' && value !== null) {
      for (const [name, inner] of Object.entries(value)) {
        this.#collect(inner, (text) => setKey(value as JsonObject, name, text), pieces);
      }
    }
    if (typeof value !== 'string' || value.length < LONG) return;
    const ranges = longTextsIn(value);
    if (ranges.reduce((sum, { start, end }) => sum + end - start, 0) * 2 <= value.length) {
      return void pieces.push(textPiece(value, () => replace(MARK)));
    }
    const cuts: Range[] = [];
    for (const range of ranges) {
      pieces.push(textPiece(value.slice(range.start, range.end), () => cuts.push(range)));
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
  const otel = toJson(given, 'metadata', limits, 2) as JsonObject;
  let bytes = sizeOf(otel);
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
    bytes = sizeOf(otel);
    if (bytes <= room) return { otel, bytes };
  }
  throw limitExceeded(limits, 'eventBytes', 'It is too large even without its attributes');
}
