import { z } from 'zod';
import { excerpt } from '../../render/display.js';
import { printable } from '../../render/terminal.js';
import type { Ask } from '../../trace/read-trace.js';
import { RUN_FILTER } from '../filter.js';
import {
  AnyFailureDocument,
  FailuresDocument,
  type FailuresQuery,
  type RunFilter,
  SearchedRunDocument,
} from '../generated/graphql.js';
import { noRun, tool } from '../tool.js';

function linesOf(failure: FailuresQuery['errorPatterns'][number]): string[] {
  const { count, pattern, toolNames, agentNames, firstSeenAt, lastSeenAt, events } = failure;
  const named = (what: string, names: string[]) =>
    names.length > 0 ? `${what} ${excerpt(names.join(', '), 200)}; ` : '';
  const [newest] = events.nodes;
  const places = [
    newest?.runId && `run ${printable(newest.runId)}`,
    newest?.span && `span ${printable(newest.span.id)}`,
  ].filter(Boolean);
  return [
    `${count} × ${excerpt(pattern, 400)}`,
    `    ${named('tools', toolNames)}${named('agents', agentNames)}first ${firstSeenAt}; last ${lastSeenAt}`,
    ...(places.length > 0 ? [`    newest: ${places.join('  ')}`] : []),
  ];
}

/** A scoped token without `ERRORS` gets no patterns, which must not read as if nothing had failed. */
async function whyNone(ask: Ask, filter: RunFilter): Promise<string> {
  const { runs, errorPatterns } = await ask(AnyFailureDocument, { runs: { hasErrors: true, ...filter } });
  return filter.hasErrors !== false && runs.nodes.length > 0 && errorPatterns.length === 0
    ? 'Some of these runs have failures, but their errors are hidden from you. list_runs with hasErrors lists them.'
    : 'No failure matches.';
}

export const errorPatterns = tool({
  name: 'error_patterns',
  description:
    'What goes wrong, most frequent first: errors grouped by their message, each with its tools, and the run and span of its newest case. The filters choose the runs to look in.',
  input: z.strictObject({
    ...RUN_FILTER,
    runId: z.string().min(1).optional(),
    toolName: z.string().min(1).optional(),
    limit: z.int().min(1).max(50).default(20),
  }),
  async run({ runId, toolName, limit, ...filter }, { ask }) {
    const run = runId === undefined ? undefined : (await ask(SearchedRunDocument, { id: runId })).run;
    if (run === null) throw noRun(runId as string);
    // Without a filter on runs, failures outside any run count too.
    const runs = Object.keys(filter).length > 0 ? filter : undefined;
    const found = await ask(FailuresDocument, { filter: { runId, toolName }, runs, first: limit + 1 });
    const { length } = found.errorPatterns;
    return {
      data: found.errorPatterns.slice(0, limit).flatMap(linesOf),
      notes: [
        length === 0
          ? await whyNone(ask, { ...filter, id: runId })
          : 'Numbers, ids, paths and quoted values are masked. get_span gives a case whole.',
        length > limit && 'There are rarer patterns too.',
        Boolean(run?.childRuns.length) &&
          "This leaves out the run's delegates, which have ids of their own. get_run shows them.",
      ],
    };
  },
});
