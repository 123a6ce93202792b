import { DeltasDocument } from '../generated/graphql.js';
import type { Session } from './session.js';
import type { SpanSet } from './span-set.js';

/** The deltas of one span, joined, with the time and cursor of the last. */
interface Stream {
  text: string;
  timestamp: string;
  cursor: string;
  inOrder: boolean;
  /** The cursor of its first delta. */
  since: string;
  /** Whether the server has given its beginning as the run's answer. */
  isAnswer: boolean;
}

/** Joins a run's deltas into what the server gives as `Run.answer`, so that each piece of text is sent only once. */
export class Speech {
  readonly stop: () => void;
  /** By span; null stands for the deltas that lie in none. */
  readonly #streams = new Map<string | null, Stream>();

  /** @param onApproval Called when the run's approvals may have changed. */
  constructor(
    session: Session,
    runId: string,
    private readonly spans: SpanSet,
    onApproval: () => void,
  ) {
    this.stop = session.subscribe(
      DeltasDocument,
      { runId },
      ({ events: { cursor, timestamp, span, payload } }) => {
        if (!('content' in payload)) return onApproval();
        const { content } = payload;
        // A scoped token gets a delta that it may not read without its text.
        if (!content) return;
        const id = span?.id ?? null;
        const before = this.#streams.get(id);
        const text = (before?.text ?? '') + content;
        const inOrder = !before || (before.inOrder && before.timestamp <= timestamp);
        this.#streams.delete(id);
        this.#streams.set(id, {
          since: cursor,
          isAnswer: false,
          ...before,
          text,
          timestamp,
          cursor,
          inOrder,
        });
      },
      { onNoRoom: () => this.#streams.clear() },
    );
  }

  /**
   * The text of the span that spoke to the user last; what speaks inside a tool speaks to an agent. Null where
   * only the server can tell: deltas came out of order, lie in nested spans, or name a span that is not known.
   *
   * A guard or a note may stream too. So a span's text counts only once `reading`, the server's latest answer, is its beginning.
   */
  latest(reading: {
    text: string | null;
    cursor: string;
  }): { text: string; cursor: string; isOpen: boolean } | null {
    let last: (Stream & { id: string | null; isOpen: boolean }) | undefined;
    const holdsAnother = new Set<string | null>();
    for (const [id, stream] of this.#streams) {
      if (reading.text && reading.cursor >= stream.since)
        stream.isAnswer ||= stream.text.startsWith(reading.text);
      const line = this.spans.lineOf(id);
      if (!line) return null;
      for (const outer of line.slice(1)) holdsAnother.add(outer.id);
      if (line.some(({ kind }) => kind === 'TOOL') || (last && last.timestamp > stream.timestamp)) continue;
      last = { ...stream, id, isOpen: (line[0]?.status ?? 'RUNNING') === 'RUNNING' };
    }
    return last?.isAnswer && last.inOrder && !holdsAnother.has(last.id) ? last : null;
  }
}
