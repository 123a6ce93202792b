import { IntColumn, Rows, ValueColumn } from './column.js';

/** A string of its own. One that was sliced from a request would keep the whole request alive. */
export function detach(text: string): string {
  return JSON.parse(JSON.stringify(text));
}

/** Numbers for strings that many events share. A name is forgotten with its last use. */
export class Names {
  /** Characters held, for estimating memory. */
  characters = 0;
  readonly #numbers = new Map<string, number>();
  readonly #texts = new ValueColumn<string>();
  readonly #uses = new IntColumn();
  readonly #rows = new Rows();

  get count(): number {
    return this.#rows.count;
  }

  /** The number of a name; -1, which no column holds, if it is unknown. */
  find(text: string): number {
    return this.#numbers.get(text) ?? -1;
  }

  text(name: number): string | null {
    return this.#texts.get(name) ?? null;
  }

  /** Counts one use of a name and returns its number; 0 for null. */
  use(text: string | null): number {
    if (text === null) return 0;
    let name = this.#numbers.get(text);
    if (name === undefined) {
      const kept = detach(text);
      name = this.#rows.take();
      this.#numbers.set(kept, name);
      this.#texts.set(name, kept);
      this.characters += kept.length;
    }
    this.#uses.set(name, this.#uses.get(name) + 1);
    return name;
  }

  release(name: number): void {
    const text = this.text(name);
    if (text === null) return;
    this.#uses.set(name, this.#uses.get(name) - 1);
    if (this.#uses.get(name) > 0) return;
    this.#numbers.delete(text);
    this.#texts.set(name, undefined);
    this.#rows.free(name);
    this.characters -= text.length;
  }
}
