import { Command, InvalidArgumentError, Option } from 'commander';
import type { ServerOptions } from '../../server/options.js';
import { loadConfig } from '../config.js';
import { playDemo } from '../demo/play.js';
import { onStopRequest } from '../stop-request.js';

interface Flags extends Omit<ServerOptions, 'allowOrigins' | 'limits'> {
  allowOrigin?: string[];
  limit?: Record<string, number>;
  config?: string;
  demo?: boolean;
}

function wholeNumber(text: string): number {
  if (/^\d+$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It must be a whole number.');
}

function list(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(',').map((item) => item.trim())].filter(Boolean);
}

function limits(text: string, earlier: Record<string, number> = {}): Record<string, number> {
  const pairs = list(text).map((pair) => {
    const [, name, digits, unit = ''] = /^(\w+)=(\d+) ?([KMG]iB)?$/.exec(pair) ?? [];
    if (digits === undefined)
      throw new InvalidArgumentError('It must be NAME=NUMBER, such as eventBytes=16MiB.');
    return [name, Number(digits) * 1024 ** ['', 'KiB', 'MiB', 'GiB'].indexOf(unit)];
  });
  return { ...earlier, ...Object.fromEntries(pairs) };
}

/** Commander takes any value of a switch's variable, "false" too, as on. */
function switchFromEnv(name: string): boolean | undefined {
  const value = process.env[name]?.toLowerCase();
  if (!value) return undefined;
  if (['1', 'true', 'yes', 'on'].includes(value)) return true;
  if (['0', 'false', 'no', 'off'].includes(value)) return false;
  throw new Error(`${name} must be true or false.`);
}

async function serve({
  config,
  demo = switchFromEnv('EVENTAIL_DEMO'),
  allowOrigin,
  limit,
  redact,
  ...flags
}: Flags) {
  const fromFile = config ? await loadConfig(config) : {};
  const options: ServerOptions = {
    logLevel: 'info',
    ...fromFile,
    ...flags,
    limits: { ...fromFile.limits, ...limit },
  };
  if (allowOrigin) options.allowOrigins = allowOrigin;
  const redacts = redact ?? switchFromEnv('EVENTAIL_REDACT');
  // Turning it on keeps the file's own keys and patterns.
  if (redacts !== undefined) options.redact = redacts && (fromFile.redact || true);
  if (demo) {
    if ((options.store ?? 'memory') !== 'memory')
      throw new Error('--demo uses a memory store; leave out --store.');
    options.store = 'memory';
    options.retain ??= '1h';
  }
  const { createServer } = await import('../../server/server.js');
  const server = await createServer(options);
  const stopDemo = demo ? playDemo(server) : undefined;
  onStopRequest(async () => {
    stopDemo?.();
    await server.close();
    // A configuration's own timers or sockets must not keep a stopped server alive.
    process.exit();
  });
  console.log(`Eventail is ready at ${server.url}\nGraphiQL: ${server.url}/graphql`);
  const projects = Object.keys(options.projects ?? {});
  if (projects.length > 0) console.log(`Projects, each at ${server.url}/p/NAME: ${projects.join(', ')}`);
  if (demo) console.log('Demo: simulated agents are publishing into a memory store. Nothing is saved.');
}

function option(flags: string, description: string): Option {
  const created = new Option(flags, description);
  return created.env(`EVENTAIL_${created.name().toUpperCase().replaceAll('-', '_')}`);
}

export function serveCommand(): Command {
  return new Command('serve')
    .description('Run the server')
    .addOption(
      option('--host <address>', 'address to listen on; any but loopback needs a token (default: 127.0.0.1)'),
    )
    .addOption(option('--port <number>', 'port; 0 picks a free one (default: 4000)').argParser(wholeNumber))
    .addOption(
      option('--store <store>', 'a SQLite file, "memory" or a postgres:// URL (default: ./eventail.db)'),
    )
    .addOption(option('--token <token>', 'token that allows everything'))
    .addOption(option('--read-token <token>', 'token that allows only reading'))
    .addOption(option('--allow-origin <origins>', 'web origins that may call the server').argParser(list))
    .addOption(option('--time-zone <zone>', "zone of times that name none (default: this process's)"))
    .addOption(
      option('--only <types>', 'store only these types or globs, separated by commas').argParser(list),
    )
    .option('--redact', 'hide credentials before events are stored (env: EVENTAIL_REDACT)')
    .addOption(
      option('--retain <duration>', 'erase runs that have received nothing for this long, such as 30d'),
    )
    .addOption(option('--prices <file>', 'a JSON file of further prices, or "off" to estimate no costs'))
    .addOption(option('--limit <name=number>', 'change a limit; may be repeated').argParser(limits))
    .addOption(option('--log-level <level>', 'debug, info, warn, error or silent (default: info)'))
    .addOption(option('--config <file>', 'a module that exports options, such as projects and middleware'))
    .option('--demo', 'play simulated agents into a memory store (env: EVENTAIL_DEMO)')
    .action(serve);
}
