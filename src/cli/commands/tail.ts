import { Command, InvalidArgumentError, Option } from 'commander';
import { parseTime } from '../../core/time.js';
import type { AgentEvent } from '../../events/event.js';
import { writeEventRecord } from '../../ingest/jsonl/event-record.js';
import { type Colour, excerpt, lineWriter, paint } from '../../render/display.js';
import { printable } from '../../render/terminal.js';
import { count, jsonObject } from '../flag-values.js';
import { followingClient, untilInterrupted } from '../following.js';
import {
  type EventFilter,
  LastEventsDocument,
  NextEventsDocument,
  type TailEventFragment,
} from '../generated/graphql.js';
import { type RemoteFlags, withRemoteOptions } from '../remote.js';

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
  const client = followingClient({ url, token });
  const write = lineWriter();
  let cursor = after;
  try {
    // Even with no history to show: at the start, a server that is not there is a mistake, not an outage.
    const { events } = await client.query(LastEventsDocument, { filter, last: all || after ? 0 : last });
    for (const event of events.nodes) await write(lineOf(event, json));
    if (!all) cursor ??= events.headCursor;
    const next = client.iterate(NextEventsDocument, { filter, after: cursor });
    for await (const { events: event } of untilInterrupted(client, next)) {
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

export function tailCommand(): Command {
  return withRemoteOptions(new Command('tail'))
    .description('Show the last events, then follow new ones through any outage')
    .option('--types <types>', 'only these types or globs, such as "tool_*,error"', typeList)
    .option('--exclude-types <types>', 'not these types or globs', typeList)
    .option('--agent-name <name>', "only this agent's events")
    .option('--run-id <id>', "only this run's events")
    .option('--thread-id <id>', "only this thread's events")
    .option('--tool-name <name>', "only this tool's events")
    .option('--text <text>', 'only events with this text in their content')
    .option('--metadata <json>', 'only events whose metadata has these keys and values', jsonObject)
    .option('-n, --last <count>', 'begin with this many earlier events', count, 10)
    .addOption(new Option('--all', 'begin with the oldest event').conflicts(['last', 'after']))
    .addOption(new Option('--after <cursor>', 'begin after this cursor').conflicts('last'))
    .option('--json', 'write whole events as JSON Lines that import reads back')
    .action(tail);
}
