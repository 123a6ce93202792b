import { type Client, ClientError } from '../../client/index.js';
import { isObject } from '../../core/json.js';
import {
  type Status,
  TracePageDocument,
  type TracePageQuery,
  type UsageFiguresFragment,
} from '../generated/graphql.js';
import { type Message, type Repeat, Transcript, toMessage } from './transcript.js';
import { withoutBase64 } from './without-base64.js';

type Run = NonNullable<TracePageQuery['run']>;
type Span = Run['spans']['nodes'][number];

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
  /** A {@link Repeat} if a call above was offered the same tools. */
  toolDefinitions?: unknown;
  finishReason?: string;
  omissions?: string[];
}

/** Each model call of a page may hold a whole conversation, so a page with content is small. */
const PAGE_SIZES = { outline: 500, full: 32 };

/** A run, once for each page of its spans. */
async function* pagesOf(client: Client, id: string, full: boolean): AsyncGenerator<Run> {
  let first = full ? PAGE_SIZES.full : PAGE_SIZES.outline;
  for (let after: string | null = null; ; ) {
    let run: Run | null;
    try {
      ({ run } = await client.query(TracePageDocument, { id, first, after, full }));
    } catch (error) {
      if (first === 1 || !(error instanceof ClientError) || error.code !== 'LIMIT_EXCEEDED') throw error;
      first = Math.ceil(first / 4);
      continue;
    }
    if (run) yield run;
    if (!run?.spans.pageInfo.hasNextPage) return;
    after = run.spans.pageInfo.endCursor;
  }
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

/** A run's rows, with each delegate under the span that started it. With `full`, they have their content. */
export async function readTrace(client: Client, rootId: string, full: boolean): Promise<TraceRow[]> {
  const rows: TraceRow[] = [];
  const transcript = new Transcript();
  const seenRuns = new Set<string>();

  const addRun = async (runId: string, depth: number) => {
    if (seenRuns.has(runId)) return;
    seenRuns.add(runId);
    let delegates: Run['childRuns'] | undefined;
    // A run that is under way may repeat a span on a later page.
    const seenSpans = new Set<string>();
    const open: { depth: number; finish(): void }[] = [];
    const closeFrom = (level: number) => {
      while ((open.at(-1)?.depth ?? -1) >= level) open.pop()?.finish();
    };
    for await (const { spans, childRuns, title, totalUsage, unpriced, ...run } of pagesOf(
      client,
      runId,
      full,
    )) {
      const figures = { usage: totalUsage, ...(unpriced > 0 && { unpriced }) };
      if (!delegates) rows.push({ depth, kind: 'run', name: title, ...run, ...figures });
      delegates = childRuns;
      for (const span of spans.nodes.filter(({ id }) => !seenSpans.has(id))) {
        const { id, name, status, error, startedAt, durationMs, usage } = span;
        const place = { depth: depth + 1 + span.depth, kind: span.kind.toLowerCase() };
        const row: TraceRow = { ...place, name, id, status, error, startedAt, durationMs, usage };
        seenSpans.add(id);
        rows.push(row);
        closeFrom(span.depth);
        if (full) open.push({ depth: span.depth, finish: addContent(row, span, transcript) });
        for (const delegate of span.childRuns) await addRun(delegate.id, row.depth + 1);
      }
    }
    closeFrom(0);
    for (const delegate of delegates ?? []) await addRun(delegate.id, depth + 1);
  };

  await addRun(rootId, 0);
  return rows;
}
