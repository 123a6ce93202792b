import { quote } from '../../core/errors.js';
import { METRICS_NOTE } from '../../ingest/otlp/notes.js';

const KINDS_SHOWN = 5;

const counted = (count: number, thing: string) => `${count} ${thing}${count === 1 ? '' : 's'}`;

/** What the user should know of an import besides its counts. */
export class Notes {
  hasMetrics = false;
  /** The first type of a file in which no event has a known one. */
  unknownType: unknown;
  /** Whether there were traces of Langfuse without their observations, and whether there were any other spans. */
  hasBareTraces = false;
  hasSteps = false;
  otherScores = 0;
  copiedLines = 0;
  unfinishedLines = 0;
  /** The files in a folder that were passed over. */
  readonly otherFiles = new Set<string>();
  readonly #unknownLines = new Map<string, number>();

  countUnknown(kind: string): void {
    this.#unknownLines.set(kind, (this.#unknownLines.get(kind) ?? 0) + 1);
  }

  *[Symbol.iterator](): Generator<string> {
    if (this.unknownType !== undefined) {
      yield `No event has a type that Eventail knows: the first is ${quote(this.unknownType)}. They are stored as custom events, ` +
        'which form no spans, and a run only with a run id. Use the types of docs/catalog.md, or give --run-id.';
    }
    if (this.hasMetrics) yield METRICS_NOTE;
    if (this.hasBareTraces && !this.hasSteps)
      yield "These are traces only. Their model calls, tools, tokens and costs are in Langfuse's export of observations.";
    if (this.#unknownLines.size > 0) {
      const kinds = [...this.#unknownLines].sort(([, a], [, b]) => b - a);
      const all = kinds.reduce((sum, [, count]) => sum + count, 0);
      const shown = kinds
        .slice(0, KINDS_SHOWN)
        .map(([kind, count]) => `${kind ? quote(kind) : 'no type'} (${count})`);
      yield `Passed over ${counted(all, 'line')} of unknown kinds: ${shown.join(', ')}${kinds.length > KINDS_SHOWN ? ' and more' : ''}.`;
    }
    if (this.copiedLines > 0)
      yield `Passed over ${counted(this.copiedLines, 'line')} that a fork copied from an earlier session.`;
    if (this.otherScores > 0)
      yield `Passed over ${counted(this.otherScores, 'score')} with no number or no trace.`;
    const [example] = this.otherFiles;
    if (example)
      yield `Passed over ${counted(this.otherFiles.size, 'file')} of other kinds, such as ${example}.`;
    if (this.unfinishedLines > 0)
      yield `Left ${counted(this.unfinishedLines, 'unfinished line')} for the next import.`;
  }
}
