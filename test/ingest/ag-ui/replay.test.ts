import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { digestOf } from '../../../src/ingest/ag-ui/source-event.js';
import { startServer, tempDir } from '../../support/servers.js';
import { stored } from '../support.js';
import { called, FINISH, post, runOf, START, said } from './support.js';

const deltas = (...pieces) => said('m', pieces).slice(1, -1);
const thought = (pieces) => [
  { type: 'REASONING_MESSAGE_START', messageId: 'x' },
  ...pieces.map((delta) => ({ type: 'REASONING_MESSAGE_CONTENT', messageId: 'x', delta })),
  { type: 'REASONING_MESSAGE_END', messageId: 'x' },
];
const numbered = (events) => events.map((event, eventIndex) => ({ ...event, eventIndex }));

async function reasoningOf(url) {
  const events = (await stored(url)).filter(({ type }) => type === 'reasoning_delta');
  return events.map(({ details }) => details.content).join('');
}

describe('requests of nothing but deltas', () => {
  async function answerAfter(...requests) {
    const { url } = await startServer();
    const [start, end] = said('m', []);
    for (const events of [[START, start], ...requests, [end, FINISH]])
      expect(await post(url, events, '?runId=r')).toMatchObject({ status: 200 });
    return (await runOf(url)).answer;
  }

  test.each([[['Pay ', '100 ', 'EUR.']], [['Pay 100 ', 'EUR.']], [['今日', 'は', '晴れ']]])(
    '%j, sent three times, counts once',
    async (pieces) => {
      const request = deltas(...pieces);
      expect(await answerAfter(request, request, request)).toBe(pieces.join(''));
    },
  );

  test.each([
    ['a word', ['very '], ['very ']],
    ['a sentence in one delta', ['I said no. '], ['I said no. ']],
    ['two words', ['bye', ' now '], ['bye', ' now ']],
    ['a laugh', ['ha', 'ha', 'ha'], ['ha', 'ha', 'ha']],
    ['a loop', ['a ', 'b ', 'c ', 'a ', 'b ', 'c '], ['a ', 'b ', 'c ', 'a ', 'b ', 'c ']],
    ['a phrase that was not a request of its own', ['So: ', 'a ', 'b ', 'c '], ['a ', 'b ', 'c ']],
    ['a phrase after something else', ['a ', 'b ', 'c '], ['and '], ['a ', 'b ', 'c ']],
  ])('%s that is really repeated is kept', async (_, ...requests) => {
    const answer = await answerAfter(...requests.map((pieces) => deltas(...pieces)));
    expect(answer).toBe(requests.flat().join(''));
  });

  test('requests that differ in one delta are kept, though their digests are equal', async () => {
    const line = (number) => ['Item ', `${number}`, ' done. '];
    const digest = (number) => digestOf(deltas(`${number}`)[0]);
    const twin = Array.from({ length: 9000 }, (_, at) => 1001 + at).find(
      (each) => digest(each) === digest(1000),
    );
    expect(await answerAfter(deltas(...line(1000)), deltas(...line(twin)))).toBe(
      `Item 1000 done. Item ${twin} done. `,
    );
  });

  test('a retry of arguments or reasoning counts once, also after a restart', async () => {
    const store = join(tempDir(), 'events.db');
    const call = called('c', 'pay', ['{"euros"', ':', '100}']);
    const thinking = thought(['It ', 'is ', 'due.']).slice(1, -1);
    for (const requests of [
      [[START, call[0]], call.slice(1, -1)],
      [call.slice(1, -1), call.slice(-1), thinking, thinking],
    ]) {
      const server = await startServer({ store });
      for (const events of requests) await post(server.url, events, '?runId=r');
      await server.close();
    }
    const { url } = await startServer({ store });
    expect((await runOf(url)).spans[1].arguments).toEqual({ euros: 100 });
    expect(await reasoningOf(url)).toBe('It is due.');
  });
});

describe('a replay with its deltas joined', () => {
  const streamOf = (cut, state) => [
    START,
    ...thought(cut('Look it up.')),
    ...called('c', 'hours', cut('{"day": "all"}')),
    { type: 'TOOL_CALL_RESULT', toolCallId: 'c', content: '9' },
    ...said('m', cut('At nine, at nine, daily.')),
    ...state,
    FINISH,
  ];
  const change = { type: 'STATE_DELTA', delta: [] };
  const FINE = streamOf((text) => text.split(/(?<= )/), [change, change]);
  const JOINED = streamOf((text) => [text], [{ type: 'STATE_SNAPSHOT', snapshot: {} }]);

  async function expectWhole(url) {
    expect(await runOf(url)).toMatchObject({
      status: 'SUCCEEDED',
      answer: 'At nine, at nine, daily.',
      spans: [{}, { arguments: { day: 'all' }, result: '9' }, { text: 'At nine, at nine, daily.' }],
    });
    expect(await reasoningOf(url)).toBe('Look it up.');
  }

  test.each([
    ['joined after fine', FINE, JOINED],
    ['fine after joined', JOINED, FINE],
  ])('gives each text once, wherever the first was cut: %s', async (_, first, second) => {
    for (let cut = 1; cut <= first.length; cut++) {
      const server = await startServer();
      await post(server.url, first.slice(0, cut));
      expect(await post(server.url, second)).toMatchObject({ status: 200 });
      for (const again of [second, first.slice(0, cut)])
        expect(await post(server.url, again)).toMatchObject({ status: 200, stored: 0 });
      await expectWhole(server.url);
      await server.close();
    }
  });

  test('may follow the cut stream in one file', async () => {
    const { url } = await startServer();
    expect(await post(url, [...FINE.slice(0, 14), ...JOINED])).toMatchObject({ status: 200 });
    await expectWhole(url);
  });

  test.each([
    ['adds to it', 13],
    ['adds nothing', 17],
  ])('that %s may go on live with its own indexes, across restarts', async (_, cut) => {
    const store = join(tempDir(), 'events.db');
    const replay = numbered(JOINED);
    for (const events of [
      numbered(FINE).slice(0, cut),
      replay.slice(0, 10),
      replay.slice(0, 10),
      replay.slice(10),
    ]) {
      const server = await startServer({ store });
      expect(await post(server.url, events, '?runId=r')).toMatchObject({ status: 200 });
      await server.close();
    }
    const { url } = await startServer({ store });
    await expectWhole(url);
    expect((await stored(url)).filter(({ type }) => type === 'replayed')).toHaveLength(1);
  });

  test.each([
    ['another text', said('m', ['At ten, daily.'])],
    ['a shorter text', said('m', ['At'])],
    ['another message', said('n', ['At nine, daily.'])],
  ])('is refused if it has %s', async (_, message) => {
    const { url } = await startServer();
    await post(url, [START, ...said('m', ['At ', 'nine']).slice(0, -1)]);
    const { errors } = await post(url, [START, ...message, FINISH]);
    expect(errors[0].reason).toContain('other events');
    expect(await runOf(url)).toMatchObject({ status: 'RUNNING', answer: 'At nine' });
  });

  test('does not show the rest of a key that was cut in two', async () => {
    const { url } = await startServer({ redact: true });
    const key = 'sk-aaaaaaaaaaaaaaaaaaaa';
    const opened = (events) => events.slice(0, -1);
    await post(url, [
      START,
      ...opened(called('c', 'use', ['{"k":"', key])),
      ...opened(said('m', ['Use ', key])),
    ]);
    const call = called('c', 'use', [`{"k":"${key}SECRET"}`]);
    await post(url, [START, ...call, ...said('m', [`Use ${key}SECRET now`]), FINISH]);
    expect(JSON.stringify(await stored(url))).not.toContain('SECRET');
    expect((await runOf(url)).answer).toBe('Use [REDACTED] now');
  });
});
