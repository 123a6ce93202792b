/** Enough of a line to tell what it is. */
const HEAD = 'data: [DONE]'.length + 1;
const SSE_LINE = /^(?::|(?:data|event|id|retry):|HTTP\/\d)/;
const DATA = /^\uFEFF?data:(?! ?\[DONE\]$)/;
/** A comment, a field other than data, or a header that was saved with the stream. */
const OTHER_FIELD = /^\uFEFF?(?::|[\w-]+(?::|$)|HTTP\/)/;

/**
 * If a text is a stream of server-sent events, leaves only their data; any other text passes unchanged.
 * Line ends stay, so a record's line is that of the file. Chunks may be cut anywhere.
 */
export class SseUnwrapper {
  #isSse: boolean | undefined;
  /** The beginning of a line, while it is too short to tell what it is. */
  #head = '';
  #restOfLine: 'keep' | 'drop' | undefined;

  push(chunk: string): string {
    if (this.#isSse === false) return chunk;
    const text = this.#head + chunk;
    this.#head = '';
    if (this.#isSse === undefined) {
      const start = text.trimStart();
      if (start.length < HEAD && !/^[{[]/.test(start)) {
        const blank = text.slice(0, text.length - start.length);
        this.#head = start;
        return blank;
      }
      this.#isSse = SSE_LINE.test(start);
      if (!this.#isSse) return text;
    }
    return text.replace(/[^\r\n]+|[\r\n]/g, (part, at) => this.#unwrap(part, at + part.length < text.length));
  }

  end(): string {
    return this.#head && this.push(`${' '.repeat(this.#isSse ? 0 : HEAD)}\n`);
  }

  #unwrap(part: string, endsLine: boolean): string {
    if (part === '\r' || part === '\n') {
      this.#restOfLine = undefined;
      return part;
    }
    if (this.#restOfLine) return this.#restOfLine === 'keep' ? part : '';
    if (!endsLine && part.length < HEAD) {
      this.#head = part;
      return '';
    }
    // A line that is no part of the protocol is kept too, so that it is read or reported.
    this.#restOfLine = DATA.test(part) || !OTHER_FIELD.test(part) ? 'keep' : 'drop';
    return this.#restOfLine === 'keep' ? part.replace(DATA, '').trimStart() : '';
  }
}
