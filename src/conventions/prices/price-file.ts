import { readFile } from 'node:fs/promises';
import { type Node, type ParseError, parseTree, printParseErrorCode } from 'jsonc-parser';
import { badInput, quote } from '../../core/errors.js';
import type { Rates } from './tariff.js';

const TIERS = ['priority', 'flex', 'batch', 'fast'] as const;
type OwnRates = Rates & Partial<Record<(typeof TIERS)[number], Rates>>;

/** A user's own rates, by a model's name in lower case. */
export type OwnPrices = ReadonlyMap<string, OwnRates>;

// biome-ignore format: a line for each would say no more
const KINDS = [
  'input', 'output', 'cachedInput', 'cacheWrite', 'hourCacheWrite',
  'audioInput', 'cachedAudioInput', 'audioOutput', 'imageInput', 'imageOutput',
];
const EXAMPLE = '{"input": 2.5, "output": 10}';

/** A model's rates in a tier other than the standard one. What is free is free in every tier. */
export function ownTier(rates: OwnRates, tier: string): Rates | null {
  const listed = TIERS.find((each) => each === tier);
  return (listed && rates[listed]) ?? (rates.input === 0 && rates.output === 0 ? rates : null);
}

/** Reads JSON, which may have comments and trailing commas. `file` names it in errors. */
export function parsePriceFile(text: string, file: string): OwnPrices {
  const refuse = ({ offset }: { offset: number }, problem: string) => {
    const line = text.slice(0, offset).split(/\r\n?|\n/).length;
    return badInput(`The price file ${file} is wrong on line ${line}: ${problem}`);
  };

  /** The members of an object, by their keys as `spell` gives them. */
  const membersOf = (node: Node, spell: (key: string) => string) => {
    const members = new Map<string, { key: Node; value: Node }>();
    for (const member of node.children ?? []) {
      const [key, value] = member.children as [Node, Node];
      if (members.has(spell(key.value))) throw refuse(key, `${quote(key.value)} is given twice.`);
      members.set(spell(key.value), { key, value });
    }
    return members;
  };

  const ratesOf = (model: string, node: Node, tiers: readonly string[] = TIERS): OwnRates => {
    if (node.type !== 'object') throw refuse(node, `${model} needs prices such as ${EXAMPLE}.`);
    const rates: Record<string, number | Rates> = {};
    for (const [kind, { key, value }] of membersOf(node, String)) {
      if (tiers.includes(kind)) {
        rates[kind] = ratesOf(`The tier "${kind}" of ${model}`, value, []);
        continue;
      }
      if (!KINDS.includes(kind))
        throw refuse(key, `${quote(kind)} is not one of ${[...KINDS, ...tiers].join(', ')}.`);
      if (!Number.isFinite(value.value) || value.value < 0) {
        throw refuse(value, `"${kind}" must be US dollars per million tokens, as a number such as 2.5.`);
      }
      rates[kind] = value.value;
    }
    const missing = ['input', 'output'].find((kind) => !(kind in rates));
    if (missing) throw refuse(node, `${model} has no "${missing}". Write 0 if it is free.`);
    return rates;
  };

  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true });
  if (errors[0]) {
    const cause = printParseErrorCode(errors[0].error).replace(/\B[A-Z]/g, ' $&');
    throw refuse(errors[0], `it is not JSON (${cause.toLowerCase()}).`);
  }
  if (root?.type !== 'object') {
    throw refuse(root ?? { offset: 0 }, `it must be an object such as {"my-model": ${EXAMPLE}}.`);
  }
  const prices = new Map<string, OwnRates>();
  for (const [name, { key, value }] of membersOf(root, (name) => name.trim().toLowerCase())) {
    if (name === '') throw refuse(key, 'a model needs a name.');
    prices.set(name, ratesOf(quote(key.value), value));
  }
  return prices;
}

export async function readPriceFile(file: string): Promise<OwnPrices> {
  const bytes = await readFile(file).catch((error: NodeJS.ErrnoException) => {
    throw badInput(`Cannot read the price file ${file} (${error.code}).`);
  });
  return parsePriceFile(new TextDecoder().decode(bytes), file);
}
