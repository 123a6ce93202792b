import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { query } from '../../support/clients.js';
import { startServer } from '../../support/servers.js';
import { parseLines, postEvents, readFixture, stored } from '../support.js';
import { called, FINISH, post, runOf, START, said } from './support.js';

const CLIENT = readFixture('ag-ui/client.jsonl');
const WIRE = readFixture('ag-ui/wire.sse');
const PLAN = {
  title: 'Plan a day in Porto.',
  answer: 'It is 21 C. Serralves is very very good.',
  status: 'SUCCEEDED',
  threadId: 'trip',
  usage: { inputTokens: 3000, outputTokens: 300 },
  spans: [
    { depth: 0, kind: 'AGENT', status: 'SUCCEEDED' },
    { depth: 1, kind: 'OPERATION', name: 'research', status: 'SUCCEEDED' },
    { depth: 1, kind: 'STREAM', text: 'Let me check.', status: 'SUCCEEDED' },
    { depth: 1, kind: 'TOOL', name: 'get_weather', arguments: { city: 'Porto' }, result: { celsius: 21 } },
    { depth: 1, kind: 'TOOL', name: 'ask_guide', arguments: { topic: 'museums' }, result: 'Try Serralves.' },
    { depth: 2, kind: 'AGENT', name: 'guide', status: 'SUCCEEDED' },
    { depth: 3, kind: 'STREAM', text: 'Try Serralves.' },
    { depth: 1, kind: 'STREAM', text: 'It is 21 C. Serralves is very very good.' },
  ],
};

test.each([
  ["the real client's events", CLIENT],
  ['those as an array', JSON.stringify(parseLines(CLIENT), null, 2)],
  ['the saved stream that it read', WIRE],
  [
    'that in snake case',
    WIRE.replace(/"\w+":/g, (key) => key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)),
  ],
])('%s give the right runs, once', async (_, body) => {
  const { url } = await startServer();
  const first = await postEvents(url, body);
  expect(first).toMatchObject({ status: 200, duplicates: 0 });
  expect(await runOf(url, 'plan')).toMatchObject(PLAN);
  const train = { kind: 'TOOL', name: 'book_train', arguments: { to: 'Porto' } };
  expect(await runOf(url, 'book')).toMatchObject({
    title: 'Book me a train there.',
    status: 'PAUSED',
    spans: [{ status: 'PAUSED' }, { ...train, status: 'PAUSED' }],
  });
  expect(await runOf(url, 'resume')).toMatchObject({
    answer: 'Booked for 09:39.',
    status: 'SUCCEEDED',
    spans: [{}, { ...train, result: { departs: '09:39' } }, {}],
  });
  expect(await postEvents(url, body)).toMatchObject({ status: 200, stored: 0, duplicates: first.stored });
});

describe('a stream in several requests', () => {
  const planOf = (events) => events.slice(0, events.findIndex(({ type }) => type === 'RUN_FINISHED') + 1);
  const streams = [planOf(parseLines(CLIENT)), planOf(parseLines(WIRE.replaceAll('data: ', '')))];

  test('gives the same run wherever it is cut, and with indexes, whatever is sent again', async () => {
    const { url } = await startServer();
    const cuts = fc.array(fc.integer({ min: 1, max: 6 }), { minLength: 40, maxLength: 40 });
    await fc.assert(
      fc.asyncProperty(fc.constantFrom(...streams), cuts, fc.boolean(), async (stream, sizes, indexed) => {
        await query(url, 'mutation { deleteRun(id: "plan") }');
        const events = stream.map((event, eventIndex) => (indexed ? { ...event, eventIndex } : event));
        for (let at = 0, turn = 0; at < events.length; at += sizes[turn++]) {
          const piece = events.slice(indexed ? Math.max(0, at - 2) : at, at + sizes[turn]);
          expect(await post(url, piece, '?runId=plan')).toMatchObject({ status: 200 });
        }
        expect(await runOf(url, 'plan')).toMatchObject(PLAN);
        expect(await post(url, stream)).toMatchObject({ status: 200, stored: 0 });
      }),
      { seed: 13, numRuns: 12 },
    );
  });

  test('without indexes, knows a retry by what can occur only once, and keeps a repeated word', async () => {
    const { url } = await startServer();
    const [start, ha, , end] = said('m', ['ha', 'ha']);
    const call = called('c', 'add', ['[1', ']']);
    for (const piece of [
      [START],
      [start, ha],
      [start, ha],
      [ha],
      [ha],
      [ha, end],
      [ha, end, ...call],
      call,
    ]) {
      expect(await post(url, piece, '?runId=r')).toMatchObject({ status: 200 });
    }
    for (const _ of ['first', 'retry'])
      expect(await post(url, [{ type: 'STATE_DELTA', delta: [] }, FINISH])).toMatchObject({ status: 200 });
    expect(await runOf(url)).toMatchObject({ answer: 'hahahaha', spans: [{}, {}, { arguments: [1] }] });
    expect((await stored(url)).filter(({ type }) => type === 'state_delta')).toHaveLength(1);
  });

  test('shows the words and the tool while the run goes on', async () => {
    const { url } = await startServer();
    await post(url, [START, ...called('c', 'wait', ['{}']), ...said('m', ['So ', 'far']).slice(0, -1)]);
    expect(await runOf(url)).toMatchObject({
      status: 'RUNNING',
      answer: 'So far',
      spans: [{}, { name: 'wait', status: 'RUNNING' }, { text: 'So far' }],
    });
  });

  test('must name its run, and may not take the id of another', async () => {
    const { url } = await startServer();
    await post(url, [START, ...said('m', ['Yes'])]);
    const reasons = async (events) => (await post(url, events)).errors.map(({ reason }) => reason);
    expect(await reasons(said('n', []))).toEqual(Array(2).fill(expect.stringContaining('?runId=')));
    expect(await reasons([START, ...said('m', ['No']), FINISH])).toEqual(
      Array(3).fill(expect.stringContaining('other events')),
    );
    expect(await runOf(url)).toMatchObject({ status: 'RUNNING', answer: 'Yes' });
  });

  test.each([1, 2, 3, 20])('hides a key that is split over fragments, %i events a request', async (size) => {
    const { url } = await startServer({ redact: true });
    const key = ['sk-aaaaaaaaaaaaaaaaaaaa', 'SECRET1', 'SECRET2'];
    const events = [
      START,
      ...called('c', 'log_in', ['{"note":"', ...key, '"}']),
      ...said('m', ['Use ', ...key, ' now']),
      FINISH,
    ];
    for (let at = 0; at < events.length; at += size) await post(url, events.slice(at, at + size), '?runId=r');
    expect(JSON.stringify(await stored(url))).not.toContain('SECRET');
    expect(await runOf(url)).toMatchObject({
      answer: 'Use [REDACTED] now',
      spans: [{}, { arguments: { note: '[REDACTED]' } }, {}],
    });
  });
});

test('middleware that drops the deltas does not upset a retry', async () => {
  const { url } = await startServer({ only: ['agent_*', 'stream_*'] });
  const events = [START, ...said('m', ['a', 'b']), FINISH];
  await post(url, events);
  expect(await post(url, events)).toMatchObject({ status: 200, stored: 0, duplicates: 4, dropped: 2 });
});
