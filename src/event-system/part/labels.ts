/** Keys and values in turn. There is one for most runs, and a flat list takes a fraction of a Map's memory. */
export type Labels = readonly string[];

/** A label, and the row of the event that gave it. */
export type LabelEntry = [key: string, value: string, row: number];

export const NO_LABELS: Labels = [];

/** Beside `user`, which always has room. */
export const MOST_KEYS = 64;

export function indexOfKey(labels: Labels, key: string): number {
  for (let at = 0; at < labels.length; at += 2) if (labels[at] === key) return at;
  return -1;
}

export function labelOf(labels: Labels, key: string): string | undefined {
  const at = indexOfKey(labels, key);
  return at < 0 ? undefined : labels[at + 1];
}

export function pairsOf(labels: Labels): [key: string, value: string][] {
  return Array.from(
    { length: labels.length / 2 },
    (_, at) => labels.slice(at * 2, at * 2 + 2) as [string, string],
  );
}

export function sameLabels(a: Labels, b: Labels): boolean {
  return a === b || (a.length === b.length && a.every((text, at) => text === b[at]));
}

/** The first entry for each key, as far as there is room. */
export function firstOfEach<Entry extends [key: string, ...unknown[]]>(entries: Entry[]): Entry[] {
  const keys = new Set<string>();
  return entries.filter(
    ([key]) => !keys.has(key) && (keys.size < MOST_KEYS || key === 'user') && keys.add(key),
  );
}

/** One list of labels, with the keys of another that it lacks. */
export function withOthers(own: Labels, others: Labels): Labels {
  if (own.length === 0 || others.length === 0) return own.length === 0 ? others : own;
  return firstOfEach([...pairsOf(own), ...pairsOf(others)]).flat();
}
