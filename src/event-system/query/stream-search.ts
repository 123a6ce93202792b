import { hasText } from '../../events/text/contains.js';

/** A character of a needle may take this many in a stream, as escapes or as a letter and its accents. */
const MOST_EXPANSION = 24;
/** Deltas are searched together, until this many characters have gathered. */
const PENDING_LENGTH = 64 * 1024;

/** Looks for a needle in streamed texts, where it may run across deltas. It keeps only the end of each. */
export class StreamSearch {
  /** By stream, the end of what has been searched, and what has come since. */
  readonly #texts = new Map<string, string>();
  readonly #pending = new Set<string>();
  #pendingLength = 0;
  #found = false;

  constructor(private readonly needle: string) {}

  /** How many characters of a stream a match may take. */
  get margin(): number {
    return MOST_EXPANSION * (this.needle.length + 1);
  }

  add(stream: string, delta: string): void {
    this.#texts.set(stream, (this.#texts.get(stream) ?? '') + delta);
    this.#pending.add(stream);
    this.#pendingLength += delta.length;
    if (this.#pendingLength > PENDING_LENGTH) this.#searchPending();
  }

  isFound(): boolean {
    this.#searchPending();
    return this.#found;
  }

  #searchPending(): void {
    for (const stream of this.#pending) {
      const text = this.#texts.get(stream) as string;
      this.#found ||= hasText(text, this.needle);
      this.#texts.set(stream, text.slice(-this.margin));
    }
    this.#pending.clear();
    this.#pendingLength = 0;
  }
}
