import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { query } from '../support/clients.js';
import { startServer } from '../support/servers.js';
import { micros, parseLines, postEvents, readFixture, stored, toLines } from './support.js';

const rekey = (change) => (records) =>
  toLines(records.map((each) => Object.fromEntries(Object.entries(each).map(([k, v]) => [change(k), v]))));
const camel = (key) => key.replace(/_(.)/g, (_, letter) => letter.toUpperCase());

const VARIANTS = {
  'a byte order mark': (records) => `\uFEFF${toLines(records)}`,
  CRLF: (records) => toLines(records).replaceAll('\n', '\r\n'),
  'blank lines': (records) => `\n${toLines(records).replaceAll('\n', '\n  \n')}`,
  'no final newline': (records) => toLines(records).trim(),
  'an array': (records) => JSON.stringify(records),
  'a pretty array': (records) => JSON.stringify(records, null, 4),
  'pretty objects': (records) => records.map((each) => JSON.stringify(each, null, 2)).join('\n'),
  'camel-case keys': rekey(camel),
  'Pascal-case keys': rekey((key) => camel(`_${key}`)),
  'upper-case keys': rekey((key) => key.toUpperCase()),
  'times as text in another spelling': (records) =>
    toLines(
      records.map((each) => ({
        ...each,
        timestamp: String(each.timestamp).replace('2026-12-31T', '31 Dec 2026 '),
      })),
    ),
};

describe.each(['bedrock/events.jsonl', 'chimera/tool_success.jsonl'])('%s reads the same', (name) => {
  const records = parseLines(readFixture(name));
  const read = async (body) => {
    const { url } = await startServer();
    const answer = await postEvents(url, body, '?clockZero=1700000000000000');
    expect(answer).toMatchObject({ status: 200, stored: records.length });
    return query(
      url,
      `{ events { nodes { type timestamp agentName runId threadId parentEventId metadata payload {
        ... on ToolCallEvent { toolName callId arguments }
        ... on ToolStartEvent { toolName arguments }
        ... on ModelResponseEvent { model inputTokens }
      } } } }`,
    );
  };

  test.each(Object.keys(VARIANTS))('with %s', async (variant) => {
    expect(await read(VARIANTS[variant](records))).toEqual(await read(toLines(records)));
  });
});

describe('POST /events', () => {
  test('stores the good lines and names the bad', async () => {
    const { url } = await startServer({ only: ['step', 'model_*'] });
    const lines = [
      '{"id":"a","type":"step"}',
      '',
      '{"type":"model_response","input_tokens":"lots"}',
      '{"id":"a","type":"step"}',
      '{"id":"a","type":"step","content":"other"}',
      '{"type":"unwanted"}',
      '42',
      '{"type":"step","run_id":"x","runId":"y"}',
      '{"type":"step","content":"x","details":{"content":"y"}}',
      '{"resourceSpans":[]}',
      '{"type":"step","content":"cut in the middle of é',
    ];
    const reason = (line, text) => ({ line, reason: expect.stringContaining(text) });
    expect(await postEvents(url, Buffer.from(lines.join('\n')).subarray(0, -1))).toEqual({
      status: 422,
      stored: 1,
      duplicates: 1,
      dropped: 1,
      rejected: 7,
      errors: [
        reason(3, 'details.input_tokens'),
        reason(5, 'stored already'),
        reason(7, 'must be an object'),
        reason(8, 'given twice'),
        reason(9, 'given twice'),
        reason(10, '/v1/traces'),
        reason(11, 'not valid JSON'),
      ],
    });
  });

  test('names an item of an array by its line and number', async () => {
    const { url } = await startServer();
    const { errors } = await postEvents(url, JSON.stringify([{ type: 'a' }, { id: 'b' }], null, 2));
    expect(errors).toEqual([{ line: 5, reason: expect.stringMatching(/^Item 2 of the array: .*"type"/) }]);
  });

  test('puts the keys of the flat form where they belong, and fills what events lack', async () => {
    const { url } = await startServer();
    const body = `{"type":"external_agent_start","agent_name":"helper","__proto__":1,"ID":7,"id":"a","parent_id":"p"}
      {"type":"external_agent_start","agent_name":"own","run_id":"r2","details":{"agent_name":"helper"},"note":NaN}
      {"type":"step","timestamp":"2026-07-01 12:00:00","big":107505301260286111}`;
    await postEvents(url, gzipSync(body), '?runId=r&agentName=main&threadId=t&timeZone=Asia/Tokyo', {
      'content-encoding': 'gzip',
    });
    const events = await stored(url);
    expect(JSON.stringify(events[0].details)).toBe('{"agent_name":"helper","__proto__":1,"ID":7}');
    expect(events).toMatchObject([
      { id: 'a', agent_name: 'main', run_id: 'r', thread_id: 't', parent_event_id: 'p' },
      { agent_name: 'own', run_id: 'r2', details: { agent_name: 'helper', note: 'NaN' } },
      { timestamp: '2026-07-01T03:00:00.000000Z', details: { big: '107505301260286111' } },
    ]);
  });

  test("keeps a run's clock across requests", async () => {
    const { url } = await startServer();
    for (const timestamp of [5.000001, 7.5]) {
      await postEvents(url, JSON.stringify({ type: 'step', timestamp }), '?runId=r');
    }
    const [first, second] = (await stored(url)).map(({ timestamp }) => micros(timestamp));
    expect(second - first).toBe(2_499_999);
  });

  test.each([
    ['UTF-16', Buffer.from('\uFEFF{"type":"a"}', 'utf16le'), '', 400, 'not UTF-8'],
    ['Latin-1', Buffer.from('{"type":"a"}\n{"type":"é"}', 'latin1'), '', 400, 'not UTF-8'],
    ['too many events', '{"type":"a"}\n'.repeat(4), '', 413, '"batchEvents" is 3'],
    ['too many containers', '{"type":"a","b":[[],[],[]]}\n'.repeat(3), '', 413, '"jsonContainers" is 12'],
    ['a misspelt parameter', '{"type":"a"}', '?run_id=r', 400, 'no parameter "run_id"'],
    ['an unknown zone', '{"type":"a"}', '?timeZone=Nowhere', 400, 'not a time zone'],
    ['a bad clock', '{"type":"a"}', '?clockZero=soon', 400, '"clockZero"'],
  ])('refuses %s whole', async (_, body, search, status, message) => {
    const { url } = await startServer({ limits: { batchEvents: 3, jsonContainers: 12 } });
    expect(await postEvents(url, body, search)).toMatchObject({
      status,
      errors: [{ message: expect.stringContaining(message) }],
    });
    expect(await stored(url)).toEqual([]);
  });
});

test('writing needs the token, and reading the read token', async () => {
  const { url } = await startServer({ token: 'write', readToken: 'read' });
  const statuses = async (token) => {
    const headers = { authorization: `Bearer ${token}` };
    const posted = await postEvents(url, '{"type":"a"}', '', headers);
    return [posted.status, (await fetch(`${url}/events`, { headers })).status];
  };
  expect(await statuses('wrong')).toEqual([401, 401]);
  expect(await statuses('read')).toEqual([403, 200]);
  expect(await statuses('write')).toEqual([200, 200]);
});

describe('GET /events', () => {
  test('gives one run in log order, over several pages', async () => {
    const server = await startServer();
    const events = Array.from({ length: 2500 }, (_, n) => {
      return { id: `e${n}`, type: 'step', runId: `r${n % 2}`, timestamp: 2e9 - n };
    });
    await server.publish(events);
    const ids = (await stored(server.url, '?runId=r1')).map(({ id }) => id);
    expect(ids).toEqual(events.filter(({ runId }) => runId === 'r1').map(({ id }) => id));
    expect((await fetch(`${server.url}/events?runId=nope`)).status).toBe(404);
  });

  test('waits for a slow reader, and leaves out what is stored or erased meanwhile', async () => {
    const server = await startServer();
    const large = { type: 'step', runId: 'kept', details: { content: 'x'.repeat(1_000_000) } };
    await server.publish([...Array(40).fill(large), { type: 'step', runId: 'erased' }]);
    const response = await fetch(`${server.url}/events`);
    await server.publish([{ type: 'step', runId: 'late' }]);
    await query(server.url, 'mutation { deleteRun(id: "erased") }');
    expect(parseLines(await response.text()).map((event) => event.run_id)).toEqual(Array(40).fill('kept'));
  });
});
