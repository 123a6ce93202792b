import type { ServerResponse } from 'node:http';
import { REQUEST_WEIGHT } from '../../core/budget.js';
import { badInput, quote } from '../../core/errors.js';
import { paced } from '../../core/pacer.js';
import { pause } from '../../core/scheduler.js';
import { bodyBatches, type EventRecord } from '../../event-system/index.js';
import { compileFilter } from '../../events/filter.js';
import { writeEventRecord, writeLargeEventRecord } from '../../ingest/jsonl/event-record.js';
import type { Store } from '../../store/store.js';
import { sendError } from '../http.js';
import { reservationOf, writeAtPace } from '../request-budget.js';
import { readParameters } from './parameters.js';
import type { Exchange } from './route.js';

const PAGE = 500;
const LARGE_BODY_BYTES = 256 * 1024;

async function linesOf(store: Store, batch: EventRecord[]): Promise<Buffer> {
  const bodies = await store.bodies.read(batch);
  await pause();
  const lines: string[] = [];
  for (const [index, record] of batch.entries()) {
    const body = bodies[index];
    if (!body) continue;
    const event = { ...record, ...body };
    const isLarge = record.bodyBytes > LARGE_BODY_BYTES;
    lines.push(isLarge ? await paced(writeLargeEventRecord(event)) : writeEventRecord(event), '\n');
  }
  return Buffer.from(lines.join(''));
}

/**
 * Sends the events up to a position, in log order. It keeps its place by position, as erasing may go on meanwhile.
 * It throws if retention overtakes it, since an export that ends well must be whole.
 */
async function sendLines(
  response: ServerResponse,
  store: Store,
  runId: string | undefined,
  head: number,
): Promise<void> {
  const reservation = reservationOf(response.req);
  const selection = { filter: compileFilter({ runId }), order: 'RECEIVED', head } as const;
  const checked = store.follower.expiry.latest;
  const checkAfter = (position: number) => store.checkExpiry(selection.filter, { position, checked });
  for (let position = 0; position < head; await pause()) {
    const records = await store.run(
      store.model.events.find(selection, { from: { time: 0, position } }, PAGE),
    );
    await checkAfter(position);
    position = records.at(-1)?.position ?? head;
    for (const batch of bodyBatches(records)) {
      await pause();
      await reservation.reserve(batch.reduce((sum, { bodyBytes }) => sum + bodyBytes, 0) * REQUEST_WEIGHT);
      const text = await linesOf(store, batch);
      await checkAfter((batch[0] as EventRecord).position - 1);
      reservation.resize(text.length);
      await writeAtPace(response, text);
      reservation.resize(0);
    }
  }
}

/** `GET /events`: all that is stored when the request arrives, as JSON Lines, at the reader's pace. */
export async function getEvents({ request, response, url, store, authorize }: Exchange): Promise<void> {
  await authorize('READ');
  const { runId } = readParameters(url, ['runId']);
  // Another server on this log may have acknowledged events that this one has yet to hear of.
  await store.follower.catchUp();
  if (runId !== undefined && !(await store.run(store.model.runs.get(runId))))
    return sendError(response, badInput(`There is no run ${quote(runId)}.`), 404);
  response.writeHead(200, {
    'content-type': 'application/x-ndjson; charset=utf-8',
    'cache-control': 'no-store',
  });
  if (request.method === 'HEAD') return void response.end();
  // An answer that has begun cannot be refused any more.
  reservationOf(request).waitWithoutEnd();
  await sendLines(response, store, runId, store.model.head);
  response.end();
}
