import { printable } from '../../render/terminal.js';

const REDRAW_MS = 100;
/** Where standard error is no terminal, a large import writes a line now and then. */
const LOGGED_BYTES = 8_000_000;
const FIRST_LINE_MS = 2000;
const LINE_MS = 10_000;

function redraw(text: string): void {
  const { isTTY, columns } = process.stderr;
  if (isTTY) process.stderr.write(`\r\x1b[K${printable(text).slice(1 - (columns || 80))}`);
}

/** Takes the line of progress away, before anything else is printed. */
export function clearProgress(): void {
  redraw('');
}

/** Shows how far an import has come. */
export class Progress {
  #read = 0;
  #dueAt = Date.now() + (process.stderr.isTTY ? 0 : FIRST_LINE_MS);

  /** @param bytes The size of all that is to be read; 0 if that is not known. */
  constructor(
    private readonly name: string,
    private readonly bytes: number,
    private readonly counts: { stored: number; duplicates: number },
  ) {}

  readonly add = (bytes: number): void => {
    this.#read += bytes;
    const { isTTY } = process.stderr;
    if (Date.now() < this.#dueAt || (!isTTY && this.bytes < LOGGED_BYTES)) return;
    this.#dueAt = Date.now() + (isTTY ? REDRAW_MS : LINE_MS);
    const megabytes = `${((this.bytes || this.#read) / 1e6).toFixed(1)} MB`;
    const share = this.bytes ? `${Math.min(100, Math.floor((this.#read / this.bytes) * 100))}% of ` : '';
    const text = `${this.name}: ${share}${megabytes} read, ${this.counts.stored} stored, ${this.counts.duplicates} duplicates`;
    if (isTTY) redraw(text);
    else console.error(printable(text));
  };
}
