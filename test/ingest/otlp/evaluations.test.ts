import { expect, test } from 'vitest';
import { query } from '../../support/clients.js';
import { startServer } from '../../support/servers.js';
import { keyValues, postTraces, request, span, spanId, TRACE } from './support.js';

const EVALUATION = 'gen_ai.evaluation.result';
const result = (fields) =>
  keyValues(
    Object.fromEntries(Object.entries(fields).map(([key, value]) => [`gen_ai.evaluation.${key}`, value])),
  );
const SCORES =
  '{ runs { nodes { scores { name value comment } } } events(filter: { types: ["run_score"] }) { totalCount } }';

test('an evaluation in a log record is a score, before or after its span, and once however often it is sent', async () => {
  const { url } = await startServer();
  const record = (fields) => ({
    traceId: TRACE,
    spanId: spanId(1),
    eventName: EVALUATION,
    attributes: result(fields),
  });
  const logRecords = [
    record({ name: 'tone', 'score.value': -0.5, explanation: 'Curt' }),
    record({ name: 'safe', 'score.label': 'PASS' }),
    record({ name: 'on point', 'score.label': 'not_relevant' }),
    record({ name: 'topic', 'score.label': 'billing' }),
  ];
  const send = () => postTraces(url, { resourceLogs: [{ scopeLogs: [{ logRecords }] }] }, {}, '/v1/logs');
  expect(await send()).toEqual({ status: 200 });
  await postTraces(url, request([span(1)]));
  await send();
  const scores = [
    { name: 'on point', value: 0, comment: 'not_relevant' },
    { name: 'safe', value: 1, comment: 'PASS' },
    { name: 'tone', value: -0.5, comment: 'Curt' },
  ];
  expect(await query(url, SCORES)).toEqual({ runs: { nodes: [{ scores }] }, events: { totalCount: 3 } });
});

test("an evaluation among a span's events is a score", async () => {
  const { url } = await startServer();
  const events = [
    { name: 'note' },
    { name: EVALUATION, attributes: result({ name: 'right', 'score.value': 0 }) },
  ];
  await postTraces(url, request([span(1, {}, { events })]));
  expect((await query(url, SCORES)).runs.nodes).toEqual([
    { scores: [{ name: 'right', value: 0, comment: null }] },
  ]);
});
