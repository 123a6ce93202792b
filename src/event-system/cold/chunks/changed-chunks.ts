import { TRACED } from '../../../conventions/index.js';
import { spanRole } from '../../../events/roles.js';
import { agentHash } from '../../hot/chunks/chunk-describer.js';
import { definesSpan } from '../../hot/chunks/kept-events.js';
import type { RunChunks } from '../../hot/chunks/run-chunks.js';
import type { Seams } from '../../hot/chunks/seams.js';
import type { Run } from '../../hot/run.js';
import { rowInRun } from '../../hot/spans/pass-run.js';
import type { SpanPass } from '../../hot/spans/span-pass.js';
import type { Tables } from '../../hot/tables.js';
import { type Chunk, chunkRunKey } from '../../part/chunk.js';
import type { ColdIndex } from '../cold-index.js';
import { chunkOf } from '../index-segment.js';
import { callKey, keysOfEnd } from './unended-keys.js';

/** A time, or the stretch for which a span was open, that an event has brought which was stored at a position. */
interface Stretch {
  from: number;
  to: number;
  position: number;
}

/** For each state of a run's chunks, the guards that are in memory: their positions, their anchors' and the chunks that they guard. */
const guardsInMemory = new WeakMap<Seams, [guard: number, anchor: number, chunk: Chunk][]>();

/**
 * Finds the chunks of a run that its new events may change. It judges by a pass over the events in memory, which must
 * have reached the last. Once those chunks are back, a further pass may find more.
 */
export class ChangedChunks {
  readonly #found = new Set<Chunk>();
  readonly #chunks: RunChunks;
  readonly #pass: SpanPass;
  readonly #lastTime: number;
  #abandoners: Set<number> | undefined;

  constructor(
    private readonly tables: Tables,
    private readonly cold: ColdIndex,
    private readonly run: Run,
  ) {
    this.#chunks = run.chunks as RunChunks;
    this.#pass = run.pass as SpanPass;
    this.#lastTime = this.#chunks.overview.lastTime;
  }

  /** The most pressing first. */
  find(): Chunk[] {
    const { events } = this.tables;
    const { byPosition, byTime } = this.run;
    const from = { time: 0, position: this.#chunks.checkedThrough };
    const rows = byPosition.slice(from, events.byPosition, Number.POSITIVE_INFINITY);
    if (rows.length === 0) return [];
    this.#findUnguarded();
    // A late end may take the start of a later one, so all ends after it are looked at.
    const time = rows.reduce((least, row) => Math.min(least, events.timestamp.get(row)), Infinity);
    for (const row of byTime.slice({ time, position: 0 }, events.byTime, Infinity)) this.#findStartOf(row);
    const late = new Map<number, Stretch>();
    for (const row of rows)
      if (events.timestamp.get(row) < this.#lastTime) late.set(row, this.#stretchOf(row));
    if (late.size > 0) this.#addLengthened(late);
    this.#findAround(late);
    return [...this.#found];
  }

  #findUnguarded(): void {
    const { events, spans } = this.tables;
    const { seams } = this.#chunks.overview;
    const rowAt = (position: number) => rowInRun(events, this.run, position);
    let guards = guardsInMemory.get(seams);
    if (!guards) {
      guards = [];
      for (const chunk of this.#chunks.all)
        for (const [guard, anchor] of chunk.guards) if (rowAt(guard)) guards.push([guard, anchor, chunk]);
      guardsInMemory.set(seams, guards);
    }
    const isOpen = (position: number) => this.#pass.builder.isOpen(spans.spanOf.get(rowAt(position)));
    for (const [guard, anchor, chunk] of guards)
      if (!isOpen(guard) && (anchor === 0 || isOpen(anchor))) this.#found.add(chunk);
  }

  /** An end may belong to a start in a chunk, if it has found none in memory or only a worse one. */
  #findStartOf(row: number): void {
    const { tables } = this;
    const { events, spans } = tables;
    const role = spanRole(events.typeOf(row));
    if (role?.starts !== false || events.is(row, TRACED)) return;
    const start = definesSpan(tables, row) ? spans.start.get(spans.spanOf.get(row)) : 0;
    const [run, call] = [chunkRunKey(this.run), events.call.get(row)];
    if (start !== 0 && events.parent.get(row) === start) return;
    const startedAt = start === 0 ? -Infinity : events.timestamp.get(start);
    if (call) {
      const hasItsCall = events.call.get(start) === call;
      if (hasItsCall && startedAt >= this.#lastTime) return;
      const key = callKey(run, role.family, call);
      if (this.#findLatest([key], hasItsCall ? startedAt : -Infinity, Infinity) || hasItsCall) return;
    }
    if (startedAt < this.#lastTime)
      this.#findLatest(keysOfEnd(tables, run, row, role.family), startedAt, events.timestamp.get(row));
  }

  /** Finds the latest chunk that has one of some keys, and events between two times. Returns whether there is one. */
  #findLatest(keys: readonly number[], after: number, through: number): boolean {
    let [latest, latestTime]: [Chunk | undefined, number] = [undefined, after];
    for (const group of keys.flatMap((key) => this.cold.groupsWith(key))) {
      const chunk = chunkOf(group);
      if (!chunk || chunk.runId !== this.run.id || !this.#chunks.has(chunk)) continue;
      const times = chunk.times.filter((_, at) => at % 3 !== 0);
      const [first, last] = [times.reduce((a, b) => Math.min(a, b)), times.reduce((a, b) => Math.max(a, b))];
      if (first <= through && last > latestTime) [latest, latestTime] = [chunk, last];
    }
    if (latest) this.#found.add(latest);
    return latest !== undefined;
  }

  /** A late event may leave a span of a reloaded chunk open for longer, so that it holds events of later chunks. */
  #addLengthened(late: Map<number, Stretch>): void {
    const { events, spans } = this.tables;
    for (const { positions, until } of this.#chunks.restored) {
      for (const row of positions.map((position) => rowInRun(events, this.run, position))) {
        const to = spans.startedBy.get(row) && this.#closedAt(spans.spanOf.get(row));
        if (to > until) late.set(row, { from: events.timestamp.get(row), to, position: Infinity });
      }
    }
  }

  /** Late events change the chunks that have events of their agents at their times. */
  #findAround(late: ReadonlyMap<number, Stretch>): void {
    const { tables } = this;
    const { events, spans } = tables;
    if (late.size === 0) return;
    const isInRun = this.run.id !== null;
    const byAgent = new Map<number, Stretch[]>();
    const all = [...late].map(([row, stretch]) => {
      const span = spans.spanOf.get(row);
      // A run's own span holds the work of all its agents.
      const isForAll = isInRun && definesSpan(tables, row) && spans.familyOf(span) === 'RUN';
      const agents = isForAll ? [0] : [events.agent.get(row), spans.agent.get(span) || events.agent.get(row)];
      for (const hash of new Set(agents.map((agent) => agentHash(tables, agent))))
        if (!byAgent.get(hash)?.push(stretch)) byAgent.set(hash, [stretch]);
      return stretch;
    });
    const earliest = all.reduce((least, { from }) => Math.min(least, from), Infinity);
    const found: [time: number, chunk: Chunk][] = [];
    for (const chunk of this.#chunks.all) {
      const { times, asOf } = chunk;
      for (let at = 0; at < times.length; at += 3) {
        const [agent, first, last] = [times[at], times[at + 1], times[at + 2]] as [number, number, number];
        if (last <= earliest) continue;
        const overlaps = ({ from, to, position }: Stretch) => position > asOf && from < last && to >= first;
        // Within a run, a missing agent name matches any.
        const lists = !isInRun ? [byAgent.get(agent)] : agent ? [byAgent.get(agent), byAgent.get(0)] : [all];
        if (lists.some((list) => list?.some(overlaps))) found.push([first, chunk]);
      }
    }
    for (const [, chunk] of found.sort((a, b) => a[0] - b[0])) this.#found.add(chunk);
  }

  #stretchOf(row: number): Stretch {
    const { tables } = this;
    const { events, spans } = tables;
    const [from, position] = [events.timestamp.get(row), events.position.get(row)];
    const span = spans.spanOf.get(row);
    if (!definesSpan(tables, row) && !spans.startedBy.get(row)) return { from, to: from, position };
    // What lay in an anchor no longer does, if this ends or abandons it.
    const isAnchor = (each: number) => this.run.seams?.usage.has(events.position.get(spans.start.get(each)));
    const endsAnchor = spans.startedBy.get(row)
      ? this.#anchorAbandoners.has(row)
      : isAnchor(span) && !events.is(row, TRACED);
    if (endsAnchor || this.#takesOldEnd(row)) return { from, to: Infinity, position };
    return { from, to: spans.startedBy.get(row) ? Math.max(from, this.#closedAt(span)) : from, position };
  }

  /** Whether a start has taken, by its name alone, an end that was there before it. Another span may have lost that. */
  #takesOldEnd(start: number): boolean {
    const { events, spans } = this.tables;
    const end = spans.end.get(spans.startedBy.get(start));
    const isOld = end !== 0 && events.position.get(end) < events.position.get(start);
    return isOld && events.parent.get(end) !== start && !(events.call.get(end) && events.call.get(start));
  }

  /** The rows of the starts that abandon an anchor. */
  get #anchorAbandoners(): Set<number> {
    const { events, spans } = this.tables;
    this.#abandoners ??= new Set(
      [...this.#pass.builder.abandonedBy]
        .filter(([span]) => this.run.seams?.usage.has(events.position.get(spans.start.get(span))))
        .map(([, start]) => start),
    );
    return this.#abandoners;
  }

  /** When a span stopped holding what starts without a link. */
  #closedAt(span: number): number {
    const { events, spans } = this.tables;
    const { builder } = this.#pass;
    for (let next = span; next !== 0 && !builder.isOpen(next); next = spans.parent.get(next)) {
      const by = builder.abandonedBy.get(next) ?? spans.end.get(next);
      if (by) return events.timestamp.get(by);
    }
    return Number.POSITIVE_INFINITY;
  }
}
