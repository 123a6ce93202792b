import { diffArrays } from 'diff';

/** Strings, comments, words and signs, of GraphQL or of JSON with comments. It reads half-written text too. */
const TOKEN =
  /"""(?:\\"""|[\s\S])*?"""|"(?:\\.|[^"\\\n])*"|(?<comment>#.*|\/\/.*|\/\*[\s\S]*?\*\/)|\w+|[^\s,]/g;

interface Token {
  text: string;
  start: number;
  isComment: boolean;
  beginsLine: boolean;
}

function tokensOf(source: string): Token[] {
  let end = 0;
  return [...source.matchAll(TOKEN)].map(({ 0: text, index: start, groups }) => {
    const beginsLine = end === 0 || source.slice(end, start).includes('\n');
    end = start + text.length;
    return { text, start, isComment: groups?.comment !== undefined, beginsLine };
  });
}

/** For each token that both lists have, its index in the second. */
function match(before: Token[], after: Token[]): Map<Token, number> {
  const matches = new Map<Token, number>();
  let [from, to] = [0, 0];
  for (const { count, added, removed } of diffArrays(before, after, {
    comparator: (a, b) => a.text === b.text,
  })) {
    if (!added && !removed)
      for (const [offset, token] of before.slice(from, from + count).entries())
        matches.set(token, to + offset);
    if (!added) from += count;
    if (!removed) to += count;
  }
  return matches;
}

/**
 * Gives a text that was printed anew the comments of the text that it replaces. Each stays above the line that it was
 * above, or at the end of the line that it ended. If that line is gone, it goes above the next.
 */
export function keepComments(previous: string, printed: string): string {
  const [old, tokens] = [tokensOf(previous), tokensOf(printed)];
  const code = old.filter(({ isComment }) => !isComment);
  if (code.length === old.length) return printed;
  const matches = match(code, tokens);
  const insertions: [offset: number, text: string][] = [];

  const putAbove = (index: number, comment: string) => {
    const { start } = tokens.findLast((token, at) => at <= index && token.beginsLine) as Token;
    const indent = printed.slice(printed.lastIndexOf('\n', start) + 1, start);
    insertions.push([start, `${comment}\n${indent}`]);
  };
  const putAtEnd = (index: number, comment: string) => {
    const next = tokens.find((token, at) => at > index && token.beginsLine);
    insertions.push([printed.slice(0, next?.start).trimEnd().length, ` ${comment}`]);
  };

  const waiting: string[] = [];
  for (const [at, token] of old.entries()) {
    const place = matches.get(token.isComment ? (old[at - 1] as Token) : token);
    if (!token.isComment) {
      if (place !== undefined) for (const comment of waiting.splice(0)) putAbove(place, comment);
    } else if (token.beginsLine || place === undefined) waiting.push(token.text);
    else putAtEnd(place, token.text);
  }

  let [result, done] = ['', 0];
  for (const [offset, text] of insertions.sort(([a], [b]) => a - b)) {
    result += printed.slice(done, offset) + text;
    done = offset;
  }
  return [result + printed.slice(done), ...waiting].join('\n');
}
