import type { Document } from '../client/documents.js';
import { ClientError } from '../client/errors.js';
import { isObject } from '../core/json.js';
import {
  OneSpanDocument,
  type TraceSpanFragment as Span,
  type Status,
  TracePageDocument,
  type TracePageQuery,
  type UsageFiguresFragment,
} from './generated/graphql.js';
import { type Message, type Repeat, Transcript, toMessage } from './transcript.js';
import { withoutBase64 } from './without-base64.js';

type Run = NonNullable<TracePageQuery['run']>;

/** Runs a query: through a client, in the viewer, or inside the server. */
export type Ask = <Data, Variables extends Record<string, unknown>>(
  document: Document<Data, Variables>,
  variables: Variables,
) => Promise<Data>;

/** A run or a span, in a list that is in depth-first order. */
export interface TraceRow {
  depth: number;
  kind: string;
  id: string;
  /** Of a run, its title. */
  name: string | null;
  status: Status;
  error: string | null;
  startedAt: string;
  durationMs: number | null;
  usage: UsageFiguresFragment;
  /** Of a run, what its usage leaves out. */
  unpriced?: number;
  unreadLibraries?: string[];
  threadId?: string | null;
  labels?: Record<string, string>;
  scores?: Run['scores'];
  input?: (Message | Repeat)[];
  output?: (Message | Repeat)[];
  arguments?: unknown;
  result?: unknown;
  settings?: unknown;
  /** A `RepeatedTools` if a call above was offered the same tools. */
  toolDefinitions?: unknown;
  finishReason?: string;
  omissions?: string[];
}

export interface Trace {
  /** Empty if there is no such run. */
  rows: TraceRow[];
  /** Whether the reading stopped at `maxCharacters`. */
  isCut: boolean;
}

interface Options {
  /** Also read what went into each span, and what came out. */
  full: boolean;
  /** Stop once the rows are this long as JSON. */
  maxCharacters?: number;
}

/** Each model call of a page may hold a whole conversation, so pages with content begin small, and grow while they are light. */
const PAGE_SIZES = { outline: 1000, full: 32, fullAtMost: 256 };
const LIGHT_PAGE_CHARACTERS = 500_000;

const lengthOf = (value: unknown) => JSON.stringify(value).length;

/** Only a run has labels. Its kind does not tell, since a span can be of the kind "run" too. */
export const isRun = (row: TraceRow) => row.labels !== undefined;

/** A run, once for each page of its spans. */
async function* pagesOf(ask: Ask, id: string, full: boolean): AsyncGenerator<Run> {
  let first = full ? PAGE_SIZES.full : PAGE_SIZES.outline;
  let mayGrow = full;
  for (let after: string | null = null; ; ) {
    let run: Run | null;
    try {
      ({ run } = await ask(TracePageDocument, { id, first, after, full }));
    } catch (error) {
      if (first === 1 || !(error instanceof ClientError) || error.code !== 'LIMIT_EXCEEDED') throw error;
      first = Math.ceil(first / 4);
      mayGrow = false;
      continue;
    }
    if (run) yield run;
    if (!run?.spans.pageInfo.hasNextPage) return;
    after = run.spans.pageInfo.endCursor;
    if (mayGrow)
      first =
        lengthOf(run) < LIGHT_PAGE_CHARACTERS ? Math.min(2 * first, PAGE_SIZES.fullAtMost) : PAGE_SIZES.full;
  }
}

function rowOf(
  { kind, name, id, status, error, startedAt, durationMs, usage }: Span,
  depth: number,
): TraceRow {
  return { depth, kind: kind.toLowerCase(), name, id, status, error, startedAt, durationMs, usage };
}

/** Adds what a span was given. Returns a function that adds what it gave, for when the spans in it are done. */
function addContent(row: TraceRow, span: Span, transcript: Transcript): () => void {
  const { kind, omissions } = span;
  const [input = [], output = []] = [span.input, span.output].map((messages) => messages?.map(toMessage));
  // Frameworks hand the conversation from step to step, inside their own state. The model calls show it better.
  const isStep = kind === 'OPERATION' && span.depth > 0;
  const unlessState = (value: unknown = null) =>
    kind !== 'TOOL' && isObject(value) && (input.length > 0 || 'messages' in value) ? null : value;
  const newsIn = (messages: Message[]) =>
    isStep ? [] : transcript.shorten(messages).filter((entry) => kind === 'MODEL' || 'parts' in entry);

  Object.assign(
    row,
    withoutBase64({ input: newsIn(input), arguments: unlessState(span.arguments), omissions }),
  );
  if (span.settings != null) row.settings = span.settings;
  if (span.toolDefinitions != null) row.toolDefinitions = transcript.shortenTools(span.toolDefinitions);
  if (span.finishReason) row.finishReason = span.finishReason;
  return () => {
    const result = unlessState(span.result);
    if (kind === 'MODEL') transcript.add(output);
    if (kind === 'TOOL')
      transcript.add([{ role: 'tool', parts: [{ type: 'tool_result', toolName: row.name, result }] }]);
    Object.assign(row, withoutBase64({ output: kind === 'MODEL' ? output : newsIn(output), result }));
  };
}

/** A run's rows, with each delegate under the span that started it. */
export async function readTrace(ask: Ask, rootId: string, { full, maxCharacters }: Options): Promise<Trace> {
  const trace: Trace = { rows: [], isCut: false };
  const transcript = new Transcript();
  const seenRuns = new Set<string>();
  let characters = 0;
  const count = (row: TraceRow) => {
    if (maxCharacters === undefined) return;
    characters += lengthOf(row);
    trace.isCut = characters > maxCharacters;
  };

  const addRun = async (runId: string, depth: number) => {
    if (seenRuns.has(runId) || trace.isCut) return;
    seenRuns.add(runId);
    let delegates: Run['childRuns'] | undefined;
    // A run that is under way may repeat a span on a later page.
    const seenSpans = new Set<string>();
    const open: { row: TraceRow; finish: (() => void) | undefined }[] = [];
    const closeFrom = (level: number) => {
      for (let last = open.at(-1); last && last.row.depth >= level; last = open.at(-1)) {
        open.pop();
        last.finish?.();
        count(last.row);
      }
    };
    for await (const { spans, childRuns, title, totalUsage, unpriced, ...run } of pagesOf(ask, runId, full)) {
      const figures = { usage: totalUsage, ...(unpriced > 0 && { unpriced }) };
      if (!delegates) trace.rows.push({ depth, kind: 'run', name: title, ...run, ...figures });
      delegates = childRuns;
      for (const span of spans.nodes.filter(({ id }) => !seenSpans.has(id))) {
        const row = rowOf(span, depth + 1 + span.depth);
        closeFrom(row.depth);
        if (trace.isCut) return;
        seenSpans.add(span.id);
        trace.rows.push(row);
        open.push({ row, finish: full ? addContent(row, span, transcript) : undefined });
        for (const delegate of span.childRuns) await addRun(delegate.id, row.depth + 1);
      }
    }
    closeFrom(0);
    for (const delegate of delegates ?? []) await addRun(delegate.id, depth + 1);
  };

  await addRun(rootId, 0);
  return trace;
}

/** One span by itself, with all of its content but base64. Undefined if there is none. */
export async function readSpan(ask: Ask, id: string): Promise<{ row: TraceRow; runId?: string } | undefined> {
  const { span } = await ask(OneSpanDocument, { id });
  if (!span) return undefined;
  const { settings, toolDefinitions, finishReason, omissions, result } = span;
  const [input, output] = [span.input, span.output].map((messages) => messages?.map(toMessage));
  const content = withoutBase64({ input, output, arguments: span.arguments, result });
  const notes = { settings, toolDefinitions, finishReason: finishReason ?? undefined, omissions };
  return { row: { ...rowOf(span, 0), ...content, ...notes }, runId: span.run?.id };
}
