import { hashJson } from '../../../core/hash.js';
import { type Abandonment, type Chunk, chunkRunKey } from '../../part/chunk.js';
import type { Run } from '../run.js';
import type { SpanPass } from '../spans/span-pass.js';
import type { Tables } from '../tables.js';
import { Calls } from '../visibility/calls.js';
import type { TextTimeline } from '../visibility/text-timeline.js';
import { anchorsOf, countCalls, mostRepeated, totalsOf } from './chunk-usage.js';
import { definesSpan, identifyingEvents, type KeptEvents } from './kept-events.js';
import type { Branch } from './run-cutter.js';

const TEXT_TYPES = ['text_delta', 'reasoning_delta', 'step'];

/** As `Chunk.times` names an agent. */
export function agentHash({ events }: Tables, agent: number): number {
  return agent && hashJson(events.names.text(agent));
}

/** Works out what memory keeps of the chunks that a run is being cut into. The run must be up to date, and stay so. */
export class ChunkDescriber {
  /** By the position of either side. */
  readonly #abandonments = new Map<number, Abandonment[]>();
  /** For each open span but the last of its kind and agent, the next. */
  readonly #guards = new Map<number, number>();
  /** By the row of the parent, the links that earlier chunks have cut. */
  readonly #cutLinks = new Map<number, number>();
  readonly #contexts = new Map<number, number[]>();
  readonly #topCalls = new Set<number>();
  /** The rows of the chunks so far, and the last position in them. */
  readonly #leaving = new Set<number>();
  #last = 0;
  #callsInMemory: Map<string, number> | undefined;

  /** @param timeline Null for events without a run. */
  constructor(
    private readonly tables: Tables,
    private readonly run: Run,
    private readonly pass: SpanPass,
    private readonly kept: KeptEvents,
    private readonly timeline: TextTimeline | null,
    private readonly asOf: number,
  ) {
    const { events, spans } = tables;
    const inMemory = [...pass.builder.abandonedBy].map(([span, by]): Abandonment => {
      return [this.#startOf(span), events.position.get(by), events.timestamp.get(by)];
    });
    for (const each of inMemory.concat(run.seams?.abandonments ?? []))
      for (const side of [each[0], each[1]])
        if (!this.#abandonments.get(side)?.push(each)) this.#abandonments.set(side, [each]);
    for (const open of kept.openSpans.values())
      for (let at = 1; at < open.length; at++) this.#guards.set(open[at - 1] as number, open[at] as number);
    for (const [id, start] of run.seams?.links ?? []) this.#cutLinks.set(events.ids.find(id), start);
    this.#cutLinks.delete(0);
    for (const call of timeline ? new Calls(tables, run, timeline).within() : [])
      this.#topCalls.add(spans.start.get(call));
  }

  describe(branches: readonly Branch[]): { chunk: Chunk; positions: number[] } {
    const { tables, run } = this;
    const { events } = tables;
    const rows = branches.flatMap((branch) => branch.rows);
    const context = this.#contextOf(branches);
    const own = new Set(rows);
    const inside = new Set([...rows, ...context]);
    const positions = rows.map((row) => events.position.get(row)).sort((a, b) => a - b);
    const textTypes = TEXT_TYPES.map((type) => events.names.find(type));
    const chunk: Chunk = {
      runId: run.id,
      run: chunkRunKey(run),
      asOf: this.asOf,
      first: positions[0] as number,
      last: positions.at(-1) as number,
      events: rows.length,
      flags: rows.reduce((flags, row) => flags | events.flags.get(row), 0),
      context: context.map((row) => events.position.get(row)),
      anchors: anchorsOf(tables, branches),
      abandonments: this.#cutAbandonments(new Set(positions), inside),
      links: this.#links(own, inside),
      loneFailures: [],
      guards: this.#outerGuards(branches, own),
      times: this.#times(rows),
      totals: totalsOf(tables, run, rows),
      repeats: run.id === null ? [] : mostRepeated(countCalls(tables, rows), (key) => this.#callsInRun(key)),
      hasTopCalls: rows.some((row) => this.#topCalls.has(row)),
      hasText: rows.some((row) => textTypes.includes(events.type.get(row))),
      ...this.#lateText(rows),
      longSince: this.timeline?.longSince ?? 0,
      judgedAt: this.#judgedAt(rows),
    };
    for (const row of rows) this.#leaving.add(row);
    this.#last = Math.max(this.#last, chunk.last);
    return { chunk, positions };
  }

  /** Adds to the last chunk what must be known of the events that stay. */
  addRest(chunk: Chunk): void {
    const { events, spans } = this.tables;
    const { unpaired, pairedWith } = this.pass.failures;
    const others = new Set([...unpaired, ...[...pairedWith].flat()]);
    const staying = this.run.byPosition.toArray().filter((row) => !this.#leaving.has(row));
    chunk.judgedAt = chunk.judgedAt.concat(this.#judgedAt(staying));
    chunk.loneFailures = staying
      .filter((row) => spans.failure.get(row) !== 0 && !others.has(row))
      .map((row) => events.position.get(row))
      .filter((position) => position < this.#last && !this.run.seams?.loneFailures.has(position));
  }

  #contextOf(branches: readonly Branch[]): number[] {
    const { tables } = this;
    const { spans } = tables;
    const rows = new Set(identifyingEvents(tables, this.run));
    const lineOf = (span: number) => {
      const line: number[] = [];
      for (let next = span; spans.start.get(next); next = spans.parent.get(next)) line.push(next);
      return line;
    };
    for (const anchor of new Set(branches.map((branch) => branch.anchor)))
      for (const span of lineOf(anchor)) rows.add(spans.start.get(span)).add(this.kept.firstStreamed(span));
    rows.delete(0);
    for (const span of new Set([...rows].flatMap((row) => lineOf(spans.spanOf.get(row))))) {
      const defining =
        this.#contexts.get(span) ?? spans.ownEvents(span).filter((row) => definesSpan(tables, row));
      this.#contexts.set(span, defining);
      for (const row of defining) rows.add(row);
    }
    return [...rows];
  }

  #cutAbandonments(own: ReadonlySet<number>, inside: ReadonlySet<number>): Abandonment[] {
    const { position } = this.tables.events;
    const found = new Set<Abandonment>();
    for (const row of inside)
      for (const each of this.#abandonments.get(position.get(row)) ?? [])
        if (!own.has(each[0]) || !own.has(each[1])) found.add(each);
    return [...found];
  }

  #links(own: ReadonlySet<number>, inside: ReadonlySet<number>): Chunk['links'] {
    const { events, spans } = this.tables;
    const isInRun = (row: number) => events.run.get(row) === this.run.root;
    const parents = new Set<number>();
    for (const row of inside) {
      const parent = events.parent.get(row);
      if (!inside.has(parent) && (isInRun(parent) || this.#cutLinks.has(parent))) parents.add(parent);
      if (!own.has(row)) continue;
      const isCut = events.hasChildren(row) && events.childrenOf(row).some((child) => !own.has(child));
      if (isCut || this.#cutLinks.has(row)) parents.add(row);
    }
    return [...parents].map((parent) => {
      const span = spans.spanOf.get(parent);
      const linked = spans.end.get(span) === parent ? spans.parent.get(span) : span;
      return [events.ids.get(parent), span ? this.#startOf(linked) : (this.#cutLinks.get(parent) as number)];
    });
  }

  #outerGuards(branches: readonly Branch[], own: ReadonlySet<number>): Chunk['guards'] {
    const { spans } = this.tables;
    const guards: Chunk['guards'] = [];
    for (const { anchor, rows } of this.#guards.size > 0 ? branches : []) {
      for (const row of rows) {
        const guard = this.#guards.get(spans.startedBy.get(row));
        if (guard && !own.has(spans.start.get(guard)))
          guards.push([this.#startOf(guard), this.#startOf(anchor)]);
      }
    }
    return guards;
  }

  #times(rows: readonly number[]): number[] {
    const { tables } = this;
    const { events, spans } = tables;
    const times = new Map<number, [from: number, to: number]>();
    const note = (agent: number, from: number, to: number) => {
      const known = times.get(agent);
      if (!known) times.set(agent, [from, to]);
      else [known[0], known[1]] = [Math.min(known[0], from), Math.max(known[1], to)];
    };
    for (const row of rows) {
      const [time, span] = [events.timestamp.get(row), spans.startedBy.get(row)];
      note(events.agent.get(row), time, time);
      if (span === 0) continue;
      // Without an end, a span holds what comes until the start that abandons or guards it.
      const position = events.position.get(row);
      const abandonedAt = this.#abandonments.get(position)?.find(([start]) => start === position)?.[2];
      const guard = spans.start.get(this.#guards.get(span) ?? 0);
      const until = abandonedAt ?? (guard ? events.timestamp.get(guard) : time);
      note(spans.agent.get(spans.spanOf.get(row)), time, until);
    }
    return [...times].flatMap(([agent, [from, to]]) => [agentHash(tables, agent), from, to]);
  }

  #callsInRun(key: string): number {
    this.#callsInMemory ??= countCalls(this.tables, this.run.byTime.toArray());
    return (this.#callsInMemory.get(key) ?? 0) + (this.run.seams?.repeats.get(key) ?? 0);
  }

  #lateText(rows: readonly number[]): Pick<Chunk, 'releasedAt' | 'hasWaitingText'> {
    const { timeline } = this;
    const late = { releasedAt: 0, hasWaitingText: false };
    for (const row of timeline ? rows : []) {
      const dueAt = Math.max(timeline?.dueAt(row, false) ?? 0, timeline?.dueAt(row, true) ?? 0);
      if (dueAt === Number.POSITIVE_INFINITY) late.hasWaitingText = true;
      else if (dueAt > this.tables.events.position.get(row))
        late.releasedAt = Math.max(late.releasedAt, dueAt);
    }
    return late;
  }

  #judgedAt(rows: readonly number[]): number[] {
    const { timeline } = this;
    const pairs: number[] = [];
    for (const row of timeline ? rows : []) {
      const [position, dueAt] = [this.tables.events.position.get(row), timeline?.dueAt(row, false) ?? 0];
      if (dueAt > position && dueAt <= (timeline?.longSince ?? 0)) pairs.push(position, dueAt);
    }
    return pairs;
  }

  #startOf(span: number): number {
    return this.tables.events.position.get(this.tables.spans.start.get(span));
  }
}
