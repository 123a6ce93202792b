import { SpanChangesDocument } from '../generated/graphql.js';
import type { Session } from './session.js';
import { byStart, type LiveSpan } from './shapes.js';

/** The spans of one run, kept up to date. */
export class SpanSet {
  readonly byId = new Map<string, LiveSpan>();
  readonly stop: () => void;
  #lists: { all: LiveSpan[]; tools: LiveSpan[] } | undefined;

  constructor(session: Session, runId: string, onNoRoom?: () => void) {
    this.stop = session.subscribe(
      SpanChangesDocument,
      { runId },
      ({ spanUpdated: { mergedInto, ...span } }) => {
        if (mergedInto === null) this.byId.set(span.id, { ...span, runId });
        else this.byId.delete(span.id);
        this.#lists = undefined;
      },
      // The server sends all spans again, and does not tell of those that it merged meanwhile.
      { onNoRoom, disconnected: () => this.byId.clear() },
    );
  }

  /** Oldest first. They are the same lists until a span changes. */
  get lists(): { all: LiveSpan[]; tools: LiveSpan[] } {
    if (this.#lists) return this.#lists;
    const all = [...this.byId.values()].sort(byStart);
    this.#lists = { all, tools: all.filter(({ kind }) => kind === 'TOOL') };
    return this.#lists;
  }

  /** A span and those around it, from the inside out. Null if one of them has not arrived. */
  lineOf(id: string | null): LiveSpan[] | null {
    const line: LiveSpan[] = [];
    for (let next = id; next !== null; ) {
      const span = this.byId.get(next);
      // Two spans that have swapped places look like a cycle until both changes have come.
      if (!span || line.push(span) > this.byId.size) return null;
      next = span.parent?.id ?? null;
    }
    return line;
  }
}
