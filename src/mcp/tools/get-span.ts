import { z } from 'zod';
import { formatDuration } from '../../render/figures.js';
import { contentLines, labelled } from '../../render/span-content.js';
import { printable } from '../../render/terminal.js';
import { describe } from '../../render/trace-tree.js';
import { readSpan } from '../../trace/read-trace.js';
import { pagesOf } from '../answer.js';
import { tool } from '../tool.js';

const LISTED_PAGES = 30;

/** The numbers of the pages on which a text begins. It may go on on the next, since a long line does. */
function pagesWith(pages: string[][], text: string): number[] {
  const sought = printable(text).toLowerCase();
  const texts = pages.map((page) => page.join('\n').toLowerCase());
  return texts.flatMap((own, index) =>
    (own + (texts[index + 1] ?? '').slice(0, sought.length - 1)).includes(sought) ? index + 1 : [],
  );
}

export const getSpan = tool({
  name: 'get_span',
  description:
    'All of one span: its error, what went into it (>) and what came out (<), such as the whole prompt of a model call or the arguments and result of a tool. A large span comes in pages.',
  input: z.strictObject({
    id: z.string().describe("The span's id, as get_run shows it."),
    page: z.int().min(1).optional().describe('Default: 1, or the first page with the text of `find`.'),
    find: z.string().min(1).optional().describe('Tells which pages have this text, in any case.'),
  }),
  async run({ id, page: asked, find }, { ask }) {
    const span = await readSpan(ask, id);
    if (!span)
      throw new Error(`There is no span ${JSON.stringify(id)}. get_run shows a run's spans with their ids.`);
    const { row, runId } = span;
    const took = row.durationMs === null ? '' : `, took ${formatDuration(row.durationMs)}`;
    const pages = [
      ...pagesOf([
        describe({ ...row, error: null }, { ids: true }),
        `started ${row.startedAt}${took}${runId ? `, in run ${printable(runId)}` : ''}`,
        ...(row.error ? labelled('error', row.error) : []),
        ...contentLines(row),
      ]),
    ];
    const found = find === undefined ? undefined : pagesWith(pages, find);
    const page = asked ?? found?.[0] ?? 1;
    const data = pages[page - 1];
    if (!data) throw new Error(`The span's last page is ${pages.length}.`);
    const listed = found?.slice(0, LISTED_PAGES).join(', ');
    return {
      data,
      notes: [
        pages.length > 1 &&
          `This is page ${page} of ${pages.length}. What came out of the span is last. Call get_span with page, or with find.`,
        found &&
          (listed
            ? `Pages with the text: ${listed}${found.length > LISTED_PAGES ? ' and more' : ''}.`
            : 'No page has the text.'),
      ],
    };
  },
});
