import { INTERNAL, TRACED } from '../../../conventions/index.js';
import { CHAT_TYPES } from '../../../events/chat.js';
import { spanRole } from '../../../events/roles.js';
import type { EventRecord } from '../../header.js';
import type { Run } from '../run.js';
import type { Tables } from '../tables.js';

const FEW_LEVELS = 8;

/**
 * Judges the commonest events, streamed text and tool calls, by a few links and without the run's spans. They are
 * due at their own positions. Undefined where that is not enough, and `VisibleText` must decide.
 *
 * @param toolData Whether the reader sees the data of tools.
 */
export function judgePlainly(
  tables: Tables,
  event: EventRecord,
  toolData: boolean,
): 'shown' | 'hidden' | undefined {
  // The app chose to send these to its user, wherever in the run it did so.
  if (CHAT_TYPES.includes(event.type)) return 'shown';
  const run = tables.runs.get(event.runId);
  if (!run || run.flags & TRACED || run.delegators?.length) return undefined;
  const role = spanRole(event.type);
  if (!role) return isSaidToUser(tables, run, event) ? 'shown' : undefined;
  if (role.family !== 'TOOL') return undefined;
  if (!toolData) return 'hidden';
  return run.flags & INTERNAL ? undefined : 'shown';
}

function isSaidToUser(tables: Tables, run: Run, event: EventRecord): boolean {
  const { events } = tables;
  if (run.hasOnlyAgents && !(run.flags & INTERNAL)) return event.type !== 'step';

  let row = event.type === 'text_delta' ? tables.rowOf(event) : 0;
  let lacksAgent = false;
  for (let level = 0; row !== 0 && level < FEW_LEVELS; level++, row = events.parent.get(row)) {
    const role = spanRole(events.typeOf(row));
    if (events.run.get(row) !== run.root || events.is(row, INTERNAL)) return false;
    if (level > 0 && (!role?.starts || role.family === 'TOOL')) return false;
    if (role?.family === 'MODEL' || role?.family === 'AGENT') lacksAgent = role.family === 'MODEL';
    if (row === run.first) return level > 0 && !lacksAgent && events.parent.get(row) === 0;
  }
  return false;
}
