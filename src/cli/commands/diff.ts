import { Command } from 'commander';
import { createClient } from '../../client/index.js';
import { quote } from '../../core/errors.js';
import { lineWriter } from '../../render/display.js';
import { printable } from '../../render/terminal.js';
import type { StepDiff } from '../../trace/diff.js';
import { type Ask, readTrace } from '../../trace/read-trace.js';
import { type RemoteFlags, withRemoteOptions } from '../remote.js';

interface Flags extends RemoteFlags {
  full?: boolean;
  exact?: boolean;
  json?: boolean;
}

function jsonLine({ number, step, a, b, changes }: StepDiff, isParting: boolean): string {
  const side = (each: StepDiff['a']) => {
    if (!each) return null;
    const { id, name, status, durationMs, usage } = each.row;
    return { id, name, status, durationMs, usage };
  };
  const texts = changes.map((change) => ({ field: change.field, a: change.a ?? null, b: change.b ?? null }));
  const line = { step: number, kind: step.row.kind, isParting, a: side(a), b: side(b), changes: texts };
  return printable(JSON.stringify(line));
}

async function diff(idA: string, idB: string, { url, token, full, exact, json }: Flags): Promise<void> {
  const client = createClient({ url, token });
  const read = async (id: string) => {
    const { rows } = await readTrace(client.query as Ask, id, { full: true });
    if (rows.length === 0) throw new Error(`There is no run ${quote(id)}. "eventail runs" shows run ids.`);
    return rows;
  };
  const [a, b, { diffRuns }, { drawDiff }] = await Promise.all([
    read(idA),
    read(idB),
    import('../../trace/diff.js'),
    import('../../render/run-diff.js'),
  ]);
  const result = await diffRuns(a, b, { exact });
  const lines = json
    ? result.steps.map((each) => jsonLine(each, each === result.parting))
    : drawDiff(result, { full });
  const write = lineWriter();
  for (const line of lines) await write(line);
}

export function diffCommand(): Command {
  return withRemoteOptions(new Command('diff'))
    .description('Align two runs by their steps, and show where they part and what differs')
    .argument('<a>', "one run's id")
    .argument('<b>', "the other's")
    .option('--full', 'cut no long change')
    .option('--exact', 'count ids and readings of the clock as differences too')
    .option('--json', 'write a line of JSON for each step')
    .action(diff);
}
