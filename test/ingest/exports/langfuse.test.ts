import { expect, test } from 'vitest';
import { query } from '../../support/clients.js';
import { imported, langfuseTrace, RUN, TRACE } from './support.js';

const WHOLE = {
  ...RUN,
  cost: 0.5,
  labels: { user: 'ann', release: '1.2.0', environment: 'production', plan: 'pro' },
  scores: [{ name: 'helpful', value: 0.8, comment: 'Clear' }],
};

/** As the export to blob storage writes a record. */
function asRow(record) {
  const entries = Object.entries(record).map(([key, value]) => [
    key === 'model' ? 'provided_model_name' : key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`),
    /time/i.test(key)
      ? value.replace('T', ' ').replace('Z', '000')
      : /put$/.test(key)
        ? JSON.stringify(value)
        : value,
  ]);
  return Object.fromEntries(entries);
}

test('a trace from the API has its user, session, tags, cost and scores', async () => {
  const { url, runs, exported } = await imported(langfuseTrace());
  expect(runs).toMatchObject([WHOLE]);
  expect(exported[0].otherScores).toBe(1);
  expect(await query(url, '{ runs(filter: { text: "vip" }) { totalCount } }')).toEqual({
    runs: { totalCount: 1 },
  });
});

test('a download has JSON text, and the attributes that its spans came with', async () => {
  const trace = langfuseTrace();
  const observations = trace.observations.map((each) => ({
    ...each,
    input: JSON.stringify(each.input),
    output: JSON.stringify(each.output),
  }));
  const original = {
    attributes: { 'gen_ai.tool.name': 'lookup' },
    resourceAttributes: { 'service.name': 'shop' },
    scope: { name: 'kit' },
  };
  Object.assign(observations[1], { type: 'SPAN', name: 'step 2', metadata: JSON.stringify(original) });
  const twice = (value) => JSON.stringify(JSON.stringify(value));
  const download = {
    trace: { ...trace, input: twice(trace.input), output: twice(trace.output), metadata: '{"plan":"pro"}' },
    observations,
  };
  expect((await imported(download)).runs).toMatchObject([
    { ...WHOLE, labels: { ...WHOLE.labels, service: 'shop' } },
  ]);
});

test('the export to blob storage has a record for each observation and score, in any order', async () => {
  const { observations, scores, userId, sessionId, release, environment, input, output, metadata } =
    langfuseTrace();
  Object.assign(observations[2], { input, output, metadata });
  scores[0].value = '0.8';
  const rows = [
    ...scores,
    ...observations.map((each) => ({ ...each, userId, sessionId, release, environment })),
  ];
  expect((await imported(...rows.map(asRow))).runs).toMatchObject([WHOLE]);
});

test('a trace and its observations may lie in different files, with scores as columns', async () => {
  const { observations, scores: _, ...trace } = langfuseTrace();
  const { runs } = await imported({ data: observations, meta: { page: 1 } }, { ...trace, helpful: [0.8] });
  expect(runs).toMatchObject([
    { ...WHOLE, scores: [{ name: 'helpful', value: 0.8 }], spans: expect.arrayContaining(RUN.spans) },
  ]);
});

test('a trace of the older SDKs has ids of any form, several roots and calls without an end', async () => {
  const trace = langfuseTrace();
  const [call, tool] = trace.observations;
  const old = (each, more) => ({
    ...each,
    id: `my ${each.name}`,
    traceId: 'order-7',
    parentObservationId: null,
    ...more,
  });
  const usage = {
    usageDetails: {},
    costDetails: {},
    usage: { input: 100, output: 10, unit: 'TOKENS' },
    endTime: null,
  };
  const { runs } = await imported({
    ...trace,
    id: 'order-7',
    observations: [old(call, usage), old(tool)],
    scores: [],
  });
  expect(runs).toMatchObject([
    { ...RUN, durationMs: 3000, spans: ['OPERATION support', ...RUN.spans.slice(1)] },
  ]);
});

test('the newer store has dots in its metadata, and a span with no end that stands for the trace', async () => {
  const { observations, scores, input, output } = langfuseTrace();
  const [call, tool, root] = observations;
  const metadata = {
    plan: 'pro',
    'attributes.http.route': '/ask',
    'resourceAttributes.service.name': 'shop',
    'scope.name': 'kit',
  };
  const standIn = { ...root, id: `t-${TRACE}`, type: 'SPAN', endTime: null, input, metadata };
  const rows = [standIn, ...[call, tool].map((each) => ({ ...each, parentObservationId: standIn.id }))];
  const [downloaded] = (await imported({ observations: rows, scores })).runs;
  expect(downloaded).toMatchObject({
    title: input,
    answer: output,
    status: 'SUCCEEDED',
    durationMs: 3000,
    scores: WHOLE.scores,
    spans: ['OPERATION clerk', ...RUN.spans.slice(1)],
  });
  expect(downloaded.labels).toEqual({ plan: 'pro', service: 'shop' });
  expect((await imported(...rows.slice(0, 2))).runs).toMatchObject([
    { status: 'SUCCEEDED', durationMs: 2000 },
  ]);
});

test('a score may be a column of an observation, have a subject, or be a verdict; a list that is an input is none', async () => {
  const { observations, scores, ...trace } = langfuseTrace();
  const score = { timestamp: scores[0].timestamp, source: 'API' };
  const { runs, exported } = await imported(
    { ...trace, input: [1, 2] },
    { ...observations[0], fluent: [0.5], tone: ['warm'], toolCallNames: ['lookup'] },
    {
      ...score,
      id: '1',
      name: 'safe',
      dataType: 'BOOLEAN',
      value: true,
      subject: { kind: 'trace', id: TRACE },
    },
    {
      ...score,
      id: '2',
      name: 'right',
      dataType: 'CATEGORICAL',
      value: 'incorrect',
      subject: { kind: 'observation', id: 'b', traceId: TRACE },
    },
    {
      ...score,
      id: '3',
      name: 'long',
      dataType: 'NUMERIC',
      value: 1,
      subject: { kind: 'session', id: 'chat-1' },
    },
  );
  expect(Object.fromEntries(runs[0].scores.map(({ name, value }) => [name, value]))).toEqual({
    fluent: 0.5,
    safe: 1,
    right: 0,
  });
  expect(exported.map(({ otherScores = 0 }) => otherScores)).toEqual([0, 1, 0, 0, 1]);
});

test('every list in a wrapper is read, whatever its key', async () => {
  const { observations, scores, ...trace } = langfuseTrace();
  const { runs } = await imported({ exportedAt: 'today', result: { traces: [trace], observations, scores } });
  expect(runs).toMatchObject([{ ...WHOLE, spans: expect.arrayContaining(RUN.spans) }]);
});
