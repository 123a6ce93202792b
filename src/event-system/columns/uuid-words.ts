const HEX = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, '0'));

const DIGIT = new Int8Array(128).fill(-1);
for (let value = 0; value < 16; value++) DIGIT[value.toString(16).charCodeAt(0)] = value;

/** Four hex digits as a number, or a negative one if they are not. */
function readHex16(text: string, at: number): number {
  const a = text.charCodeAt(at);
  const b = text.charCodeAt(at + 1);
  const c = text.charCodeAt(at + 2);
  const d = text.charCodeAt(at + 3);
  if ((a | b | c | d) > 127) return -1;
  return (
    ((DIGIT[a] as number) << 12) |
    ((DIGIT[b] as number) << 8) |
    ((DIGIT[c] as number) << 4) |
    (DIGIT[d] as number)
  );
}

/** Where each group of four digits begins. */
const GROUPS = [0, 4, 9, 14, 19, 24, 28, 32];

/** Packs a lower-case UUID of any version into four words. Returns false for other text. */
export function packUuid(text: string, words: Int32Array): boolean {
  if (text.length !== 36 || text[8] !== '-' || text[13] !== '-' || text[18] !== '-' || text[23] !== '-')
    return false;
  for (let word = 0; word < 4; word++) {
    const high = readHex16(text, GROUPS[word * 2] as number);
    const low = readHex16(text, GROUPS[word * 2 + 1] as number);
    if ((high | low) < 0) return false;
    words[word] = (high << 16) | low;
  }
  return true;
}

function hex16(half: number): string {
  return `${HEX[(half >>> 8) & 255]}${HEX[half & 255]}`;
}

export function unpackUuid(a: number, b: number, c: number, d: number): string {
  return `${hex16(a >>> 16)}${hex16(a)}-${hex16(b >>> 16)}-${hex16(b)}-${hex16(c >>> 16)}-${hex16(c)}${hex16(d >>> 16)}${hex16(d)}`;
}
