import { readField } from '../../../events/fields.js';
import type { Status } from '../../part/status.js';
import type { Task } from '../../task.js';
import type { Run } from '../run.js';
import { decidesAlone, decidingSpan } from '../runs/run-status.js';
import { FAILED, LAST_FATAL } from '../spans/span-table.js';
import type { Tables } from '../tables.js';
import { errorEvents, firstFailure, readEvents } from './span-content.js';

/** Why a run did not succeed, from its events' bodies. The run must be up to date. */
export function* runError(tables: Tables, run: Run, status: Status): Task<string | null> {
  const { events, spans } = tables;
  const suspects = [
    decidingSpan(tables, run),
    ...(decidesAlone(tables, run) ? [] : spans.childrenOf(run.root)),
  ];
  const failed = (status === 'FAILED' && suspects.findLast((span) => spans.status.get(span) === FAILED)) || 0;
  const fatal = status === 'FAILED' ? spans.total(run.root, LAST_FATAL) : 0;
  const loop = !fatal && events.typeOf(run.last) === 'loop_detected' ? [tables.record(run.last)] : [];
  const error = yield* firstFailure([
    ...errorEvents(tables, failed),
    ...(fatal ? [tables.record(fatal)] : []),
  ]);
  return error ?? (yield* readEvents(loop)).map(({ details }) => readField(details, 'pattern'))[0] ?? null;
}
