import type { CompiledFilter } from '../../events/filter.js';
import type { Parts } from '../cold/parts.js';
import type { Failure } from '../part/event-source.js';
import { eachPart } from '../part/index-part.js';
import type { RunFilter } from '../part/run-filter.js';
import type { Task } from '../task.js';
import { RunMatcher } from './run-matcher.js';

export interface ErrorPattern {
  pattern: string;
  firstSeenAt: number;
  lastSeenAt: number;
  agentNames: Set<string>;
  toolNames: Set<string>;
  /** One for each failure counted. */
  positions: number[];
}

/** Groups failures by their patterns, and counts each once however often it is repeated. */
class Patterns {
  readonly #patterns = new Map<string, ErrorPattern>();
  readonly #matched = new Set<number>();
  #repeats: Failure[] = [];

  readonly add = (failure: Failure): void => {
    this.#matched.add(failure.position);
    if (failure.original === failure.position) this.#count(failure);
    else if (!this.#matched.has(failure.original)) this.#repeats.push(failure);
  };

  /** A repeat counts only if the filter leaves out what it repeats, which is known at the end of its part. */
  endPart(): void {
    for (const repeat of this.#repeats) {
      if (!this.#matched.has(repeat.original)) this.#count(repeat);
      this.#matched.add(repeat.original);
    }
    this.#matched.clear();
    this.#repeats = [];
  }

  list(): ErrorPattern[] {
    return [...this.#patterns.values()].sort(
      (a, b) => b.positions.length - a.positions.length || (a.pattern < b.pattern ? -1 : 1),
    );
  }

  #count({ pattern: text, timestamp, position, agentName, toolName }: Failure): void {
    const pattern = this.#patterns.get(text) ?? {
      pattern: text,
      firstSeenAt: timestamp,
      lastSeenAt: timestamp,
      agentNames: new Set(),
      toolNames: new Set(),
      positions: [],
    };
    this.#patterns.set(text, pattern);
    pattern.positions.push(position);
    pattern.firstSeenAt = Math.min(pattern.firstSeenAt, timestamp);
    pattern.lastSeenAt = Math.max(pattern.lastSeenAt, timestamp);
    if (agentName) pattern.agentNames.add(agentName);
    if (toolName) pattern.toolNames.add(toolName);
  }
}

/** Groups the failures that match a filter by their masked message, most frequent first. */
export function* errorPatterns(
  parts: Parts,
  filter: CompiledFilter,
  runFilter: RunFilter | null,
  head: number,
): Task<ErrorPattern[]> {
  const { runId } = filter;
  if (runId !== null && runFilter?.id && runFilter.id !== runId) return [];
  const matcher = new RunMatcher(parts, { ...runFilter, id: runId ?? runFilter?.id });
  const runs = runFilter || runId !== null ? matcher : null;
  const snapshot = yield* parts.spanSnapshot();
  const candidates = snapshot.withFailures({ filter, order: 'RECEIVED', head }, matcher);
  const patterns = new Patterns();
  yield* eachPart(candidates, ['events'], function* (part) {
    yield* part.scanFailures(filter, head, runs, patterns.add);
    patterns.endPart();
  });
  const cut =
    runs && new Set((yield* runs.select(snapshot.cutRuns)).map(({ firstPosition }) => firstPosition));
  yield* eachPart(snapshot.withChunks(cut, filter), [], function* (part) {
    yield* part.scanChunkFailures(filter, head, cut, patterns.add);
    patterns.endPart();
  });
  return patterns.list();
}
