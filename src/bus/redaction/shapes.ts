// What credentials look like in text. No shape can fail after a long match more than once, so matching takes linear time.

/** Stands for a hidden secret in what is remembered of a stream. Unicode reserves it for such use. */
export const HIDDEN = '\uffff';

/** The start of a word, also after an escape such as `\n`. */
const WORD = String.raw`(?:\b|(?<=\\[nrt]))`;
const KEY_PREFIX = '(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|AIza|hf_|npm_)';
const PEM = '[A-Z ]{0,30}PRIVATE KEY-----';

const shape = (source: string, flags = '') => new RegExp(source, `gd${flags}`);

const COMMON = [
  shape(String.raw`${WORD}(${KEY_PREFIX}[\w-]{16,})`),
  shape(String.raw`${WORD}((?:AKIA|ASIA)[A-Z0-9]{16})\b`),
  shape(String.raw`(eyJ(?<=(?:^|[^\w-]|\\[nrt])eyJ)[\w-]{8,}\.[\w-]{8,}\.[\w-]*)`),
  shape(String.raw`${WORD}Bearer ([\w.~+/=-]{12,})`, 'i'),
  shape(String.raw`authorization\\*["']?[:=] ?(?:\\*["'])?(?:Basic|Token) ([\w.~+/=-]+)`, 'i'),
  shape(String.raw`://[^\s:/@"]{0,200}:([^\s/@"]{1,200})@`),
];

/** For a text that is complete. In each shape, the first group is the secret. */
export const WHOLE_TEXT = [...COMMON, shape(String.raw`(-----BEGIN ${PEM}[\s\S]*?(?:-----END ${PEM}|$))`)];

/** For a text that may go on. Only the last two can match where {@link WHOLE_TEXT} would find nothing. */
export const STREAMED_TEXT = [
  ...COMMON,
  // The lines around a private key stay, so that the stored text shows whether the stream is still inside it.
  shape(String.raw`-----BEGIN ${PEM}([\s\S]*?)(?:--|-?$)`),
  // The rest of a word whose start was hidden, but not the line that ends a private key.
  shape(String.raw`(${HIDDEN}(?<!KEY-----[${HIDDEN}-]{1,40})(?:[\w.~+/=-]*[\w~+/=-])?)`),
  // The start of a key, once it mixes capitals, small letters and digits as no word does.
  shape(String.raw`${WORD}(${KEY_PREFIX}(?=[\w-]{6,15}$)(?=.*[A-Z])(?=.*[a-z])(?=.*\d).*)`),
  // A password in a URL whose "@" is still to come, unless it could be a host's port.
  shape(
    String.raw`://(?![\w-]{0,200}(?:host|hostname|server|domain|ip):)[\w%-]{0,200}:(?!port|por$|po$|p$)(\d{0,200}[a-z${HIDDEN}][^\s/@"]{0,200})$`,
    'i',
  ),
];
