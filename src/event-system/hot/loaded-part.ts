import { ANSWERS, type EventTexts, TITLED } from '../../conventions/index.js';
import type { Header } from '../header.js';
import { Excerpts } from './content/excerpts.js';
import { RunSkeletons } from './content/joined-streams.js';
import { RunSummaries } from './content/run-summaries.js';
import { StreamedText } from './content/streamed-text.js';
import type { Run } from './run.js';
import type { Tables } from './tables.js';
import { Timelines } from './visibility/timelines.js';

/**
 * Runs whose events are in tables, with caches of their text: the hot index, or one run group that was read from the
 * cold index.
 */
export class LoadedPart {
  #excerpts: Excerpts | undefined;
  #streams: StreamedText | undefined;
  #skeletons: RunSkeletons | undefined;
  #summaries: RunSummaries | undefined;
  #timelines: Timelines | undefined;

  /** @param excerpts Those of another part that has the same events. */
  constructor(
    readonly tables: Tables,
    excerpts?: Excerpts,
  ) {
    this.#excerpts = excerpts;
  }

  get streams(): StreamedText {
    this.#streams ??= new StreamedText(this.tables);
    return this.#streams;
  }

  get skeletons(): RunSkeletons {
    this.#skeletons ??= new RunSkeletons(this.tables);
    return this.#skeletons;
  }

  get excerpts(): Excerpts {
    this.#excerpts ??= new Excerpts();
    return this.#excerpts;
  }

  get summaries(): RunSummaries {
    this.#summaries ??= new RunSummaries(this);
    return this.#summaries;
  }

  get timelines(): Timelines {
    this.#timelines ??= new Timelines(this.tables);
    return this.#timelines;
  }

  /** Keeps the texts that came with an event, which must be in the tables. */
  noteTexts(header: Header, texts: EventTexts): void {
    const { tables } = this;
    const { events } = tables;
    // That an end says nothing matters only if its start says something.
    const says = texts.request ?? texts.answer;
    if (!says && !events.is(events.parent.get(tables.rowAt(header.position)), TITLED | ANSWERS)) return;
    const run = tables.runs.get(header.runId);
    if (!run?.isListed) return;
    this.excerpts.note(run, header, texts);
    this.summaries.expect(run);
  }

  /** Drops what is cached of a run that has been erased or evicted. */
  forget(run: Run): void {
    this.#skeletons?.forget(run);
    this.#excerpts?.forget(run);
    this.#summaries?.forget(run);
    this.#timelines?.forget(run);
  }
}
