import { badInput } from '../core/errors.js';
import type { EventRecord } from '../event-system/index.js';
import { CHAT_TYPES, type ChatEvent } from '../events/chat.js';
import { Erased } from './body-loader.js';
import type { Builder } from './builder.js';
import type { Context } from './context.js';
import { eventPage } from './event-connection.js';

/** The chat's own events, and those that say how its turns stand. The client's subscription lists the same. */
const TYPES = [
  ...CHAT_TYPES,
  'run_start',
  'run_complete',
  'run_abandoned',
  'run_recovered',
  'run_cancelled',
  'run_score',
  'cancel_request',
  'approval_request',
  'approval_response',
  'steering_request',
  'steering',
];

const PAGE_BYTES = 4 * 1024 * 1024;
const PAGE_EVENTS = 100_000;
/** About what an event takes in an answer beside its body. */
const ENVELOPE_BYTES = 250;

interface ChatPage {
  events: ChatEvent[];
  cursor: string | Promise<string>;
  hasMore: boolean;
}

/** Where a page ends must not tell the size of what is hidden, so only the chat's own bodies count. */
function bytesOf({ type, bodyBytes }: EventRecord): number {
  if (type === 'ui_text') return bodyBytes;
  return ENVELOPE_BYTES + (CHAT_TYPES.includes(type) ? bodyBytes : 0);
}

async function read(record: EventRecord, context: Context): Promise<ChatEvent | null> {
  const { id, type, runId, parentEventId } = record;
  try {
    const { details, metadata } = await context.body(record);
    return { id, type, runId, parentEventId, details, metadata };
  } catch (error) {
    if (error instanceof Erased) return null;
    throw error;
  }
}

const isPlainText = ({ type, details }: ChatEvent) =>
  type === 'ui_text' && typeof details.content === 'string' && !details.chunk;

function append(events: ChatEvent[], event: ChatEvent): void {
  const last = events.at(-1);
  if (last?.parentEventId === event.parentEventId && isPlainText(last) && isPlainText(event))
    last.details = { content: `${last.details.content}${event.details.content}` };
  else events.push(event);
}

async function readPage(context: Context, threadId: string, start?: string | null): Promise<ChatPage> {
  const { pageSize, responseBytes } = context.rights.limits;
  const filter = { threadId, types: TYPES };
  const events: ChatEvent[] = [];
  let room = Math.min(PAGE_BYTES, responseBytes / 4);
  for (let after = start, count = 0; ; ) {
    const slice = await eventPage(context, { filter, first: pageSize, after }, { order: 'RECEIVED' });
    const taken: EventRecord[] = [];
    for (const record of slice.nodes) {
      if (room <= 0) break;
      room -= bytesOf(record);
      taken.push(record);
    }
    for (const event of await Promise.all(taken.map((record) => read(record, context))))
      if (event) append(events, event);
    count += taken.length;
    if (taken.length === slice.nodes.length && !(await slice.hasNext()))
      return { events, cursor: context.headCursor(slice.head), hasMore: false };
    after = slice.cursorAt(taken.length - 1);
    if (room <= 0 || count >= PAGE_EVENTS) return { events, cursor: after, hasMore: true };
  }
}

/** Adds the query that reads a chat. */
export function addChat(builder: Builder): void {
  const Event = builder.objectRef<ChatEvent>('ChatEvent').implement({
    description: 'An event of a chat. A `ui_text` stands for all that follow it in the same stream.',
    fields: (t) => ({
      id: t.exposeID('id', { description: 'Its id.' }),
      type: t.exposeString('type', { description: 'Its type.' }),
      runId: t.exposeID('runId', { nullable: true, description: 'The run of its turn.' }),
      parentEventId: t.exposeID('parentEventId', {
        nullable: true,
        description: 'The event that led to it.',
      }),
      details: t.expose('details', { type: 'JSON', description: 'Its details.' }),
      metadata: t.expose('metadata', { type: 'JSON', description: 'Its metadata.' }),
    }),
  });

  const Page = builder.objectRef<ChatPage>('ChatPage').implement({
    description: 'About 4 MiB of a chat.',
    fields: (t) => ({
      events: t.field({ type: [Event], description: 'In log order.', resolve: ({ events }) => events }),
      cursor: t.field({
        type: 'Cursor',
        description: 'Where the next page begins. After the last page, subscribe to `events` from here.',
        resolve: ({ cursor }) => cursor,
      }),
      hasMore: t.exposeBoolean('hasMore', { description: 'Whether another page follows.' }),
    }),
  });

  builder.queryField('chat', (t) =>
    t.field({
      type: Page,
      description:
        "What a thread's user was sent, and the events that say how each turn stands. Streamed text is joined, so a long conversation takes few pages.",
      extensions: { scans: true },
      args: {
        threadId: t.arg.id({ required: true, description: "The thread's id." }),
        after: t.arg({ type: 'Cursor', description: 'The `cursor` of the page before.' }),
      },
      resolve(_, { threadId, after }, context) {
        if (!threadId) throw badInput('"threadId" must not be empty.');
        return readPage(context, threadId, after);
      },
    }),
  );
}
