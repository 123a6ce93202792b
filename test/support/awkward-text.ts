// Text that is hard to search: letters whose case or decomposition has another length, accents in any order, invisible
// characters, halves of pairs, and plain text that looks like an escape.
// biome-ignore format: a kind to a line
const PIECES = [
  ...'abcfnrtuxXYZ 019"\'/\\\n\t\u0000\u001f',
  ...'İıIKΣςßẞǰﬁŉΐéệ漢한ｱ＼½Ａ🦊𐐀𝐀ﷺ',
  '\u0301', '\u0323', '\u0307', 'ᾳ ', '\u0345 ', '\u1112', '\u1161', '\u11ab', 'ｶﾞ', 'क़ि', '\u00ad', '\u200d', '\ufe0f', '\ud83e', '\udd8a',
  'C:\\new', 'CORP\\u123456', '\\xdata', '\\u00',
];

/** As Python's `json.dumps` writes it. */
export const asciiJson = (value) =>
  JSON.stringify(value).replace(
    /[^\0-\x7f]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );

/** As Python's `ascii` prints a text. */
const pythonText = (text) =>
  `'${asciiJson(text)
    .slice(1, -1)
    .replace(
      /\\u00(?=[89a-f])|\\.|'/g,
      (found) => ({ '\\u00': '\\x', '\\"': '"', "'": "\\'" })[found] ?? found,
    )}'`;

const ENCODINGS = [
  (text) => text.normalize('NFD'),
  (text) => JSON.stringify({ text }),
  (text) => asciiJson({ text }),
  (text) => asciiJson([text]).replaceAll('/', '\\/'),
  (text) => `{'text': ${pythonText(text)}}`,
];

export const awkwardWord = (random, length) => Array.from({ length }, () => random.pick(PIECES)).join('');

/** The same text as it is, decomposed, or inside up to three levels of JSON or of Python's printing. */
export function encoded(random, text) {
  let result = text;
  for (let levels = random.below(4); levels > 0; levels--) result = random.pick(ENCODINGS)(result);
  return result;
}

export const awkwardText = (random, length) => encoded(random, awkwardWord(random, length));

/** A text, and what it gives each time that its escapes are decoded. */
export function readings(text) {
  const decoded = text.replace(/\\(?:u[\da-fA-F]{4}|x[\da-fA-F]{2}|[\\"'/bfnrt])/g, (found) =>
    found === "\\'" ? "'" : JSON.parse(`"${found.replace('\\x', '\\u00')}"`),
  );
  return decoded === text ? [text] : [text, ...readings(decoded)];
}
