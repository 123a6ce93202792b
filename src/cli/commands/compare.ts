import { setTimeout as sleep } from 'node:timers/promises';
import { Command, InvalidArgumentError, Option } from 'commander';
import { quote } from '../../core/errors.js';
import { printable } from '../../render/terminal.js';
import { runChecks, type Thresholds, verdictOf } from '../compare/checks.js';
import { compare, type Repeats, type Side } from '../compare/comparison.js';
import { jsonReport, textReport } from '../compare/report.js';
import { readSide } from '../compare/sides.js';
import {
  type EndpointFlags,
  type EventsEndpoint,
  withEndpoint,
  withEndpointOptions,
} from '../events-endpoint.js';
import { count, filled, instant, labels, milliseconds, repeated } from '../flag-values.js';
import { KnownLabelsDocument } from '../generated/graphql.js';

interface Flags extends EndpointFlags, Thresholds {
  by: string;
  label?: Record<string, string>;
  since?: string;
  until?: string;
  repeats?: Repeats;
  lowerIsBetter?: string[];
  maxSkipped: number;
  wait?: number;
  json?: boolean;
}

/** 1 is for errors, as in every command. */
const EXIT_CODES = { passed: 0, failed: 2, undecided: 3 };
const POLL_MS = 1000;

/** The sign is required, since `0.2` could mean 20% or a fifth of one. */
function share(text: string): number {
  if (/^\d+(?:\.\d+)?%$/.test(text)) return Number.parseFloat(text) / 100;
  throw new InvalidArgumentError('It must be a percentage, such as 10%.');
}

function scoreLimits(text: string, earlier = new Map<string, number>()): Map<string, number> {
  const [, name, amount] = /^(.+)=(\d*\.?\d+)$/s.exec(text) ?? [];
  if (!name) throw new InvalidArgumentError('It must be NAME=AMOUNT, such as helpful=0.05.');
  if (earlier.has(name)) throw new InvalidArgumentError('That score has a limit already.');
  return new Map([...earlier, [name, Number(amount)]]);
}

const listed = (names: string[]) =>
  names
    .slice(0, 20)
    .map((name) => quote(name))
    .join(', ') || 'none';

/** Why the sides cannot be compared at all, which is most often a mistyped name. */
async function mistakeIn(
  endpoint: EventsEndpoint,
  key: string,
  sides: Side[],
  caseKey: string,
  scoreNames: string[],
): Promise<string | undefined> {
  const empty = sides.find(({ trials }) => trials.length === 0);
  const caseless = sides.find(({ trials }) => trials.every(({ caseName }) => caseName === undefined));
  if (empty || caseless) {
    const { labelKeys, labelValues } = (await endpoint.query(KnownLabelsDocument, { key })).data;
    const keys = `The labels are ${listed(labelKeys)}.`;
    if (!labelKeys.includes(key)) return `No run has the label ${quote(key)}. ${keys}`;
    if (!empty) return `No run of ${quote(caseless?.value)} has the label ${quote(caseKey)}. ${keys}`;
    const values = listed(labelValues.map(({ value }) => value));
    return `No run matches with ${quote(key)} as ${quote(empty.value)}. Its most common values are ${values}.`;
  }
  const given = new Set(sides.flatMap(({ trials }) => trials.flatMap(({ scores }) => [...scores.keys()])));
  const unknown = scoreNames.find((name) => !given.has(name));
  return unknown && `None of these runs has the score ${quote(unknown)}. They have ${listed([...given])}.`;
}

async function compareValues(key: string, before: string, after: string, flags: Flags): Promise<void> {
  const { by: caseKey, label = {}, since, until, repeats, maxSkipped, wait = 0 } = flags;
  const { maxScoreDrop, maxScoreRise, maxSuccessDrop, maxCostRise, maxDurationRise, maxWorse } = flags;
  const thresholds = { maxScoreDrop, maxScoreRise, maxSuccessDrop, maxCostRise, maxDurationRise, maxWorse };
  const lowerIsBetter = [...(flags.lowerIsBetter ?? []), ...(maxScoreRise?.keys() ?? [])];
  const scoreNames = [...lowerIsBetter, ...(maxScoreDrop?.keys() ?? [])];
  const torn = lowerIsBetter.find((name) => maxScoreDrop?.has(name));
  if (torn) throw new Error(`A lower ${quote(torn)} is better, so --max-score-drop cannot name it.`);
  if (before === after) throw new Error(`Both sides are ${quote(before)}. Give two different values.`);
  if (caseKey === key || Object.hasOwn(label, key))
    throw new Error(`${quote(key)} is the label that is compared, so --by and --label cannot name it.`);
  if (flags.store !== undefined)
    await (await import('../../server/check-store.js')).requireStore(flags.store);

  await withEndpoint(flags, async (endpoint) => {
    const read = async (value: string): Promise<Side> => {
      const filter = { labels: { ...label, [key]: value }, since, until };
      return { value, trials: await readSide(endpoint, filter, caseKey) };
    };
    const deadline = Date.now() + wait;
    for (let round = 0; ; round++) {
      const isLast = Date.now() >= deadline;
      const sides = await Promise.all([read(before), read(after)]);
      const mistake = await mistakeIn(endpoint, key, sides, caseKey, scoreNames);
      if (mistake && isLast) throw new Error(mistake);
      const comparison = compare(sides, { caseKey, repeats, lowerIsBetter });
      const checks = runChecks(comparison, thresholds, maxSkipped);
      // Waiting goes on for a case that may be skipped, too. It may be the one that fails.
      const isWhole =
        checks.length > 0
          ? checks.every(({ skipped }) => skipped === 0)
          : comparison.cases.every(({ change }) => change);
      if (!isLast && (mistake || !isWhole)) {
        if (round === 0) console.error(printable(`Waiting: ${mistake ?? 'Some cases are not complete.'}`));
        await sleep(POLL_MS);
        continue;
      }

      process.exitCode = EXIT_CODES[verdictOf(checks) ?? 'passed'];
      const lines = flags.json
        ? [printable(JSON.stringify(jsonReport(comparison, checks)))]
        : textReport(comparison, checks);
      console.log(lines.join('\n'));
      return;
    }
  });
}

export function compareCommand(): Command {
  return withEndpointOptions(new Command('compare'))
    .description('Compare the runs of two releases, prompts or models, case by case')
    .argument('<label>', 'the label that tells them apart, such as release', filled)
    .argument('<before>', 'its value in the runs to compare against', filled)
    .argument('<after>', 'its value in the new runs', filled)
    .option('--by <label>', 'the label that pairs the runs', filled, 'case')
    .option('--label <key=value>', 'only runs with this label; may be repeated', labels)
    .option('--since <time>', 'only runs that started at or after a time, or an age such as 7d', instant)
    .option('--until <time>', 'only runs that started before a time or an age', instant)
    .addOption(
      new Option('--repeats <how>', "what counts of a case's several runs on one side").choices([
        'mean',
        'latest',
      ]),
    )
    .option('--lower-is-better <score>', 'for a score such as toxicity; may be repeated', repeated)
    .option('--wait <duration>', 'wait this long for runs, ends and scores that are missing', milliseconds)
    .option('--json', 'write the comparison as JSON')
    .optionsGroup('Checks (exit status 2 if one fails, and 3 if one is undecided):')
    .option('--max-score-drop <name=amount>', "how far a score's mean may drop; may be repeated", scoreLimits)
    .option('--max-score-rise <name=amount>', 'the same for a score of which less is better', scoreLimits)
    .option('--max-success-drop <percent>', 'how far the success rate may drop (with any check: 0%)', share)
    .option('--max-cost-rise <percent>', 'how far the mean cost may rise', share)
    .option('--max-duration-rise <percent>', 'how far the mean duration may rise', share)
    .option('--max-worse <count>', 'how many cases may get worse in success or a score', count)
    .option('--max-skipped <count>', 'how many cases a check may leave out, and still decide', count, 0)
    .action(compareValues);
}
