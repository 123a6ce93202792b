// What credentials look like in text. No shape can fail after a long match more than once, so matching takes linear time.

/** Stands for a hidden secret in what is remembered of a stream. Unicode reserves it for such use. */
export const HIDDEN = '\uffff';

/** The start of a word, also after an escape such as `\n`. */
const WORD = String.raw`(?:\b|(?<=\\[nrt]))`;
const KEY_PREFIX =
  '(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|AIza|hf_|npm_|evk_)';
const JWT_HEADER = String.raw`eyJ(?<=(?:^|[^\w-]|\\[nrt])eyJ)[\w-]{8,}\.`;
const PEM = '[A-Z ]{0,30}PRIVATE KEY-----';

const shape = (source: string, flags = '') => new RegExp(source, `gd${flags}`);

const COMMON = [
  shape(String.raw`${WORD}(${KEY_PREFIX}[\w-]{16,})`),
  shape(String.raw`${WORD}((?:AKIA|ASIA)[A-Z0-9]{16})\b`),
  shape(String.raw`(${JWT_HEADER}[\w-]{8,}\.[\w-]*)`),
  shape(String.raw`${WORD}Bearer ([\w.~+/=-]{12,})`, 'i'),
  shape(String.raw`authorization\\*["']?[:=] ?(?:\\*["'])?(?:Basic|Token) ([\w.~+/=-]+)`, 'i'),
  shape(String.raw`://[^\s:/@"]{0,200}:([^\s/@"]{1,200})@`),
];

/** For a text that is complete. In each shape, the first group is the secret. */
export const WHOLE_TEXT = [...COMMON, shape(String.raw`(-----BEGIN ${PEM}[\s\S]*?(?:-----END ${PEM}|$))`)];

/** What follows has a digit, or mixes capitals and small letters as no word does. */
const UNLIKE_A_WORD = String.raw`(?=[\w.~+/=-]{0,15}(?:\d|[a-z][A-Z]|[A-Z]{2}[a-z]))`;
/** What follows a host's colon in prose: a port and then punctuation, or a placeholder such as `PORT` or `<port>`. */
const PORT = String.raw`\d{1,5}[?#)\]>'\x60,;*\\<]|\$?(?:[{<[]|port(?![a-z\d])|(?:p|po|por)$)`;

/**
 * How secrets begin, at the very end of a stream. A delta that is stored cannot be taken back, so these are hidden
 * before the rest confirms them. They can match where {@link WHOLE_TEXT} would find nothing.
 */
const BEGINNINGS = [
  shape(String.raw`${WORD}(${KEY_PREFIX}${UNLIKE_A_WORD}[\w-]{1,15})$`),
  shape(`${WORD}((?:AKIA|ASIA(?![A-Z]{1,3}$))[A-Z0-9]{1,15})$`),
  shape(String.raw`(${JWT_HEADER}[\w-]+\.?)$`),
  shape(String.raw`${WORD}(?:[Bb]earer|BEARER) ${UNLIKE_A_WORD}([\w.~+/=-]{0,10}[\w~+/=-])\.?$`),
  shape(
    String.raw`://(?!localhost:)[^\s:/@"[]{0,200}:(?!${PORT})(?=[^\s/@"]{0,200}[a-z${HIDDEN}])([^\s/@"]{1,200})$`,
    'i',
  ),
];

/** For a text that may go on. */
export const STREAMED_TEXT = [
  ...COMMON,
  ...BEGINNINGS,
  // The lines around a private key stay, so that the stored text shows whether the stream is still inside it.
  shape(String.raw`-----BEGIN ${PEM}([\s\S]*?)(?:--|-?$)`),
  // The rest of a word whose start was hidden, but not the line that ends a private key.
  shape(String.raw`(${HIDDEN}(?<!KEY-----[${HIDDEN}-]{1,40})(?:[\w.~+/=-]*[\w~+/=-])?)`),
];
