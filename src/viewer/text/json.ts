/** A number that JavaScript would not print as it was written, such as an integer of 17 digits, or 1.50. */
class ExactNumber {
  constructor(private readonly digits: string) {}

  toString(): string {
    return this.digits;
  }

  toJSON(): unknown {
    return JSON.rawJSON(this.digits);
  }
}

function keepDigits(_key: string, value: unknown, context: { source?: string }): unknown {
  if (typeof value !== 'number' || String(value) === context.source) return value;
  return new ExactNumber(context.source as string);
}

/** The object or list that a value is, or that it holds as JSON text. Null for any other value. */
export function structureOf(value: unknown): object | null {
  if (typeof value === 'object') return value instanceof ExactNumber ? null : value;
  if (typeof value !== 'string' || !/^\s*[{[]/.test(value)) return null;
  try {
    return JSON.parse(value, keepDigits);
  } catch {
    return null;
  }
}

/** Whether a text begins as JSON does. It may still be streaming, or have been cut off. */
export const beginsAsJson = (text: string) => /^\s*(?:\{|\[\s*[{["])/.test(text);

/** What copying a value gives: a string as it reads, and anything else as JSON. */
export const asText = (value: unknown) =>
  typeof value === 'string' ? value : JSON.stringify(value, null, 2);
