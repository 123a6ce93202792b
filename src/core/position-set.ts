/** Some of the positions from `first` to `last`, at a bit each. */
export class PositionSet {
  readonly bits: Uint8Array;

  constructor(
    readonly first: number,
    readonly last: number,
  ) {
    this.bits = new Uint8Array(Math.floor((last - first) / 8) + 1);
  }

  add(position: number): void {
    const offset = position - this.first;
    const byte = Math.floor(offset / 8);
    this.bits[byte] = (this.bits[byte] as number) | (1 << (offset & 7));
  }

  /** Adds the positions that lie so far from one. */
  addAll(from: number, offsets: Uint32Array): void {
    const shift = (from - this.first) % 8;
    const bits = this.bits.subarray((from - this.first - shift) / 8);
    for (let at = 0; at < offsets.length; at++) {
      const offset = offsets[at] as number;
      const bit = (offset & 7) + shift;
      const byte = (offset >>> 3) + (bit >>> 3);
      bits[byte] = (bits[byte] as number) | (1 << (bit & 7));
    }
  }

  has(position: number): boolean {
    if (position < this.first || position > this.last) return false;
    const offset = position - this.first;
    return ((this.bits[Math.floor(offset / 8)] as number) & (1 << (offset & 7))) !== 0;
  }

  /** The first position from one on that it does not have. */
  nextMissing(from: number): number {
    let at = from;
    while (this.has(at))
      at += (at - this.first) % 8 === 0 && this.bits[(at - this.first) / 8] === 255 ? 8 : 1;
    return at;
  }

  /** The first position from one of its range on that it has, in a direction; else the first outside its range. */
  next(from: number, step: 1 | -1): number {
    const { bits, first, last } = this;
    let at = from;
    while (at >= first && at <= last && !this.has(at)) {
      let byte = (at - first) >>> 3;
      if (bits[byte] !== 0) at += step;
      else {
        while (bits[byte] === 0) byte += step;
        at = first + byte * 8 + (step > 0 ? 0 : 7);
      }
    }
    return Math.min(at, last + 1);
  }

  hasAny({ first, last }: { first: number; last: number }): boolean {
    for (let at = Math.max(first, this.first); at <= Math.min(last, this.last); at++)
      if (this.has(at)) return true;
    return false;
  }
}
