import { randomUUID } from 'node:crypto';
import { badInput, conflict, EventailError, quote } from '../core/errors.js';
import { compileFilter } from '../events/filter.js';
import type { Store } from '../store/store.js';
import { type Caller, idOf, recordWords, unknownRun } from './control-events.js';

/** Each message is an event that is kept as long as its run, and goes into a model's prompt. */
const TOKEN_MESSAGES_PER_RUN = 100;

export interface Steering {
  text: string;
  messageId?: string | null | undefined;
  by: Caller;
}

/** Sends a message to the agent of a running run. One whose `messageId` is stored already changes nothing. */
export async function steerRun(
  store: Store,
  runId: string,
  { text, messageId, by }: Steering,
): Promise<void> {
  const { model } = store;
  if (!text.trim()) throw badInput('"text" must not be blank.');
  const run = await store.run(model.control.state(runId));
  if (!run) throw unknownRun(runId);
  const key = messageId || randomUUID();
  const request = { type: 'steering_request', key, details: { message_id: key }, by } as const;
  if (await store.run(model.events.get(idOf(store, run, request)))) return;
  if (run.status !== 'RUNNING' || run.cancelRequested) {
    const state = run.status === 'RUNNING' ? 'is being stopped' : `is ${run.status}`;
    throw conflict(`The run ${quote(runId)} ${state}, so no agent would take the message.`);
  }
  const filter = compileFilter({ runId, types: [request.type] });
  const count = by.isScoped
    ? await store.run(model.events.count({ filter, order: 'RECEIVED', head: model.head }))
    : 0;
  if (count >= TOKEN_MESSAGES_PER_RUN) {
    const problem = `This run has been steered ${TOKEN_MESSAGES_PER_RUN} times, and takes no more from scoped tokens.`;
    throw new EventailError('LIMIT_EXCEEDED', problem);
  }
  if (!(await recordWords(store, run, request, { content: text })))
    throw new EventailError('FORBIDDEN', `A middleware of this server drops "${request.type}" events.`);
}
