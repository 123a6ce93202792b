import { afterHeavyStep } from '../../core/pacer.js';
import { pause } from '../../core/scheduler.js';

/** Text of this many characters takes milliseconds to encode again. */
const HEAVY_LENGTH = 1024 * 1024;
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

  toString(): string {
    return this.#chunks.join('') + this.#tail;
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

/** A whole GraphQL result. `data` must not be used afterwards. */
export function resultJson(errors: readonly object[], data?: JsonText, extensions: object = {}): JsonText {
  const hasExtensions = Object.keys(extensions).length > 0;
  if (data === undefined) return JSON.stringify(hasExtensions ? { errors, extensions } : { errors });
  const before = errors.length > 0 ? `{"errors":${JSON.stringify(errors)},"data":` : '{"data":';
  return concat(concat(before, data), hasExtensions ? `,"extensions":${JSON.stringify(extensions)}}` : '}');
}

export function chunksOf(text: JsonText): Buffer[] {
  return typeof text === 'string' ? [Buffer.from(text)] : text.takeChunks();
}

/** Long text as one string, made a slice at a time. Each chunk holds whole characters. */
export async function toText(long: LongText): Promise<string> {
  let text = '';
  for (const chunk of long.takeChunks()) {
    text += chunk.toString();
    if (text.length > HEAVY_LENGTH) await pause();
  }
  // Its caller encodes it in one step, which must not share a turn with another such.
  if (text.length > HEAVY_LENGTH) await afterHeavyStep();
  return text;
}
