import type { ListedRunFragment } from '../trace/generated/graphql.js';
import { excerpt, paint } from './display.js';
import { formatCost, formatDuration, localTime, STATUS_COLOURS } from './figures.js';
import { printable } from './terminal.js';

/** The figures come first, in columns. The id is whole, so that it can be passed to `trace`. */
export function runLine(run: ListedRunFragment, formatTime = localTime): string {
  const { user } = run.labels;
  const cost = formatCost(run.totalUsage);
  const columns = [
    paint('dim', formatTime(run.startedAt)),
    paint(STATUS_COLOURS[run.status], run.status.padEnd(9)),
    (run.durationMs === null ? '' : formatDuration(run.durationMs)).padStart(11),
    (cost && run.totalUnpriced > 0 ? `${cost}+` : cost).padStart(11),
    printable(run.id),
  ];
  const notes = [
    run.parentRun && paint('dim', 'delegate'),
    user && paint('magenta', `user=${excerpt(user, 40)}`),
    ...run.scores.map(({ name, value }) => paint('cyan', `${excerpt(name, 40)}=${value}`)),
    run.title && paint('bold', excerpt(run.title, 80)),
    run.error && paint('red', excerpt(run.error, 120)),
  ];
  return [...columns, ...notes.filter(Boolean)].join('  ');
}
