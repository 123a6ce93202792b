/** A part of a text that is to be hidden. `end` is exclusive. */
export interface Stretch {
  start: number;
  end: number;
  /** Goes around the replacement of a bare value, so that `"pin": 1234` stays JSON. */
  quote?: string;
}

/** Where patterns match. They must be global. */
export function matchesOf(text: string, patterns: readonly RegExp[]): Stretch[] {
  const found: Stretch[] = [];
  for (const pattern of patterns) {
    // Most texts have no match, and `search` finds that out without copying the pattern.
    if (text.search(pattern) < 0) continue;
    for (const { 0: match, index } of text.matchAll(pattern)) {
      if (match) found.push({ start: index, end: index + match.length });
    }
  }
  return found;
}

/** In order, with those that overlap made one. */
export function merged(stretches: readonly Stretch[]): Stretch[] {
  const result: Stretch[] = [];
  for (const stretch of stretches.toSorted((a, b) => a.start - b.start)) {
    const last = result.at(-1);
    if (last && stretch.start < last.end) last.end = Math.max(last.end, stretch.end);
    else result.push({ ...stretch });
  }
  return result;
}
