import { expect, test } from 'vitest';
import { EventBus, RedactionMiddleware } from '../../src/index.js';

async function redact(details, options = undefined) {
  return (await new EventBus().use(new RedactionMiddleware(options)).publish({ type: 'x', details })).details;
}

// Put together here, so that no scanner takes this file for a leak.
const filler = 'x1'.repeat(12);

test.each([
  [`key sk-${filler} used`, 'key [REDACTED] used'],
  [`ghp_${filler}`, '[REDACTED]'],
  [`evk_staging_${filler}`, '[REDACTED]'],
  [`AKIA${'X'.repeat(16)}`, '[REDACTED]'],
  [`eyJ${filler}.${filler}.${filler}`, '[REDACTED]'],
  [`Authorization: Bearer ${filler}`, 'Authorization: Bearer [REDACTED]'],
  [`authorization: Basic ${filler}==`, 'authorization: Basic [REDACTED]'],
  ['postgres://app:hunter2@db/main', 'postgres://app:[REDACTED]@db/main'],
  ['DB_PASSWORD=hunter2 make', 'DB_PASSWORD=[REDACTED] make'],
  ['{"api_key": "two words", "n": 1}', '{"api_key": "[REDACTED]", "n": 1}'],
  [`a -----BEGIN RSA PRIVATE ${'KEY'}-----\nabc\n-----END RSA PRIVATE ${'KEY'}----- b`, 'a [REDACTED] b'],
  [
    'a task-oriented risk-assessment-framework with max_tokens=5',
    'a task-oriented risk-assessment-framework with max_tokens=5',
  ],
])('in text: %s', async (text, expected) => {
  expect(await redact({ list: [text] })).toEqual({ list: [expected] });
});

test('hides the values of telling keys and of named ones, and leaves token counts', async () => {
  const details = {
    headers: { 'X-Api-Key': 'a', accessToken: { b: 1 } },
    SSN: 'c',
    input_tokens: 5,
    note: 'id 1234 and 5678',
  };
  expect(await redact(details, { keys: ['ssn'], patterns: [/\d{4}/], replacement: '$&' })).toEqual({
    headers: { 'X-Api-Key': '$&', accessToken: '$&' },
    SSN: '$&',
    input_tokens: 5,
    note: 'id $& and $&',
  });
});

test.each(['eyJ-', '://a:', 'token', 'sk-', 'Bearer '])('gets through a megabyte of %s', async (unit) => {
  const { text } = await redact({ text: `${unit.repeat(1e6 / unit.length)} end` });
  expect(text.endsWith(' end')).toBe(true);
});

const R = '[REDACTED]';
const ssn = { keys: ['ssn', 'credit card'] };
const inText = async (text, options = ssn) => (await redact({ text }, options)).text;
const base64 = (text) => Buffer.from(text).toString('base64');

test.each([1, 2, 3, 6])('JSON that is encoded %i times stays JSON, and loses its secrets', async (depth) => {
  const wrap = (value) => {
    let text = JSON.stringify(value);
    for (let level = 1; level < depth; level++) text = JSON.stringify({ inner: text, n: level });
    return text;
  };
  const value = { ssn: 78051120, password: 'a"b\\', credentials: { a: ['}'] }, token: null, ok: 'é' };
  const hidden = { ...value, ssn: R, password: R, credentials: R };
  const note = (key) => ({ note: `line\n${key}` });
  expect(await inText(wrap({ ...value, ...note(`sk-${filler}`) }))).toBe(wrap({ ...hidden, ...note(R) }));
  // Within prose, only strings and numbers are replaced.
  expect(await inText(`400: ${wrap({ ...value, ...note(`sk-${filler}`) })}!`)).toBe(
    `400: ${wrap({ ...hidden, credentials: { [R]: [R] }, ...note(R) })}!`,
  );
});

test.each([
  [
    '{ "n" : 12345678901234567891,\n "s\\u0073n" : "1", "x": NaN }',
    `{ "n" : 12345678901234567891,\n "s\\u0073n" : "${R}", "x": NaN }`,
  ],
  ['{"a": 1, "ssn": "078-05', `{"a": 1, "ssn": "${R}`],
  [
    `{'ssn': '078', 'password': "it's", 'secret': b'x\\'y', 'token': None}`,
    `{'ssn': '${R}', 'password': "${R}", 'secret': b'${R}', 'token': None}`,
  ],
  ["{'Credit_Card': 4111, 'classn': 1}", `{'Credit_Card': '${R}', 'classn': 1}`],
  ["User(ssn='078', name='A')", `User(ssn='${R}', name='A')`],
  [base64('{"ssn":"078","é":1}'), base64(`{"ssn":"${R}","é":1}`)],
  [JSON.stringify([base64('[{"password": 1}]')]), JSON.stringify([base64(`[{"password": "${R}"}]`)])],
])('hides the secret in %s', async (text, expected) => {
  expect(await inText(text)).toBe(expected);
});

test.each([
  '{ "a" : 1.0,  "b": "\\u00e9\\/", "time_to_first_token": 0.31, "max_token": 5 }',
  '["Your password:", "http://a:80", "me@b"]',
  "['Your password:', 'x'] {'input_tokens': 5, 'timeToFirstToken': 3}",
  base64('{"a": "\\u00e9" }').replace(/=/g, ''),
])('leaves %s as it is', async (text) => {
  expect(await inText(text)).toBe(text);
});

test('patterns and replacements keep JSON text valid', async () => {
  const options = { patterns: [/\d{4}/, /"pin":"\w+"/], replacement: '"\\' };
  const text = await inText('{"a":12345,"b":"x 1234","pin":"abc","c":1}', options);
  expect(JSON.parse(text)).toEqual({ a: '"\\', b: 'x "\\', pin: '"\\', c: 1 });
});

test('reads flattened keys as paths, and leaves figures about tokens', async () => {
  const secret = [
    'a.b.ssn',
    'a.ssn.0',
    'a.ssn.last4',
    'a.credit.card',
    'http.header.cookie.0',
    'a.api.key',
    'developer_token',
  ];
  const figures = [
    ...['gen_ai.usage.input_tokens', 'llm.token_count.prompt', 'gen_ai.client.token.usage', 'a.classn'],
    ...['time_to_first_token', 'gen_ai.server.time_per_output_token', 'msToFirstToken', 'prompt_token'],
  ];
  const all = (keys, value) => Object.fromEntries(keys.map((key) => [key, value]));
  expect(await redact(all([...secret, ...figures], 7), ssn)).toEqual({
    ...all(secret, R),
    ...all(figures, 7),
  });
  expect(await redact({ input_token: 'EAAB' })).toEqual({ input_token: R });
});

test.each(['\\', '"token":[', "token='", '[', '"', 'a.', 'ssn', 'authorization\\', '\\neyJ'])(
  'gets through 300 kB of %s, as text and as a delta',
  async (unit) => {
    const content = unit.repeat(3e5 / unit.length);
    const bus = new EventBus().use(new RedactionMiddleware(ssn));
    const event = await bus.publish({ type: 'text_delta', details: { content, [content]: 1, after: 'end' } });
    expect(event.details.after).toBe('end');
  },
);
