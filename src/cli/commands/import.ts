import { Command, Option } from 'commander';
import { parseTime } from '../../core/time.js';
import { checkTimeZone } from '../../core/time-zone.js';
import {
  type EndpointFlags,
  type EventsEndpoint,
  withEndpoint,
  withEndpointOptions,
} from '../events-endpoint.js';
import { importFile } from '../import/file.js';
import { type Input, inputsOf } from '../import/inputs.js';
import { type Counts, UploadError, Uploader } from '../import/uploader.js';
import { printable } from '../render/terminal.js';

interface Flags extends EndpointFlags {
  timeZone?: string;
  startedAt?: string;
  runId?: string;
  agentName?: string;
  threadId?: string;
}

/** Replaces the line of progress, which only a terminal gets. */
function showProgress(text: string): void {
  const { isTTY, columns } = process.stderr;
  if (isTTY) process.stderr.write(`\r\x1b[K${printable(text).slice(1 - (columns || 80))}`);
}

function complain(text: string): void {
  showProgress('');
  console.error(printable(text));
  process.exitCode = 1;
}

function summary({ stored, duplicates, dropped, rejected }: Counts): string {
  return `${stored} stored, ${duplicates} duplicates, ${dropped} dropped, ${rejected} rejected`;
}

async function importInput(input: Input, endpoint: EventsEndpoint, flags: Flags, startedAt?: number) {
  const { name } = input;
  const { runId, agentName, threadId, timeZone } = flags;
  const uploader = new Uploader(endpoint, { runId, agentName, threadId, timeZone }, ({ line, reason }) =>
    complain(`${input.locate(line)}: ${reason}`),
  );
  const { counts } = uploader;
  let whole = false;
  let notes: string[] = [];
  try {
    const source = await input.open();
    const onProgress = (bytes: number) => {
      const read = source.bytes
        ? `${Math.floor((bytes / source.bytes) * 100)}%`
        : `${(bytes / 1e6).toFixed(1)} MB`;
      showProgress(`${name}: ${read} read, ${counts.stored} stored`);
    };
    notes = await importFile(source, uploader, { runId, startedAt, onProgress });
    whole = true;
  } catch (error) {
    if (error instanceof UploadError) throw error;
    complain(`${name}: ${(error as Error).message}`);
  } finally {
    showProgress('');
    if (whole || Object.values(counts).some(Boolean)) {
      console.log(`${printable(name)}: ${summary(counts)}${whole ? '' : '; stopped before the end'}`);
    }
    for (const note of notes) console.error(printable(`${name}: ${note}`));
  }
}

/** The server may be in another zone, so this process's is sent by name. */
function ownTimeZone(): string {
  const { timeZone } = new Intl.DateTimeFormat().resolvedOptions();
  if (timeZone && timeZone !== 'Etc/Unknown') return timeZone;
  if (new Date().getTimezoneOffset() === 0) return 'UTC';
  throw new Error("This process's time zone has no IANA name. Give one with --time-zone.");
}

async function importPaths(paths: string[], flags: Flags): Promise<void> {
  const timeZone = checkTimeZone(flags.timeZone ?? ownTimeZone());
  const startedAt =
    flags.startedAt === undefined ? undefined : parseTime(flags.startedAt, timeZone, '--started-at');
  // A reader of the counts that leaves, as `head` does, must not stop the import.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
  await withEndpoint(flags, async (endpoint) => {
    for (const input of await inputsOf(paths))
      await importInput(input, endpoint, { ...flags, timeZone }, startedAt);
  });
}

export function importCommand(): Command {
  return withEndpointOptions(new Command('import'))
    .description("Store the events in files: JSON Lines, JSON, OTLP JSON, Jaeger's JSON or AG-UI streams")
    .argument('<files...>', 'files to read; "-" is standard input')
    .addOption(
      new Option('--time-zone <zone>', "zone of times that name none (default: this process's)").env(
        'EVENTAIL_TIME_ZONE',
      ),
    )
    .option(
      '--started-at <time>',
      "when a monotonic clock's first reading was taken (default: by the file's age)",
    )
    .option(
      '--run-id <id>',
      'run of events that name none (default: a new run at each parentless agent_start)',
    )
    .option('--agent-name <name>', 'agent of events that name none')
    .option('--thread-id <id>', 'thread of events that name none')
    .action(importPaths);
}
