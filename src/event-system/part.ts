import { Titles } from './queries/run-content.js';
import { StreamedText } from './queries/streamed-text.js';
import type { Tables } from './tables.js';

/** Runs with all that is known of them: those that are open, or one family that was fetched from the shelf. */
export class Part {
  #streams: StreamedText | undefined;
  #titles: Titles | undefined;

  constructor(readonly tables: Tables) {}

  get streams(): StreamedText {
    this.#streams ??= new StreamedText(this.tables);
    return this.#streams;
  }

  get titles(): Titles {
    this.#titles ??= new Titles(this.tables);
    return this.#titles;
  }
}
