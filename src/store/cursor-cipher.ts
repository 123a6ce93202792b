import { type Cipher, createCipheriv, createDecipheriv, createSecretKey, hash, hkdfSync } from 'node:crypto';

/** AES Key Wrap (RFC 3394) is deterministic and authenticated, so an event has one cursor and nobody can make one up. */
const WRAP = 'id-aes256-wrap';
const BLOCK_BYTES = 16;
/** The low bits of a position, which are disguised one by one. A block of AES covers a hexadecimal digit of them. */
const LOW_DIGITS = 4;
const LOW = 16 ** LOW_DIGITS;
const SYMBOLS = '0123456789abcdefghijklmnopqrstuvwxyz';

/** The wrap's check value, which ties what is encrypted to the text beside it. */
const checkOf = (text: string) => hash('sha256', text, 'buffer').subarray(0, 8);

/** The cryptography of opaque cursors. Its keys come from the store's secret alone, so no token or server changes them. */
export class CursorCipher {
  readonly #wrapKey;
  /** AES as a pseudorandom function of single blocks. */
  readonly #random: Cipher;
  readonly #blocks = Buffer.alloc(BLOCK_BYTES * LOW_DIGITS);
  /** The events of a commit share their stamp, so what follows from it is kept. */
  #stamp = -1;
  #shift = 0;

  constructor(secret: Buffer) {
    const keyFor = (use: string) => createSecretKey(Buffer.from(hkdfSync('sha256', secret, '', use, 32)));
    this.#wrapKey = keyFor('eventail cursor content 1');
    this.#random = createCipheriv('aes-256-ecb', keyFor('eventail cursor order 1'), null);
  }

  /** @param beside Text that must come back unchanged with the result. */
  encrypt(content: Buffer, beside: string): string {
    return createCipheriv(WRAP, this.#wrapKey, checkOf(beside)).update(content).toString('base64url');
  }

  /** Null unless {@link encrypt} gave this text. */
  decrypt(text: string, beside: string): Buffer | null {
    const bytes = Buffer.from(text, 'base64url');
    if (bytes.toString('base64url') !== text) return null;
    try {
      return createDecipheriv(WRAP, this.#wrapKey, checkOf(beside)).update(bytes);
    } catch {
      return null;
    }
  }

  /**
   * Text of a fixed length that sorts as positions do, and shows only the stamp. Stamps never decrease along the log,
   * so the position has only to order the events of one stamp. Each stamp shifts it by a random amount of its own,
   * which leaves nothing to compare between stamps. Each low bit is then added to a random symbol that depends on the
   * bits above it. So two texts of one stamp show at which bit they begin to differ, and not their distance.
   */
  sortKey(position: number, stamp: number): string {
    const blocks = this.#blocks;
    if (stamp !== this.#stamp) {
      blocks.fill(0);
      for (let at = 0; at < blocks.length; at += BLOCK_BYTES) blocks.writeUIntBE(stamp, at, 6);
      this.#shift = this.#random.update(blocks.subarray(0, BLOCK_BYTES)).readUIntBE(0, 6);
      this.#stamp = stamp;
    }
    const shifted = position + this.#shift;
    for (let digit = 0; digit < LOW_DIGITS; digit++) {
      blocks[digit * BLOCK_BYTES + 6] = digit + 1;
      blocks.writeUIntBE(Math.floor(shifted / (LOW >> (4 * digit))), digit * BLOCK_BYTES + 7, 6);
    }
    const random = this.#random.update(blocks);
    const low = shifted % LOW;
    let text = fixedWidth(stamp, 9) + fixedWidth(Math.floor(shifted / LOW), 7);
    for (let digit = 0; digit < LOW_DIGITS; digit++) {
      // A digit's bits are a path through a binary tree, whose 15 nodes take a byte of the block each.
      for (let bitInDigit = 0, node = 1; bitInDigit < 4; bitInDigit++) {
        const bit = (low >> (4 * (LOW_DIGITS - digit) - 1 - bitInDigit)) & 1;
        text += SYMBOLS[((random[digit * BLOCK_BYTES + node] as number) % 32) + bit];
        node = node * 2 + bit;
      }
    }
    return text;
  }
}

/** A whole number as text that sorts as numbers do. */
export function fixedWidth(value: number, width: number): string {
  return value.toString(32).padStart(width, '0');
}
