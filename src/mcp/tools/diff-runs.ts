import { z } from 'zod';
import { pause } from '../../core/scheduler.js';
import { drawDiff } from '../../render/run-diff.js';
import { diffRuns as diffTraces } from '../../trace/diff.js';
import { type Ask, readTrace } from '../../trace/read-trace.js';
import { pagesOf } from '../answer.js';
import { noRun, TRACE_CHARACTERS, tool } from '../tool.js';

async function read(ask: Ask, id: string) {
  const { rows, isCut } = await readTrace(ask, id, { full: true, maxCharacters: TRACE_CHARACTERS });
  if (rows.length === 0) throw noRun(id);
  if (isCut)
    throw new Error(
      `The run ${JSON.stringify(id)} has over ${TRACE_CHARACTERS / 1e6} MB of content. The command "eventail diff" takes runs of any size.`,
    );
  return rows;
}

export const diffRuns = tool({
  name: 'diff_runs',
  description:
    'Aligns two runs by their steps, and tells where they first part and what differs in prompts, arguments, results and cost. Lines with - are in A, and those with + in B.',
  input: z.strictObject({
    a: z.string().describe("One run's id, such as that of a good or earlier run."),
    b: z.string().describe("The other's."),
    exact: z.boolean().optional().describe('Count ids and readings of the clock as differences too.'),
    page: z.int().min(1).default(1),
  }),
  run: ({ a, b, exact, page }, { ask, wholeRuns }) =>
    wholeRuns.run(async () => {
      const diff = await diffTraces(await read(ask, a), await read(ask, b), { exact });
      const pages = pagesOf(drawDiff(diff, { ids: true }));
      let number = 0;
      for (const data of pages) {
        if (++number === page)
          return {
            data,
            notes: [!pages.next().done && `More differs. Repeat the call with page: ${page + 1}.`],
          };
        await pause();
      }
      throw new Error(`The diff's last page is ${number}.`);
    }),
});
