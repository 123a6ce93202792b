import type { SpanKind } from '../../events/roles.js';
import type { Amounts } from './amounts.js';
import type { Labels } from './labels.js';
import type { Status } from './status.js';

/**
 * What filters and statistics know of one part's *work*: its spans, and usage that lies in no span. Each such *piece*
 * has an id other than 0. The hot and the cold index both implement it, so they give the same results.
 */
export interface Work {
  kind(piece: number): SpanKind | null;
  name(piece: number): string | null;
  agentName(piece: number): string | null;
  /** Null for what is no span. */
  status(piece: number, at: number): Status | null;
  startedAt(piece: number): number;
  /** In microseconds; null without an end. */
  duration(piece: number): number | null;
  /** Of the event that starts it. */
  position(piece: number): number;
  threadId(piece: number): string | null;
  /** Of its run. */
  labels(piece: number): Labels;
  amounts(piece: number): Amounts;
  /** The span that it lies in, which has counted its usage already; 0 if there is none. */
  around(piece: number): number;
}

/** What is enough to filter and group work. */
export type WorkAttributes = Omit<Work, 'duration' | 'position' | 'amounts'>;

export type WorkVisitor = (work: Work, piece: number) => void;

/** Takes the counts and durations of spans. */
export interface SpanCounter {
  /** @param durations Of those that have one. */
  addAll(status: Status, count: number, durations: Float64Array): void;
}

/** A part's work, added up. A *rollup* stands for all pieces with the same kind, name, agent and status. Their ids start at 1. */
export interface Rollups extends WorkAttributes {
  status(rollup: number): Status | null;
  /** Adds a rollup's spans, which have this status, to a counter. */
  countIn(counter: SpanCounter, rollup: number, status: Status): void;
  /** What adds up to a rollup's usage; empty if it has none. */
  amounts(rollup: number): Amounts[];
}
