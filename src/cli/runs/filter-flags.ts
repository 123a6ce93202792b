import { type Command, InvalidArgumentError, Option } from 'commander';
import { STATUS_COLOURS } from '../../render/figures.js';
import { count, decimal, filled, instant, jsonObject, labels, milliseconds } from '../flag-values.js';
import type { RunFilter, Status } from '../generated/graphql.js';

export interface FilterFlags extends Omit<RunFilter, 'score'> {
  label?: Record<string, string>;
  errors?: boolean;
  root?: boolean;
  delegates?: boolean;
  score?: string;
  minScore?: number;
  maxScore?: number;
  minDuration?: number;
}

function statuses(text: string, earlier: Status[] = []): Status[] {
  const given = text.split(',').map((status) => status.trim().toUpperCase());
  if (given.every((status) => Object.hasOwn(STATUS_COLOURS, status)))
    return [...earlier, ...(given as Status[])];
  throw new InvalidArgumentError(`The statuses are ${Object.keys(STATUS_COLOURS).join(', ').toLowerCase()}.`);
}

export function withFilterOptions(command: Command): Command {
  return command
    .option('--label <key=value>', 'only runs with this label; may be repeated', labels)
    .option('--status <statuses>', 'only these statuses, such as "failed,abandoned"', statuses)
    .option('--id <id>', 'only this run', filled)
    .option('--thread-id <id>', "only this thread's runs", filled)
    .option('--agent-name <name>', 'only runs with this agent', filled)
    .option('--text <text>', 'only runs with this text in their messages, tool data or other content', filled)
    .option('--metadata <json>', "only runs whose first event's metadata has these values", jsonObject)
    .option('--since <time>', 'only runs that started at or after a time, or an age such as 7d', instant)
    .option('--until <time>', 'only runs that started before a time or an age', instant)
    .option('--errors', 'only runs with a failure inside them')
    .option('--no-errors', 'only runs without one')
    .addOption(new Option('--root', 'only runs that are no delegates').conflicts('delegates'))
    .option('--delegates', 'only delegates')
    .option('--score <name>', 'only runs with this score', filled)
    .option('--min-score <value>', 'with --score: at least this value', decimal)
    .option('--max-score <value>', 'with --score: at most this value', decimal)
    .option('--min-cost <dollars>', 'only runs that cost this much, with their delegates', decimal)
    .option(
      '--min-duration <duration>',
      'only runs that took or have taken this long, such as 5m',
      milliseconds,
    )
    .option('--min-repeated-calls <count>', 'only runs that made the same tool call this often', count);
}

export function filterOf(flags: FilterFlags): RunFilter {
  const { label, errors, root, delegates, score, minScore, maxScore, minDuration, ...same } = flags;
  if (score === undefined && (minScore ?? maxScore) !== undefined) {
    throw new Error('--min-score and --max-score need --score with the name of the score.');
  }
  return {
    ...same,
    labels: label,
    hasErrors: errors,
    isRoot: delegates ? false : root,
    score: score === undefined ? undefined : { name: score, min: minScore, max: maxScore },
    minDurationMs: minDuration,
  };
}
