import type { Pair } from './align.js';
import { type DiffLine, diffText } from './diff-text.js';
import type { Mask } from './noise.js';
import { isCall, isPlumbing, type Step } from './steps.js';

/** A text of a step that is not the same in both runs. */
export interface Change {
  field: string;
  a: string | undefined;
  b: string | undefined;
  isInput: boolean;
  /** It is worked out when it is asked for, since most readers see only the first few changes. */
  lines(): DiffLine[];
}

/** These go with every call, so a change of one is told only where it first shows. */
const STANDING_FIELDS = ['model', 'settings', 'tools'];
/** For a step that one run lacks, these are in its heading or say nothing. */
const MINOR_FIELDS = ['name', 'status', 'finish reason', ...STANDING_FIELDS];
/** Longer texts are not searched for echoes. */
const ECHO_CHARACTERS = 200_000;

/** The words that only one of two texts has. */
function differingWords(a = '', b = ''): string[] {
  const wordsIn = (text: string) => new Set(text.replaceAll('\\n', ' ').match(/[\p{L}\p{N}]+/gu));
  const [inA, inB] = [wordsIn(a), wordsIn(b)];
  return [...inA, ...inB].filter((word) => inA.has(word) !== inB.has(word));
}

/** How many of a model call's messages were there at earlier steps. */
function historyOf({ row }: Step): number {
  return (row.input ?? []).reduce((sum, entry) => sum + ('repeated' in entry ? entry.repeated : 0), 0);
}

/** Takes the pairs of steps in order, and gives each one's changes, less those that only follow from earlier ones. */
export class Changes {
  readonly #standing = new Map<string, string>();
  readonly #toldWords = new Set<string>();
  /** Once the runs have parted, their histories differ in length as a matter of course. */
  #hasParted = false;

  constructor(
    private readonly maskA: Mask,
    private readonly maskB: Mask,
  ) {}

  of({ a, b }: Pair<Step>): Change[] {
    const { row } = b ?? (a as Step);
    const changes: Change[] = [];
    for (const field of new Set([...(a?.fields.keys() ?? []), ...(b?.fields.keys() ?? [])])) {
      const [ofA, ofB] = [a?.fields.get(field), b?.fields.get(field)];
      if (!(a && b) && (MINOR_FIELDS.includes(field) || (isPlumbing(row) && field !== 'error'))) continue;
      if (STANDING_FIELDS.includes(field) && this.#standsAlready(field, ofA?.masked, ofB?.masked)) continue;
      if (ofA?.masked === ofB?.masked) continue;
      const isEcho = this.#isEcho(ofA?.masked, ofB?.masked);
      if (isEcho && isPlumbing(row) && (field === 'arguments' || field === 'result')) continue;
      changes.push(this.#change(field, ofA?.text, ofB?.text, Boolean((ofB ?? ofA)?.isInput)));
    }
    this.#hasParted ||= !a || !b || changes.some(({ isInput }) => isInput || isCall(row));
    if (a && b && !this.#hasParted && historyOf(a) !== historyOf(b)) {
      changes.push(
        this.#change('earlier messages in the prompt', `${historyOf(a)}`, `${historyOf(b)}`, true),
      );
      this.#hasParted = true;
    }
    return changes.sort((one, other) => Number(other.isInput) - Number(one.isInput));
  }

  #change(field: string, a: string | undefined, b: string | undefined, isInput: boolean): Change {
    return { field, a, b, isInput, lines: () => diffText(a, b, this.maskA, this.maskB) };
  }

  /** Whether the last pair with this field had the same two values. */
  #standsAlready(field: string, a = '', b = ''): boolean {
    const values = a === b ? '' : `${a}\0${b}`;
    const before = this.#standing.get(field);
    this.#standing.set(field, values);
    return before === values;
  }

  /** A framework's spans hand prompts and results on. Such a change has only words that an earlier one had. */
  #isEcho(a = '', b = ''): boolean {
    if (a.length + b.length > ECHO_CHARACTERS) return false;
    const words = differingWords(a, b);
    const isEcho = words.length > 0 && words.every((word) => this.#toldWords.has(word));
    for (const word of words) this.#toldWords.add(word);
    return isEcho;
  }
}
