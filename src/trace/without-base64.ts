import { hashJson } from '../core/hash.js';

const DATA_URI = /data:([\w.+/-]*)(?:;[\w=.-]+)*;base64,[\w+/=-]*/g;
/** A shorter word may be an id, a hash or a token that a reader needs. */
const LONG_WORD = /(?<![\w+/=-])[\w+/=-]{400}[\w+/=-]*/g;

function isBlob(word: string): boolean {
  return /[a-z]/.test(word) && /[A-Z]/.test(word);
}

/** By the checksum, a reader and a diff can tell two files of one size apart. */
function note(what: string, encoded: string): string {
  const checksum = hashJson(encoded).toString(16).slice(-8);
  return `[${what}, ${encoded.length.toLocaleString('en')} characters of base64 left out, checksum ${checksum}]`;
}

/** A JSON value with a short note in the place of each `data:` URI and each long stretch of base64. */
export function withoutBase64<Value>(value: Value): Value {
  return JSON.parse(JSON.stringify(value), (_, each) =>
    typeof each === 'string'
      ? each
          .replace(DATA_URI, (uri, type) => note(type || 'data', uri.slice(uri.indexOf(',') + 1)))
          .replace(LONG_WORD, (word) => (isBlob(word) ? note('data', word) : word))
      : each,
  );
}
