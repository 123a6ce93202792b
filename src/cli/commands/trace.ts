import { Command } from 'commander';
import { type Client, createClient } from '../../client/index.js';
import { quote } from '../../core/errors.js';
import { NewestRunDocument, TracePageDocument, type TracePageQuery } from '../generated/graphql.js';
import { type RemoteFlags, withRemoteOptions } from '../remote.js';
import { lineWriter } from '../render/display.js';
import { drawTree, type TraceRow } from '../render/trace-tree.js';

type Run = NonNullable<TracePageQuery['run']>;

/** A run with all its spans. One that is under way may repeat a span on a later page. */
async function readRun(client: Client, id: string) {
  const spans = new Map<string, Run['spans']['nodes'][number]>();
  for (let after: string | null = null; ; ) {
    const { run }: TracePageQuery = await client.query(TracePageDocument, { id, after });
    if (!run) return null;
    for (const span of run.spans.nodes) spans.set(span.id, span);
    if (!run.spans.pageInfo.hasNextPage) return { ...run, spans: spans.values() };
    after = run.spans.pageInfo.endCursor;
  }
}

/** A run's rows, with each delegate under the span that started it. */
async function readRows(client: Client, rootId: string): Promise<TraceRow[]> {
  const rows: TraceRow[] = [];
  const seen = new Set<string>();
  const add = async (id: string, depth: number) => {
    if (seen.has(id)) return;
    seen.add(id);
    const run = await readRun(client, id);
    if (!run) return;
    const name = run.title ? `${run.id}: ${run.title}` : run.id;
    rows.push({ ...run, depth, kind: 'run', name, usage: run.totalUsage });
    for (const span of run.spans) {
      rows.push({ ...span, depth: depth + 1 + span.depth, kind: span.kind.toLowerCase() });
      for (const delegate of span.childRuns) await add(delegate.id, depth + 2 + span.depth);
    }
    for (const delegate of run.childRuns) await add(delegate.id, depth + 1);
  };
  await add(rootId, 0);
  return rows;
}

async function trace(runId: string | undefined, { url, token }: RemoteFlags): Promise<void> {
  const client = createClient({ url, token });
  const id = runId ?? (await client.query(NewestRunDocument)).runs.nodes[0]?.id;
  if (id === undefined) throw new Error('The server has no runs yet. Publish events with a "runId".');
  const rows = await readRows(client, id);
  if (rows.length === 0) throw new Error(`There is no run ${quote(id)}. "eventail tail" shows run ids.`);
  const write = lineWriter();
  for (const line of drawTree(rows)) await write(line);
}

export function traceCommand(): Command {
  return withRemoteOptions(new Command('trace'))
    .description("Draw a run's spans and delegates as a tree, with durations")
    .argument('[run]', "the run's id (default: the newest run that is no delegate)")
    .action(trace);
}
