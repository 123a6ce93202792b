import { expect, test } from 'vitest';
import { z } from 'zod';
import { query } from '../support/clients.js';
import { blocks } from '../support/docs.js';
import { startServer } from '../support/servers.js';

/** A server whose options are what one of the page's configuration modules exports. */
function serverOf(index) {
  const program = blocks('docs/own-types.md', 'js')[index].replace(/^import .*|^export /gm, '');
  const exports = 'return { extend, ...(typeof events === "object" && { events }) };';
  return startServer(new Function('z', `${program}\n${exports}`)(z));
}

test('the first configuration adds its type and its field', async () => {
  const server = await serverOf(0);
  await server.publish([
    { id: 'e', type: 'refund_issued', runId: 'r', details: { order_id: 'o', cents: 5 } },
  ]);
  const document = '{ event(id: "e") { run { ticketUrl } payload { ... on RefundIssuedEvent { cents } } } }';
  expect((await query(server.url, document)).event).toEqual({
    run: { ticketUrl: 'https://help.example.com/runs/r' },
    payload: { cents: 5 },
  });
});

test('the mutation escalates a run that exists', async () => {
  const server = await serverOf(1);
  await server.publish([{ type: 'run_start', runId: 'r' }]);
  const document = 'mutation { known: escalate(runId: "r") { type } unknown: escalate(runId: "x") { type } }';
  expect(await query(server.url, document)).toEqual({ known: { type: 'escalated' }, unknown: null });
});
