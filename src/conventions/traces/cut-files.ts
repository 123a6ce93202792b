import type { JsonObject } from '../../core/json.js';
import { endOfString } from '../../core/parse-json.js';
import { OMITTED } from '../messages/message.js';
import { opensLikeJson } from '../values.js';
import type { TraceSpan } from './trace-span.js';

// An SDK with a limit on the length of attributes cuts them, and says nothing of it. A photo is longer than any such
// limit, so that is where the cut usually falls.

const DATA_URI_HEAD = /^data:[^,]{0,200};base64,/;
const BASE64_END = /^[\w+/-]{64}$/;

/** JSON text that was cut inside a string, with a mark for that string, and all its brackets closed. */
function closed(text: string): string | undefined {
  let closers = '';
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    if (character === '{') closers = `}${closers}`;
    else if (character === '[') closers = `]${closers}`;
    else if (character === '}' || character === ']') closers = closers.slice(1);
    else if (character === '"') {
      const start = at + 1;
      at = endOfString(text, at);
      if (at < text.length) continue;
      const head = DATA_URI_HEAD.exec(text.slice(start))?.[0] ?? '';
      return `${text.slice(0, start)}${head}${OMITTED}"${closers}`;
    }
  }
  return undefined;
}

/** The attributes that a length limit cut inside a file, each with a mark in the place of that file. */
export function cutFiles(span: TraceSpan): JsonObject {
  const texts = Object.entries(span.attributes).filter(
    (entry): entry is [string, string] => typeof entry[1] === 'string',
  );
  // Nothing is longer than the limit.
  const limit = texts.reduce((most, [, text]) => Math.max(most, text.length), 0);
  const longest = texts.filter(([, text]) => text.length === limit && BASE64_END.test(text.slice(-64)));
  const cutsJson = longest.some(([, text]) => opensLikeJson(text));
  return Object.fromEntries(
    longest.flatMap(([key, text]) => {
      const head = DATA_URI_HEAD.exec(text)?.[0];
      // Whole base64 comes in groups of four characters.
      if (head) return cutsJson || (limit - head.length) % 4 !== 0 ? [[key, head + OMITTED]] : [];
      const json = opensLikeJson(text) ? closed(text) : undefined;
      return json ? [[key, json]] : [];
    }),
  );
}
