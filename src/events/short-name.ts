/** Names from bodies stay in memory, so only their beginning is kept and compared. */
export function shortName(name: string): string {
  return name.length > 256 ? name.slice(0, 256) : name;
}
