import { Command, Option } from 'commander';
import { parseTime } from '../../core/time.js';
import { checkTimeZone } from '../../core/time-zone.js';
import { type EndpointFlags, withEndpoint, withEndpointOptions } from '../events-endpoint.js';
import { follow } from '../import/follow.js';
import { inputsOf } from '../import/inputs.js';
import { complain, ImportJob } from '../import/job.js';
import { onStopRequest } from '../stop-request.js';

/** How long a follower that is asked to stop may wait for its server. What it has not sent, it sends the next time. */
const STOP_MS = 3000;

interface Flags extends EndpointFlags {
  follow?: boolean;
  timeZone?: string;
  startedAt?: string;
  runId?: string;
  agentName?: string;
  threadId?: string;
}

/** The server may be in another zone, so this process's is sent by name. */
function ownTimeZone(): string {
  const { timeZone } = new Intl.DateTimeFormat().resolvedOptions();
  if (timeZone && timeZone !== 'Etc/Unknown') return timeZone;
  if (new Date().getTimezoneOffset() === 0) return 'UTC';
  throw new Error("This process's time zone has no IANA name. Give one with --time-zone.");
}

function stopSignal(): AbortSignal {
  const controller = new AbortController();
  onStopRequest(() => {
    controller.abort();
    setTimeout(() => process.exit(), STOP_MS).unref();
  });
  return controller.signal;
}

async function importPaths(paths: string[], flags: Flags): Promise<void> {
  const timeZone = checkTimeZone(flags.timeZone ?? ownTimeZone());
  const startedAt =
    flags.startedAt === undefined ? undefined : parseTime(flags.startedAt, timeZone, '--started-at');
  const options = { ...flags, timeZone, startedAt };
  // A reader of the counts that leaves, as `head` does, must not stop the import.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
  await withEndpoint(flags, async (endpoint) => {
    const inputs = inputsOf(paths, ({ message }) => complain(message));
    if (flags.follow) return follow(inputs, endpoint, options, stopSignal());
    for (const input of inputs) await new ImportJob(input, endpoint, options).run();
  });
}

export function importCommand(): Command {
  return withEndpointOptions(new Command('import'))
    .description("Store what files hold: events, traces, other tools' exports or coding agents' sessions")
    .argument('<paths...>', 'files and folders to read; "-" is standard input')
    .option('-f, --follow', 'go on importing what is added to them, from where the last --follow stopped')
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
