const MOST_CHARACTERS = 64 * 1024;
const MOST_LEVELS = 32;

/**
 * A small copy of details that were too large, too deep or circular, so that they cost an event some of its
 * content and never the event. A list keeps its end, where a conversation has its newest messages.
 */
export function shrink(details: object): Record<string, unknown> {
  return Object.fromEntries(Object.entries(details).map(([key, value]) => [key, shrinkValue(value)]));
}

function shrinkValue(whole: unknown): unknown {
  let room = MOST_CHARACTERS;
  const copy = (value: unknown, path: unknown[]): unknown => {
    room -= 8;
    if (typeof value === 'string') {
      // Short texts are roles, types and names, without which the rest could not be read.
      const kept = value.slice(0, Math.max(Math.floor(room / 2), 256));
      room -= kept.length;
      return kept === value ? value : `${kept} [${value.length - kept.length} characters left out]`;
    }
    if (typeof value !== 'object' || value === null || value instanceof Date) return value;
    if (ArrayBuffer.isView(value)) return `[${value.byteLength} bytes left out]`;
    if (path.includes(value) || path.length > MOST_LEVELS) return '[left out]';
    const inner = [...path, value];
    if (Array.isArray(value)) {
      const kept = [];
      for (let index = value.length - 1; index >= 0 && (room > 0 || kept.length === 0); index--)
        kept.push(copy(value[index], inner));
      return kept.reverse();
    }
    const kept = [];
    for (const [key, item] of Object.entries(value)) {
      if (room < -MOST_CHARACTERS) break;
      room -= key.length;
      kept.push([key, copy(item, inner)]);
    }
    return Object.fromEntries(kept);
  };
  return copy(whole, []);
}
