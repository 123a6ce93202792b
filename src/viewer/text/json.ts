/** The object or list that a value is, or that it holds as JSON text. Null for any other value. */
export function structureOf(value: unknown): object | null {
  if (typeof value === 'object') return value;
  // Parsing would round an integer of 16 digits or more.
  if (typeof value !== 'string' || !/^\s*[{[]/.test(value) || /[:,[]\s*-?\d{16}/.test(value)) return null;
  try {
    return JSON.parse(value);
  } catch {
    return null;
  }
}

/** What copying a value gives: a string as it reads, and anything else as JSON. */
export const asText = (value: unknown) =>
  typeof value === 'string' ? value : JSON.stringify(value, null, 2);
