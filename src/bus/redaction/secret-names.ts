// Endings of names, so "x-api-key" and "DB_PASSWORD" count, and "input_tokens" does not.
const SECRET_ENDING =
  'password|passwd|passphrase|secret|token|authorization|cookie|credentials?|(?:api|access|secret|private)[_-]?key';
const SECRET = new RegExp(`(?:${SECRET_ENDING})$`);

// A model's tokens: `time_to_first_token` and `cost_per_input_token` always, `max_token` if it holds a number.
const RATE = /(?:first_?|(?:^|_)(?:to_last|inter|per(?:_[a-z]+)?)_)token$/;
const COUNT = /(?:^|_)(?:max|num|total|prompt|completion|input|output|cached?|reasoning)_token$/;

function plain(name: string): string {
  return name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');
}

function isFigure(name: string, isNumber: boolean): boolean {
  const words = name.replace(/(?<=[a-z])(?=[A-Z])|[\W_]+/g, '_').toLowerCase();
  return RATE.test(words) || (isNumber && COUNT.test(words));
}

/** Tells the names whose values are hidden: those of credentials, and the user's own. */
export class SecretNames {
  /** The source of a regular expression that finds the end of every such name in text, and a few others. */
  readonly ending: string;
  readonly #own: string[];

  constructor(keys: readonly string[]) {
    this.#own = keys.map(plain).filter(Boolean);
    this.ending = [SECRET_ENDING, ...this.#own.map((key) => [...key].join('[ ._-]?'))].join('|');
  }

  /** OpenTelemetry flattens `{ user: { ssn: [x] } }` to `user.ssn.0`, so a name is read as a path. */
  has(name: string, isNumber: boolean): boolean {
    const path = name.split('.').map(plain);
    const last = path.findLastIndex((step) => !/^\d*$/.test(step));
    if (SECRET.test(path.slice(0, last + 1).join(''))) {
      if (!isFigure(name.split('.', last + 1).join('.'), isNumber)) return true;
    }
    return path.some(
      (step, start) =>
        (step === 'credentials' && start > 0) || this.#own.some((key) => spells(path, start, key)),
    );
  }
}

/** Whether whole steps of a path, from `start` on, spell a key. */
function spells(path: readonly string[], start: number, key: string): boolean {
  let spelled = '';
  for (let at = start; path[at] && spelled.length < key.length; at++) spelled += path[at];
  return spelled === key;
}
