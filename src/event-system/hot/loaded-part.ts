import { RunSkeletons } from './content/joined-streams.js';
import { Titles } from './content/run-request.js';
import { StreamedText } from './content/streamed-text.js';
import type { Run } from './run.js';
import type { Tables } from './tables.js';
import { Timelines } from './visibility/timelines.js';

/**
 * Runs whose events are in tables, with caches of their text: the hot index, or one run group that was read from the
 * cold index.
 */
export class LoadedPart {
  #streams: StreamedText | undefined;
  #skeletons: RunSkeletons | undefined;
  #titles: Titles | undefined;
  #timelines: Timelines | undefined;

  constructor(readonly tables: Tables) {}

  get streams(): StreamedText {
    this.#streams ??= new StreamedText(this.tables);
    return this.#streams;
  }

  get skeletons(): RunSkeletons {
    this.#skeletons ??= new RunSkeletons(this.tables);
    return this.#skeletons;
  }

  get titles(): Titles {
    this.#titles ??= new Titles(this.tables);
    return this.#titles;
  }

  get timelines(): Timelines {
    this.#timelines ??= new Timelines(this.tables);
    return this.#timelines;
  }

  /** Drops what is cached of a run that has been erased or evicted. */
  forget(run: Run): void {
    this.#skeletons?.forget(run);
    this.#titles?.forget(run);
    this.#timelines?.forget(run);
  }
}
