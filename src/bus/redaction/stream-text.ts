import type { Redactor } from './redactor.js';
import { HIDDEN } from './shapes.js';

/** How many characters of a stream are searched along with its next piece. */
export const CONTEXT_LENGTH = 4096;

const HIDDEN_RUN = new RegExp(`${HIDDEN}{2,}`, 'g');

export interface RedactedPiece {
  /** What the event now holds. */
  content: string;
  /** The same with {@link HIDDEN} for each secret: enough to know that one goes on, and nothing of the secret. */
  trace: string;
}

/** As much of the end of some traces as is worth keeping. */
export function tailOf(traces: string): string {
  return traces.replace(HIDDEN_RUN, HIDDEN).slice(-CONTEXT_LENGTH);
}

/** The trace of a piece that is known only as it was stored. */
export function traceOfStored(content: string, replacement: string): string {
  const text = content.replaceAll(HIDDEN, '\ufffd');
  const ending = [`"${replacement}"`, `'${replacement}'`, replacement].find((each) => text.endsWith(each));
  return replacement && ending ? text.slice(0, -ending.length) + HIDDEN : text;
}

/**
 * Hides the secrets in pieces of text that follow one another, after the traces of those before them.
 * The piece in which a secret begins gets the replacement, and the later ones lose their part of it.
 */
export function redactPieces(
  redactor: Redactor,
  context: string,
  pieces: readonly string[],
): RedactedPiece[] {
  const original = context + pieces.join('');
  const text = context + original.slice(context.length).replaceAll(HIDDEN, '\ufffd');
  const secrets = redactor.find(text, true).filter(({ end }) => end > context.length);
  let [at, next] = [context.length, 0];
  let replaced = context.includes(HIDDEN, secrets[0]?.start);
  return pieces.map((piece) => {
    const end = at + piece.length;
    let [content, trace] = ['', ''];
    while (at < end) {
      const secret = secrets[next];
      if (!secret || at < secret.start) {
        const until = Math.min(secret?.start ?? end, end);
        content += original.slice(at, until);
        trace += text.slice(at, until);
        at = until;
        continue;
      }
      const { quote = '' } = secret;
      const until = Math.min(secret.end, end);
      if (!replaced) content += quote + redactor.replacement + quote;
      // A backslash at the very end decides whether a quote in the next piece closes the string.
      let kept = until;
      while (until === text.length && kept > at && text[kept - 1] === '\\') kept--;
      trace += (kept > at || !replaced ? HIDDEN : '') + text.slice(kept, until);
      at = until;
      replaced = until < secret.end;
      if (!replaced) next++;
    }
    return { content, trace };
  });
}
