// A stand-in for an agent that settles refunds. It grants every one.

import { randomUUID } from 'node:crypto';
import type { Eventail } from 'eventail';

export async function settleRefund(eventail: Eventail, user: string, orderId: string, reason: string) {
  // The label `user` is what puts this run into that customer's scope.
  const run = { runId: randomUUID(), agentName: 'refunds', metadata: { user } };
  const start = randomUUID();
  const step = { ...run, parentEventId: start };
  const results = await eventail.publish([
    { ...run, id: start, type: 'agent_start', details: { message: `Refund order ${orderId}` } },
    { ...step, type: 'refund_requested', details: { order_id: orderId, reason } },
    { ...step, type: 'refund_issued', details: { order_id: orderId, cents: 1250 } },
    { ...step, type: 'agent_complete' },
  ]);
  const rejected = results.find(({ status }) => status === 'REJECTED');
  if (rejected) throw new Error(`An event was rejected: ${JSON.stringify(rejected)}`);
}
