import { eventHasText } from '../../conventions/index.js';
import { readField } from '../../events/fields.js';
import { containsText } from '../../events/text/contains.js';
import { needleOf } from '../../events/text/fold.js';
import { Probe } from '../../events/text/skeleton.js';
import type { LoadableChunk, Parts } from '../cold/parts.js';
import type { Key } from '../columns/order.js';
import { deltaStream } from '../hot/content/streamed-text.js';
import type { Run } from '../hot/run.js';
import { listed, type TableRun } from '../hot/runs/table-run.js';
import type { Chunk } from '../part/chunk.js';
import type { ListedRun, TextQuery } from '../part/listed-run.js';
import {
  anyMayContain,
  eachBody,
  mayContain,
  type Prefilter,
  prefilterFor,
  type Task,
  WORTH_PREFILTERING,
} from '../task.js';
import { LongStreamSearch } from './long-streams.js';
import { StreamSearch } from './stream-search.js';

const SLICE_EVENTS = 500;
/** A longer run is searched a slice at a time, and never as a whole. */
const MOST_SKIPPED_EVENTS = 16_384;

interface Progress {
  found: boolean;
  from: Key | null;
  revisions: number;
  streams: StreamSearch;
}

/** Looks for a text in runs' events, and in their streamed text joined. Asked again, it reads only what is new. */
export class RunTextSearch implements TextQuery {
  readonly needle: string;
  readonly probe: Probe;
  readonly #progress: WeakMap<Run, Progress> | undefined;
  /** For each run that is cut, the chunks that have been read, and whether one had the text. */
  readonly #chunks = new WeakMap<Run, { found: boolean; read: WeakSet<Chunk>; streams: LongStreamSearch }>();
  #prefilter: Prefilter | undefined;
  #looked = 0;

  /** @param remembers Whether the same run will be asked about again, as by a subscription. */
  constructor(
    private readonly parts: Parts,
    text: string,
    remembers: boolean,
    readonly inNames = false,
  ) {
    this.needle = needleOf(text);
    this.probe = new Probe(this.needle);
    if (remembers) this.#progress = new WeakMap();
  }

  *matches(run: ListedRun): Task<boolean> {
    const loaded = (yield* run.mayContain(this)) && (yield* this.parts.withEvents(run));
    if (!loaded || (loaded.tables === this.parts.tables && (yield* this.#lacksText(loaded)))) return false;
    // Chunks may come and go during the search, so those before and after it are read.
    const chunks = this.parts.chunksOf(loaded.run);
    if (yield* this.#search(loaded)) return true;
    if (!loaded.run.isCut && chunks.length === 0) return false;
    return yield* this.#searchChunks(loaded.run, chunks.concat(this.parts.chunksOf(loaded.run)));
  }

  *prefilter(): Task<Prefilter | undefined> {
    this.#prefilter ??= yield* prefilterFor(this.needle);
    return this.#prefilter;
  }

  /** Tells of most hot runs whose events are sealed that they lack the text. Only the first search reads their deltas. */
  *#lacksText({ tables, run }: TableRun): Task<boolean> {
    const prefilter = this.#prefilter;
    if (!prefilter || this.#progress || run.isDropped || run.isCut || run.byTime.size > MOST_SKIPPED_EVENTS)
      return false;
    const positions = run.byPosition.toArray().map((row) => tables.events.position.get(row));
    if (yield* anyMayContain(prefilter, positions.length, (at) => positions[at] as number)) return false;
    return !this.probe.isIn(yield* this.parts.hot.skeletons.of(run));
  }

  *#searchChunks(run: Run, chunks: readonly LoadableChunk[]): Task<boolean> {
    const progress = this.#chunks.get(run) ?? {
      found: false,
      read: new WeakSet(),
      streams: new LongStreamSearch(this.parts.tables, run, this.needle),
    };
    this.#chunks.set(run, progress);
    const prefilter = yield* this.prefilter();
    for (const { chunk, types, positions, load } of chunks) {
      if (progress.found) break;
      if (progress.read.has(chunk)) continue;
      const own = positions();
      const mayHave =
        !prefilter ||
        chunk.hasText ||
        (this.inNames && (!types || containsText(types, this.needle))) ||
        (yield* anyMayContain(prefilter, own.length, (at) => own[at] as number));
      const tables = mayHave ? (yield* load()).tables : undefined;
      const inChunk = tables?.runs.get(run.id);
      if (tables && inChunk) {
        progress.found =
          (yield* this.#search(listed(tables, inChunk))) ||
          (yield* progress.streams.throughChunk(tables, inChunk));
      }
      progress.read.add(chunk);
      yield;
    }
    progress.found ||= yield* progress.streams.throughEnd();
    return progress.found;
  }

  *#search({ tables, run }: TableRun): Task<boolean> {
    const { events, updater } = tables;
    const needle = this.needle;
    let progress = this.#progress?.get(run);
    if (!progress || (!progress.found && progress.revisions !== run.revisions))
      progress = { found: false, from: null, revisions: run.revisions, streams: new StreamSearch(needle) };
    // Progress is put back only when it is whole, so a read that is given up loses nothing.
    this.#progress?.delete(run);
    const state = progress;
    while (!state.found) {
      if (this.#looked > WORTH_PREFILTERING && !this.#progress) {
        this.#looked = Number.NEGATIVE_INFINITY;
        yield* this.prefilter();
      }
      yield* updater.updateInSlices(run);
      const rows = run.isDropped ? [] : run.byTime.slice(state.from, events.byTime, SLICE_EVENTS);
      if (rows.length === 0) break;
      state.from = events.byTime.keyOf(rows.at(-1) as number);
      if (this.inNames) {
        const agents = run.agents.map((agent) => events.names.text(agent));
        const names = [run.id, ...agents, ...new Set(rows.map((row) => events.typeOf(row)))];
        state.found = containsText(names, needle);
        if (state.found) break;
      }
      const refs = rows.map((row) => ({
        position: events.position.get(row),
        bodyBytes: events.bodyBytes.get(row),
        type: events.typeOf(row),
        stream: deltaStream(tables, row),
      }));
      this.#looked += refs.length;
      for (const { position } of refs)
        if (this.#prefilter?.lookAt(position)) yield* mayContain(this.#prefilter, position);
      // The text may run across deltas, and then no single body has it.
      const possible = refs.filter(
        ({ stream, position }) => stream || this.#prefilter?.mayContain(position) !== false,
      );
      if (possible.length === 0) yield;
      yield* eachBody(possible, ({ type, stream }, body) => {
        if (stream) state.streams.add(stream, readField(body.details, 'content') ?? '');
        state.found = eventHasText(type, body, needle);
        return !state.found;
      });
      state.found ||= state.streams.isFound();
    }
    this.#progress?.set(run, state);
    return state.found;
  }
}
