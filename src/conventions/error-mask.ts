const PATTERN_LENGTH = 300;
/** Only this much of a message is read, which bounds the time that any message can take. */
const READ_LENGTH = 600;

const MASKS: [RegExp, string][] = [
  // An apostrophe inside a word opens no quotation.
  [/"[^"]*"|`[^`]*`|“[^”]*”|‘[^’]*’|(?<!\w)'[^']*'(?!\w)/g, '<value>'],
  [/\b[a-z][a-z\d+]{1,15}:\/\/\S+/gi, '<path>'],
  [/\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b/gi, '<id>'],
];

const WORD = /[^\s,;()[\]{}<>=]+/g;

function maskWord(word: string): string {
  let end = word.length;
  while (end > 0 && '.:!?'.includes(word[end - 1] as string)) end--;
  const [core, tail] = [word.slice(0, end), word.slice(end)];
  if (/^[-+$]?\d[\d.:/]*(?:e[-+]?\d+)?$/i.test(core)) return `<n>${tail}`;
  const isPath = /^(?:[~.]{0,2}[/\\]|[a-z]:\\)./i.test(core) || core.split(/[/\\]/).length > 2;
  if (isPath || /[\w-]\.[a-z][a-z\d]{0,4}(?::\d+){0,2}$/.test(core)) return `<path>${tail}`;
  if (!/\d/.test(core)) return word;
  const quantity = /^\d[\d.]*([a-z%]{1,3})$/i.exec(core);
  if (quantity) return `<n>${quantity[1]}${tail}`;
  return core.length >= 6 ? `<id>${tail}` : word.replace(/\d+/g, '<n>');
}

/** A message with its numbers, ids, paths and quoted values masked, so that like failures read alike. */
export function maskMessage(message: string): string {
  // A Python traceback says what went wrong in its last line.
  const text = message.startsWith('Traceback (') ? message.slice(message.lastIndexOf('\n') + 1) : message;
  let masked = text.slice(0, READ_LENGTH).replace(/\s+/g, ' ');
  for (const [shape, mask] of MASKS) masked = masked.replace(shape, mask);
  return [...masked.replace(WORD, maskWord).trim()].slice(0, PATTERN_LENGTH).join('');
}
