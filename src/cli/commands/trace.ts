import { Command } from 'commander';
import { createClient } from '../../client/index.js';
import { quote } from '../../core/errors.js';
import { lineWriter } from '../../render/display.js';
import { contentLines } from '../../render/span-content.js';
import { printable } from '../../render/terminal.js';
import { drawTree } from '../../render/trace-tree.js';
import { type Ask, readTrace, type TraceRow } from '../../trace/read-trace.js';
import { NewestRunDocument } from '../generated/graphql.js';
import { type RemoteFlags, withRemoteOptions } from '../remote.js';

interface Flags extends RemoteFlags {
  full?: boolean;
  json?: boolean;
}

/** The fields that say something. An empty list is left out, except as a tool's arguments or result. */
function filledFields(fields: object): object | undefined {
  const isEmpty = (key: string, value: unknown) =>
    value == null || (Array.isArray(value) && value.length === 0 && key !== 'arguments' && key !== 'result');
  const entries = Object.entries(fields).filter(([key, value]) => !isEmpty(key, value));
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

function jsonLine(row: TraceRow): string {
  return printable(JSON.stringify(filledFields({ ...row, usage: filledFields(row.usage) })));
}

async function trace(runId: string | undefined, { url, token, full, json }: Flags): Promise<void> {
  const client = createClient({ url, token });
  const id = runId ?? (await client.query(NewestRunDocument)).runs.nodes[0]?.id;
  if (id === undefined) throw new Error('The server has no runs yet. Publish events with a "runId".');
  const { rows } = await readTrace(client.query as Ask, id, { full: Boolean(full || json) });
  if (rows.length === 0) throw new Error(`There is no run ${quote(id)}. "eventail runs" shows run ids.`);
  const write = lineWriter();
  for (const line of json ? rows.map(jsonLine) : drawTree(rows, { content: full ? contentLines : undefined }))
    await write(line);
}

export function traceCommand(): Command {
  return withRemoteOptions(new Command('trace'))
    .description("Draw a run's spans and delegates as a tree, with durations")
    .argument('[run]', "the run's id (default: the newest run that is no delegate)")
    .option('--full', 'add prompts, answers, arguments and results')
    .option('--json', 'write all that --full shows, as a line of JSON for each run and span')
    .action(trace);
}
