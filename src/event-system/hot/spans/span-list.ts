import { firstIndex } from '../../../core/first-index.js';

/** A search looks at this many of a list's last places before it turns to an index. */
const SCAN_PLACES = 16;
const HOLE = 0;

/** Something about a span that does not change while it is in a list, such as its name. */
export interface Trait {
  readonly name: string;
  of(span: number): number;
}

/** A span meets it if its trait has one of these values. */
export type Condition = readonly [trait: Trait, values: readonly number[]];

export function meets(span: number, conditions: readonly Condition[]): boolean {
  for (const condition of conditions) if (!condition[1].includes(condition[0].of(span))) return false;
  return true;
}

/** A list's spans, grouped by their values for some traits. */
interface Index {
  traits: readonly Trait[];
  groups: Map<string, SpanList>;
}

const keyOf = (traits: readonly Trait[], span: number) =>
  traits.reduce((key, trait) => `${key} ${trait.of(span)}`, '');

/** The keys of the groups whose spans meet all conditions. */
const keysOf = (conditions: readonly Condition[]) =>
  conditions.reduce(
    (keys, [, values]) => keys.flatMap((key) => values.map((value) => `${key} ${value}`)),
    [''],
  );

/**
 * Spans in the order of their *ranks*, which the caller gives. A run may have thousands open at once, and they end
 * in any order. So neither removing one nor finding one goes through the list: a removal leaves a hole, and a search
 * that fails among the latest spans builds an index, which is then kept up to date.
 */
export class SpanList {
  size = 1;
  #ranks: number[];
  /** The last is never a hole. */
  #spans: number[];
  /** By the names of their traits. */
  #indexes: Map<string, Index> | undefined;

  /** Most lists never have a second span. Arrays that began empty would take room for 17. */
  constructor(span: number, rank: number) {
    this.#ranks = [rank];
    this.#spans = [span];
  }

  /** A rank lower than the last puts back a span that was removed. */
  add(span: number, rank: number): void {
    const at = this.#placeOf(rank);
    if (at === this.#ranks.length || this.#ranks[at] === rank) {
      this.#ranks[at] = rank;
      this.#spans[at] = span;
    } else {
      this.#ranks.splice(at, 0, rank);
      this.#spans.splice(at, 0, span);
    }
    this.size++;
    if (!this.#indexes) return;
    for (const { traits, groups } of this.#indexes.values()) addTo(groups, keyOf(traits, span), span, rank);
  }

  remove(span: number, rank: number): void {
    this.#spans[this.#placeOf(rank)] = HOLE;
    this.size--;
    while (this.#spans.at(-1) === HOLE) {
      this.#spans.pop();
      this.#ranks.pop();
    }
    if (this.#spans.length > 2 * this.size + SCAN_PLACES) {
      this.#ranks = this.#ranks.filter((_, at) => this.#spans[at] !== HOLE);
      this.#spans = this.#spans.filter((each) => each !== HOLE);
    }
    if (!this.#indexes) return;
    for (const { traits, groups } of this.#indexes.values())
      removeFrom(groups, keyOf(traits, span), span, rank);
  }

  /** Up to `count` of the last spans, in order. */
  latest(count: number): number[] {
    const found: number[] = [];
    for (let at = this.#spans.length - 1; at >= 0 && found.length < count; at--)
      if (this.#spans[at] !== HOLE) found.push(this.#spans[at] as number);
    return found.reverse();
  }

  /** The last span that meets the conditions and that `accepts` is true of, or 0. Only the conditions are indexed. */
  findLast(conditions: readonly Condition[], accepts?: (span: number) => boolean): number {
    const fits = (span: number) => meets(span, conditions) && (!accepts || accepts(span));
    const from = conditions.length > 0 ? Math.max(0, this.#spans.length - SCAN_PLACES) : 0;
    const at = this.#lastPlace(fits, from);
    if (at >= 0 || from === 0) return this.#spans[at] ?? 0;

    const { groups } = this.#indexBy(conditions.map(([trait]) => trait));
    let [last, lastRank] = [0, 0];
    for (const key of keysOf(conditions)) {
      const group = groups.get(key);
      const place = group ? group.#lastPlace(fits, 0) : -1;
      if (group && place >= 0 && (group.#ranks[place] as number) > lastRank)
        [last, lastRank] = [group.#spans[place] as number, group.#ranks[place] as number];
    }
    return last;
  }

  #lastPlace(fits: (span: number) => boolean, from: number): number {
    for (let at = this.#spans.length - 1; at >= from; at--) {
      const span = this.#spans[at] as number;
      if (span !== HOLE && fits(span)) return at;
    }
    return -1;
  }

  /** Where a rank is, or belongs. */
  #placeOf(rank: number): number {
    const ranks = this.#ranks;
    const last = ranks.at(-1) ?? 0;
    if (rank >= last) return rank === last ? ranks.length - 1 : ranks.length;
    return firstIndex(ranks.length, (at) => (ranks[at] as number) >= rank);
  }

  #indexBy(traits: readonly Trait[]): Index {
    const name = traits.map((trait) => trait.name).join();
    this.#indexes ??= new Map();
    let index = this.#indexes.get(name);
    if (index) return index;
    index = { traits, groups: new Map() };
    for (const [at, span] of this.#spans.entries())
      if (span !== HOLE) addTo(index.groups, keyOf(traits, span), span, this.#ranks[at] as number);
    this.#indexes.set(name, index);
    return index;
  }
}

/** Adds to the list under a key. Ranks begin at 1. */
export function addTo<Key>(lists: Map<Key, SpanList>, key: Key, span: number, rank: number): void {
  const list = lists.get(key);
  if (list) list.add(span, rank);
  else lists.set(key, new SpanList(span, rank));
}

/** Removes a span that is in the list under a key, and the list with its last span. */
export function removeFrom<Key>(lists: Map<Key, SpanList>, key: Key, span: number, rank: number): void {
  const list = lists.get(key) as SpanList;
  if (list.size === 1) lists.delete(key);
  else list.remove(span, rank);
}
