import { z } from 'zod';
import { firstIndex } from '../../core/first-index.js';
import { cut, excerpt } from '../../render/display.js';
import { byImportance, foldedTo } from '../../render/outline.js';
import { contentLines, labelled } from '../../render/span-content.js';
import { describe, drawTree } from '../../render/trace-tree.js';
import { type AskedCall, askedCallsIn, causesIn } from '../../trace/failures.js';
import { type Ask, readSpan, readTrace, type TraceRow } from '../../trace/read-trace.js';
import { ANSWER_BYTES, type Answer, bytesOf, pagesOf } from '../answer.js';
import { noRun, TRACE_CHARACTERS, tool } from '../tool.js';

/** A run of at most so many rows is read with its content, of which each row shows a little. */
const SMALL_RUN_ROWS = 150;
/** No more rows fit an answer. */
const MOST_ROWS = 1000;
/** How many failures are told in detail, and the room for each. */
const DETAILED = { count: 5, bytes: 2000 };

const TREE = { ids: true, errorLength: 200 };
const ADVICE = 'get_span gives all that went into a span and came out of it.';

/** At most about so many lines, from both ends, each cut to a length. */
function briefly(lines: string[], count: number, length: number): string[] {
  const kept =
    lines.length <= count + 1
      ? lines
      : [...lines.slice(0, count / 2), `  … ${lines.length - count} lines`, ...lines.slice(-count / 2)];
  return kept.map((line) => cut(line, length));
}

/** The first line of each thing that went into a row or came out of it. */
function excerptsOf(row: TraceRow, length = 240): string[] {
  const input = row.input?.filter((entry) => 'parts' in entry);
  const lines = contentLines({
    ...row,
    input,
    settings: null,
    toolDefinitions: null,
    finishReason: undefined,
  });
  const firsts = lines.flatMap((line, index) => {
    if (line.startsWith(' ')) return [];
    return lines[index + 1]?.startsWith(' ') ? `${line} …` : line;
  });
  return briefly(firsts, 12, length);
}

/** For a small run, from the most content to the least. The first that fits is taken. */
const CONTENTS = [
  (row: TraceRow) => excerptsOf(row),
  (row: TraceRow) => (row.depth === 0 || row.kind === 'tool' ? excerptsOf(row, 100) : []),
];

function detailLines(heading: string, fields: Record<string, unknown>): string[] {
  const lines = Object.entries(fields).flatMap(([label, value]) =>
    value == null ? [] : briefly(labelled(label, value), 6, 500),
  );
  const [fitting = []] = pagesOf([heading, ...lines.map((line) => `  ${line}`)], DETAILED.bytes);
  return fitting;
}

async function failureLines(ask: Ask, rows: readonly TraceRow[], calls: AskedCall[]): Promise<string[]> {
  const causes = causesIn(rows);
  // The last failure is most often the one that ended the run.
  const shown = causes.filter((_, index) => index < 2 || index >= causes.length - (DETAILED.count - 2));
  const lines: string[] = [];
  for (const { row, count } of shown) {
    const span = row.kind === 'model' ? undefined : (await readSpan(ask, row.id))?.row;
    const given = span?.arguments ?? calls.find((call) => call.span?.id === row.id)?.arguments;
    const others = count > 1 ? `  and ${count - 1} more like it` : '';
    const heading = describe({ ...row, depth: 0, error: null }, TREE) + others;
    lines.push(...detailLines(heading, { error: row.error, arguments: given, result: span?.result }));
  }
  if (causes.length > shown.length)
    lines.push(`… and ${causes.length - shown.length} other kinds of failure`);
  return lines.length > 0 ? ['Failures:', ...lines, ''] : [];
}

/** Where other tools have spans, a call without one has often thrown before its span was sent. */
function spanlessLines(calls: AskedCall[]): string[] {
  const spanless = calls.filter((call) => !call.span && 'result' in call);
  if (spanless.length === 0 || !calls.some(({ span }) => span)) return [];
  const lines = spanless.slice(0, DETAILED.count).flatMap((call) =>
    detailLines(`tool ${excerpt(call.name ?? '', 120)}`, {
      'the model was told': call.result,
      arguments: call.arguments,
    }),
  );
  return ['Tool calls that have no span, and may have failed:', ...lines, ''];
}

/** The greatest count, from 1 to `most`, for which the lines of `draw` still fit. */
function asManyAsFit(most: number, room: number, draw: (count: number) => string[]): number {
  return Math.max(1, firstIndex(most + 1, (count) => count > 0 && bytesOf(draw(count)) > room) - 1);
}

function stretchOf(rows: readonly TraceRow[], from: number, cutNote: string | false): Answer {
  if (from >= rows.length) throw new Error(cutNote || `The run's rows go from 0 to ${rows.length - 1}.`);
  const draw = (count: number) => drawTree(rows.slice(from, from + count), TREE);
  const count = asManyAsFit(Math.min(MOST_ROWS, rows.length - from), ANSWER_BYTES, draw);
  const to = from + count;
  const more = to < rows.length ? ` For the next, call get_run with fromRow: ${to}.` : '';
  return {
    data: draw(count),
    notes: [`These are rows ${from} to ${to - 1} of ${rows.length}.${more}`, cutNote],
  };
}

export async function outlineOf(ask: Ask, id: string, fromRow?: number): Promise<Answer> {
  const read = (full: boolean) => readTrace(ask, id, { full, maxCharacters: TRACE_CHARACTERS });
  const { rows, isCut } = await read(false);
  if (rows.length === 0) throw noRun(id);
  const cutNote =
    isCut &&
    `The run is too large to read whole, so this covers its first ${rows.length} rows. For its later failures, call error_patterns with its runId.`;
  if (fromRow !== undefined) return stretchOf(rows, fromRow, cutNote);
  const whole = rows.length <= SMALL_RUN_ROWS ? await read(true) : undefined;
  const calls = whole ? askedCallsIn(whole.rows) : [];
  const failures = [...(await failureLines(ask, rows, calls)), ...spanlessLines(calls)];
  const room = ANSWER_BYTES - bytesOf(failures);

  if (whole && !whole.isCut) {
    for (const content of CONTENTS) {
      const tree = drawTree(whole.rows, { ...TREE, content });
      const legend = "> marks what is new in a span's input, and < its output. Long texts are cut.";
      if (bytesOf(tree) <= room) return { data: [...failures, ...tree], notes: [legend, ADVICE] };
    }
  }

  const positions = byImportance(rows);
  const content = (row: TraceRow) => (row.depth === 0 ? excerptsOf(row) : []);
  const draw = (count: number) => drawTree(foldedTo(rows, positions.slice(0, count)), { ...TREE, content });
  const count = asManyAsFit(Math.min(MOST_ROWS, positions.length), room, draw);
  return {
    data: [...failures, ...draw(count)],
    notes: [
      cutNote,
      count < rows.length &&
        `${rows.length - count} of ${rows.length} rows are folded. To unfold some, call get_run with fromRow.`,
      ADVICE,
    ],
  };
}

export const getRun = tool({
  name: 'get_run',
  description:
    "One run: its failures with their arguments and errors, then an outline of its spans and delegates, with each span's id. A long run has its repeats folded.",
  input: z.strictObject({
    id: z.string().describe("The run's id."),
    fromRow: z.int().min(0).optional().describe('List the rows from this number on, without folding.'),
  }),
  run: ({ id, fromRow }, { ask, wholeRuns }) => wholeRuns.run(() => outlineOf(ask, id, fromRow)),
});
