/** The first of `count` indexes for which `isPast` is true, which it then is for all later ones; else `count`. */
export function firstIndex(count: number, isPast: (index: number) => boolean): number {
  let low = 0;
  for (let high = count; low < high; ) {
    const middle = (low + high) >>> 1;
    if (isPast(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}
