type Part = Record<string, unknown>;

/** What each part was replaced by. Parts never change, so none is compared twice. */
const replacements = new WeakMap<object, unknown>();

function isPlain(value: unknown): value is Part {
  return typeof value === 'object' && value !== null && Object.getPrototypeOf(value) === Object.prototype;
}

function shareList(old: unknown[], next: unknown[]): unknown[] {
  const idOf = (item: unknown, index: number) => (isPlain(item) && item.id) || index;
  const byId = new Map(old.map((item, index) => [idOf(item, index), item]));
  const list = next.map((item, index) => share(byId.get(idOf(item, index)), item));
  return list.length === old.length && list.every((item, index) => item === old[index]) ? old : list;
}

function shareObject(old: Part, next: Part): Part {
  const entries = Object.entries(next).map(([key, value]) => [key, share(old[key], value)] as const);
  const same =
    entries.length === Object.keys(old).length && entries.every(([key, value]) => value === old[key]);
  return same ? old : Object.fromEntries(entries);
}

/** `next`, in which every part that equals its counterpart in `old` is that counterpart. So `===` tells what changed. */
export function share<Value>(old: unknown, next: Value): Value {
  if (old === next || !old || typeof next !== 'object' || next === null) return next;
  if (replacements.get(next) === old) return old as Value;
  let shared: unknown = next;
  if (Array.isArray(old) && Array.isArray(next)) shared = shareList(old, next);
  else if (isPlain(old) && isPlain(next)) shared = shareObject(old, next);
  replacements.set(next, shared);
  return shared as Value;
}
