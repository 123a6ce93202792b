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
