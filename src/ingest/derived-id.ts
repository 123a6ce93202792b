import { hash } from 'node:crypto';

/** A version 8 UUID that depends on the text alone. The index keeps a UUID in 16 bytes, and other ids as text. */
export function derivedId(text: string): string {
  const hex = hash('sha256', text);
  const variant = '89ab'[Number.parseInt(hex[16] as string, 16) & 3];
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-8${hex.slice(13, 16)}-${variant}${hex.slice(17, 20)}-${hex.slice(20, 32)}`;
}
