import { readable } from './readable.js';

const PATTERN_LENGTH = 300;
/** Only this much of a message is read, which bounds the time that any message can take. */
const READ_LENGTH = 600;

// An apostrophe inside a word opens no quotation.
const QUOTATION = /"[^"]*"|`[^`]*`|“[^”]*”|‘[^’]*’|(?<!\w)'[^']*'(?!\w)/g;
const QUOTED_STATUS = /^.[45]\d\d [A-Z]/;

const MASKS: [RegExp, string][] = [
  [/\b[a-z][a-z\d+]{1,15}:\/\/\S+/gi, '<path>'],
  [/\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b/gi, '<id>'],
];

const WORD = /[^\s,;()[\]{}<>=]+/g;

const STATUS = /^(?:4[0-3]\d|451|49\d|5[0-2]\d)$/;
const BEFORE_STATUS =
  /(?:^|[:([]|code|status|http(?:\/[\d.]+)?|error|failed with|returned|responded with)['"= ]{0,3}$/i;
const AFTER_STATUS = /^ (?:Bad|Unauthorized|Forbidden|Not|Too|Internal|Service|Gateway)\b/;
const UNIT = /^ (?:ms|s|seconds|tokens|bytes|characters|items|rows)\b/;

/** Whether the number between two texts is an HTTP status, as in "Error code: 429" or "got 404 Not Found". */
function isStatus(number: string, before: string, after: string): boolean {
  return (
    STATUS.test(number) && (AFTER_STATUS.test(after) || (BEFORE_STATUS.test(before) && !UNIT.test(after)))
  );
}

function maskWord(word: string, at: number, text: string): string {
  let end = word.length;
  while (end > 0 && '.:!?'.includes(word[end - 1] as string)) end--;
  const [core, tail] = [word.slice(0, end), word.slice(end)];
  if (/^[A-Za-z][\w.]*(?:Error|Exception)$/.test(core)) return word;
  const quoted = /^['"]/.test(core) ? 1 : 0;
  if (isStatus(core.slice(quoted), text.slice(0, at), text.slice(at + end))) return word;
  if (/^[-+$]?\d[\d.:/]*(?:e[-+]?\d+)?$/i.test(core)) return `<n>${tail}`;
  const isPath = /^(?:[~.]{0,2}[/\\]|[a-z]:\\)./i.test(core) || core.split(/[/\\]/).length > 2;
  if (isPath || /[\w-]\.[a-z][a-z\d]{0,4}(?::\d+){0,2}$/.test(core)) return `<path>${tail}`;
  if (!/\d/.test(core)) return word;
  const quantity = /^\d[\d.]*([a-z%]{1,3})$/i.exec(core);
  if (quantity) return `<n>${quantity[1]}${tail}`;
  return core.length >= 6 ? `<id>${tail}` : word.replace(/\d+/g, '<n>');
}

/**
 * A message with its numbers, ids, paths and quoted values masked, so that like failures read alike.
 * Status codes and the classes of errors stay, since they tell failures apart.
 */
export function errorPattern(message: string): string {
  let masked = readable(message).replace(/\s+/g, ' ').slice(0, READ_LENGTH);
  // JavaScript's plain class says nothing, and only some producers send it.
  masked = masked.replace(/^Error: (?=\S)/, '');
  masked = masked.replace(QUOTATION, (quoted) => (QUOTED_STATUS.test(quoted) ? quoted : '<value>'));
  for (const [shape, mask] of MASKS) masked = masked.replace(shape, mask);
  return [...masked.replace(WORD, maskWord).trim()].slice(0, PATTERN_LENGTH).join('');
}
