/** Text longer than this leaves the heap. */
const CHUNK_LENGTH = 64 * 1024;

/** Long JSON text, kept as bytes outside the heap and ready to be sent. */
export class LongText {
  readonly #chunks: Buffer[] = [];
  #tail = '';

  /** Takes over `more`, which must not be used afterwards. */
  add(more: JsonText): this {
    if (typeof more === 'string') this.#tail += more;
    else {
      this.#flush();
      for (const chunk of more.#chunks) this.#chunks.push(chunk);
      this.#tail = more.#tail;
    }
    if (this.#tail.length >= CHUNK_LENGTH) this.#flush();
    return this;
  }

  /** Hands over the bytes, so that each chunk can be freed once it is sent. */
  takeChunks(): Buffer[] {
    this.#flush();
    return this.#chunks.splice(0);
  }

  #flush(): void {
    if (this.#tail) this.#chunks.push(Buffer.from(this.#tail));
    this.#tail = '';
  }
}

export type JsonText = string | LongText;

/** Both texts as one. Neither may be used afterwards. */
export function concat(first: JsonText, second: JsonText): JsonText {
  if (typeof first !== 'string') return first.add(second);
  if (typeof second === 'string' && first.length + second.length < CHUNK_LENGTH) return first + second;
  return new LongText().add(first).add(second);
}

export function chunksOf(text: JsonText): Buffer[] {
  return typeof text === 'string' ? [Buffer.from(text)] : text.takeChunks();
}
