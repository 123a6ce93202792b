import { spanOfEvent, spanStatus, statusFromAnchor, statusWithoutEnd } from '../../hot/spans/span-view.js';
import type { Tables } from '../../hot/tables.js';
import { NO_LABELS } from '../../part/labels.js';
import type { Status } from '../../part/status.js';
import type { WorkVisitor } from '../../part/work.js';
import type { Task } from '../../task.js';
import type { IndexSegment } from '../index-segment.js';
import { CONTEXT, ColdWork, type SpanColumns, TRACED_SPAN } from './span-columns.js';

const SLICE_PIECES = 4096;

/** The work of a segment's chunks. Their anchors go on changing, so the hot tables say what has become of those. */
export class ChunkWork extends ColdWork {
  #runId: string | null = null;
  readonly #roles: Float64Array;
  /** The status of each anchor that has been asked about; null if it has been erased. */
  readonly #anchors = new Map<number, Status | null>();

  constructor(
    private readonly spans: SpanColumns,
    private readonly segment: IndexSegment,
    private readonly hot: Tables,
  ) {
    super(spans);
    this.#roles = spans.columns.column('role');
  }

  /**
   * Visits the work of the chunks that were present at an epoch.
   * @param runs The keys of the only runs to look at.
   */
  *scan(epoch: number, runs: ReadonlySet<number> | null, visit: WorkVisitor): Task<void> {
    const { segment } = this;
    const ends = this.spans.columns.column('runEnd');
    const isPresent = (piece: number) =>
      segment.lastDeletionEpoch === 0 ||
      segment.has(segment.groupOfRow[segment.rowAt(this.position(piece))] as number, epoch);
    for (const [row, key] of this.spans.columns.column('run').entries()) {
      if (runs?.has(key) === false) continue;
      this.#runId = segment.cutRuns.get(key) ?? null;
      this.run = { labels: this.hot.runs.get(this.#runId)?.labels ?? NO_LABELS };
      for (let piece = (ends[row - 1] ?? 0) + 1; piece <= (ends[row] as number); piece++) {
        if (this.#roles[piece - 1] !== CONTEXT && isPresent(piece)) visit(this, piece);
        if (piece % SLICE_PIECES === 0) yield;
      }
    }
  }

  override status(piece: number, at: number): Status | null {
    const { hot, segment } = this;
    if (this.#roles[piece - 1] === CONTEXT) return this.#anchorStatus(piece, at);
    const status = super.status(piece, at);
    if (status !== 'RUNNING') return status;
    let anchor = this.#roles[piece - 1] === TRACED_SPAN ? 0 : piece;
    while (anchor && this.#roles[anchor - 1] !== CONTEXT) anchor = this.around(anchor);
    const receivedAt = segment.receivedAtOf(segment.rowAt(this.position(piece)));
    return (
      statusFromAnchor(hot, anchor && this.position(anchor), this.startedAt(piece)) ??
      statusWithoutEnd(hot, this.#runId, receivedAt, at)
    );
  }

  override around(piece: number): number {
    const span = super.around(piece);
    const isErased = this.#roles[span - 1] === CONTEXT && this.hot.rowAt(this.position(span)) === 0;
    return isErased ? this.around(span) : span;
  }

  #anchorStatus(piece: number, at: number): Status | null {
    const { hot } = this;
    if (!this.#anchors.has(piece)) {
      const span = spanOfEvent(hot, hot.rowAt(this.position(piece)));
      this.#anchors.set(piece, span ? spanStatus(hot, span, at) : null);
    }
    return this.#anchors.get(piece) ?? null;
  }
}
