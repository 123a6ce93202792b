import { z } from 'zod';
import { excerpt } from '../../render/display.js';
import { runLine } from '../../render/run-line.js';
import { ANSWER_BYTES, bytesOf } from '../answer.js';
import { RUN_FILTER } from '../filter.js';
import { type ListedRunFragment, ListRunsDocument } from '../generated/graphql.js';
import { tool } from '../tool.js';

const ORDERS = { newest: 'NEWEST', slowest: 'SLOWEST', costliest: 'COSTLIEST_IN_TOTAL' } as const;

/** The caller may be in another time zone than the server. */
const inUtc = (time: string) => `${time.slice(0, 19)}Z`;

function lineOf(run: ListedRunFragment): string {
  const labels = Object.entries(run.labels).filter(([key]) => key !== 'user');
  return [
    runLine({ ...run, scores: run.scores.slice(0, 10) }, inUtc),
    run.errorCount > 0 && `failures inside: ${run.errorCount}`,
    labels.length > 0 && excerpt(labels.map(([key, value]) => `${key}=${value}`).join(' '), 200),
  ]
    .filter(Boolean)
    .join('  ');
}

export const listRuns = tool({
  name: 'list_runs',
  description:
    "Lists runs, one on a line: start, status, duration, cost, id, scores, the user's request, error and labels. Start here. A line says if there are failures inside the run. A + after a cost means that it leaves out model calls with no price.",
  input: z.strictObject({
    ...RUN_FILTER,
    order: z.enum(['newest', 'slowest', 'costliest']).default('newest'),
    limit: z.int().min(1).max(200).default(20),
    after: z.string().optional().describe('The cursor that an earlier answer gave.'),
  }),
  async run({ order, limit, after, ...filter }, { ask }) {
    const { runs } = await ask(ListRunsDocument, { filter, orderBy: ORDERS[order], first: limit, after });
    const data: string[] = [];
    let room = ANSWER_BYTES;
    for (const { node } of runs.edges) {
      const line = lineOf(node);
      room -= bytesOf([line]);
      if (room < 0 && data.length > 0) break;
      data.push(line);
    }
    const last = runs.edges[data.length - 1];
    if (!last) {
      const advice =
        filter.hasErrors &&
        'Some frameworks record no failure for a tool that throws. get_run still shows what the model was told.';
      return { data, notes: ['No run matches.', advice] };
    }
    const hasMore = runs.pageInfo.hasNextPage || data.length < runs.edges.length;
    return { data, notes: [hasMore && `More runs match. Repeat the call with after: "${last.cursor}".`] };
  },
});
