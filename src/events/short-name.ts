/** Names from bodies stay in memory, so only their beginning is kept and compared. It never ends in half an emoji. */
export function shortName(name: string, length = 256): string {
  if (name.length <= length) return name;
  const splitsPair = (name.codePointAt(length - 1) as number) > 0xffff;
  return name.slice(0, splitsPair ? length - 1 : length);
}
