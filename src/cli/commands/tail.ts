import { Command, InvalidArgumentError, Option } from 'commander';
import { type ConnectionState, createClient } from '../../client/index.js';
import { isObject } from '../../core/json.js';
import { parseTime } from '../../core/time.js';
import type { AgentEvent } from '../../events/event.js';
import { writeEventRecord } from '../../ingest/jsonl/event-record.js';
import {
  type EventFilter,
  LastEventsDocument,
  NextEventsDocument,
  type TailEventFragment,
} from '../generated/graphql.js';
import { type RemoteFlags, withRemoteOptions } from '../remote.js';
import { type Colour, excerpt, lineWriter, paint } from '../render/display.js';
import { printable } from '../render/terminal.js';

interface Flags extends RemoteFlags, EventFilter {
  last: number;
  after?: string;
  all?: boolean;
  json?: boolean;
}

const DETAILS_LENGTH = 200;

function colourOf({ type, details }: AgentEvent): Colour {
  if (type.endsWith('error') || details.success === false) return 'red';
  if (type.startsWith('tool_')) return 'yellow';
  return /^(?:agent|run)_/.test(type) ? 'green' : 'cyan';
}

function textLine(event: AgentEvent): string {
  const time = new Date(Math.floor(event.timestamp / 1000));
  const clock = `${time.toTimeString().slice(0, 8)}.${String(time.getMilliseconds()).padStart(3, '0')}`;
  const details = Object.entries(event.details).map(([key, value]) => `${key}=${JSON.stringify(value)}`);
  return [
    paint('dim', clock),
    event.runId && paint('dim', printable(event.runId)),
    event.agentName && paint('magenta', printable(event.agentName)),
    paint(colourOf(event), printable(event.type)),
    excerpt(details.join(' '), DETAILS_LENGTH),
  ]
    .filter(Boolean)
    .join('  ');
}

function lineOf(received: TailEventFragment, json: boolean | undefined): string {
  const event = { ...received, timestamp: parseTime(received.timestamp) } as AgentEvent;
  // In JSON, the escapes that `printable` adds mean the characters themselves.
  return json ? printable(writeEventRecord(event)) : textLine(event);
}

async function tail({ url, token, last, after, all, json, ...filter }: Flags): Promise<void> {
  let previous: ConnectionState | undefined;
  const client = createClient({
    url,
    token,
    onStateChange(state, cause) {
      if (cause) console.error(`eventail: ${printable(cause.message)} Reconnecting.`);
      else if (state === 'connected' && previous === 'reconnecting') console.error('eventail: Reconnected.');
      previous = state;
    },
  });
  const write = lineWriter();
  let cursor = after;
  let interrupted = false;
  const interrupt = () => {
    interrupted = true;
    void client.close();
    // A reader that has stopped reading must not hold the command.
    setTimeout(() => process.exit(1), 1000).unref();
  };
  try {
    // Even with no history to show: at the start, a server that is not there is a mistake, not an outage.
    const { events } = await client.query(LastEventsDocument, { filter, last: all || after ? 0 : last });
    for (const event of events.nodes) await write(lineOf(event, json));
    if (!all) cursor ??= events.headCursor;
    process.once('SIGINT', interrupt).once('SIGTERM', interrupt);
    for await (const { events: event } of client.iterate(NextEventsDocument, { filter, after: cursor })) {
      if (interrupted) break;
      await write(lineOf(event, json));
      cursor = event.cursor;
    }
    if (cursor) console.error(`eventail: To continue from here, pass --after ${printable(cursor)}`);
  } finally {
    await client.close();
  }
}

function typeList(text: string, earlier: string[] = []): string[] {
  const types = text.split(',').map((type) => type.trim());
  if (types.includes('')) throw new InvalidArgumentError('It must be types or globs, such as tool_*,error.');
  return [...earlier, ...types];
}

function count(text: string): number {
  if (/^\d{1,9}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It must be a whole number.');
}

function jsonObject(text: string): unknown {
  try {
    const value = JSON.parse(text);
    if (isObject(value)) return value;
  } catch {}
  throw new InvalidArgumentError('It must be a JSON object, such as \'{"env":"prod"}\'.');
}

export function tailCommand(): Command {
  return withRemoteOptions(new Command('tail'))
    .description('Show the last events, then follow new ones through any outage')
    .option('--types <types>', 'only these types or globs, such as "tool_*,error"', typeList)
    .option('--exclude-types <types>', 'not these types or globs', typeList)
    .option('--agent-name <name>', "only this agent's events")
    .option('--run-id <id>', "only this run's events")
    .option('--thread-id <id>', "only this thread's events")
    .option('--tool-name <name>', "only this tool's events")
    .option('--text <text>', 'only events with this text in their details')
    .option('--metadata <json>', 'only events whose metadata has these keys and values', jsonObject)
    .option('-n, --last <count>', 'begin with this many earlier events', count, 10)
    .addOption(new Option('--all', 'begin with the oldest event').conflicts(['last', 'after']))
    .addOption(new Option('--after <cursor>', 'begin after this cursor').conflicts('last'))
    .option('--json', 'write whole events as JSON Lines that import reads back')
    .action(tail);
}
