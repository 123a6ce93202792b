import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { createReadStream, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';
import { newStorePath } from '../harness/folder.mjs';
import { timed } from '../harness/measure.mjs';
import { profilerFlags, startEventail } from '../harness/processes.mjs';
import { CLI } from '../harness/released.mjs';
import { atMost, duration, heading, megabytes, reported, table, whole } from '../harness/report.mjs';
import { settings, size } from '../harness/settings.mjs';
import { graphql } from '../load/http.mjs';
import { OUTPUT_TOKENS, SessionWriter } from '../load/sessions.mjs';

/** Makes the importer say what it has used as it ends. */
const REPORT_USAGE =
  'data:text/javascript,process.on("exit",()=>console.log(JSON.stringify(process.resourceUsage())))';
/** The importer is ended if it needs a larger heap, however much it reads. */
const HEAP_MB = 192;

async function readAndParse(folder) {
  for (const name of readdirSync(folder, { recursive: true }).filter((each) => each.endsWith('.jsonl'))) {
    const lines = createInterface({ input: createReadStream(join(folder, name)) });
    for await (const line of lines) JSON.parse(line);
  }
}

async function importFolder(server, { folder, prompts, responses }) {
  const flags = [`--max-old-space-size=${HEAP_MB}`, '--import', REPORT_USAGE];
  if (settings.profile) flags.push(...profilerFlags('importer'));
  const command = [...flags, CLI, 'import', folder, '--url', `http://127.0.0.1:${server.port}`];
  const before = await server.call('cpuUsage');
  let output;
  const ms = await timed(async () => {
    output = (await promisify(execFile)(process.execPath, command)).stdout.split('\n');
  });
  const after = await server.call('cpuUsage');
  const { runStats } = await graphql(server, '{ runStats { succeeded usage { outputTokens } } }');
  assert.deepEqual(runStats, { succeeded: prompts, usage: { outputTokens: responses * OUTPUT_TOKENS } });
  const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(output[1]);
  return {
    ms,
    stored: Number(/(\d+) stored/.exec(output[0])[1]),
    cells: [
      duration(ms),
      duration((userCPUTime + systemCPUTime) / 1000),
      duration((after.user + after.system - before.user - before.system) / 1000),
      megabytes(maxRSS * 1024),
      megabytes(await server.call('rss')),
    ],
  };
}

export default async function sessions() {
  const writer = new SessionWriter(join(dirname(newStorePath()), 'projects'));
  writer.fill(Number(process.env.BENCH_SESSIONS_MB ?? size(1000, 20)) * 1e6);
  const parseMs = await timed(() => readAndParse(writer.folder));
  const server = await startEventail('sessions');
  const first = await importFolder(server, writer);
  const perPrompt = first.stored / writer.prompts;
  // Every tenth session grows by a prompt. All else is imported a second time.
  const grown = writer.sessions.filter((_, index) => index % 10 === 0);
  for (const session of grown) writer.grow(session, 1);
  const second = await importFolder(server, writer);
  assert.equal(second.stored, grown.length * perPrompt);
  heading(
    'Importing sessions',
    `${megabytes(writer.bytes)} of Claude Code's sessions in ${whole(writer.sessions.length)} files. ` +
      `Reading them and parsing their JSON takes ${duration(parseMs)}. The importer's heap is limited to ${HEAP_MB} MB.`,
  );
  table(
    [
      'import',
      'events stored',
      'time',
      'importer CPU',
      'server CPU',
      'importer, peak memory',
      'server, memory after',
      'against parsing',
    ],
    [
      ['the first', whole(first.stored), ...first.cells, ...atMost(first.ms / parseMs, 3)],
      ['again, after growth', whole(second.stored), ...second.cells, ...reported(second.ms / parseMs)],
    ],
  );
}
