import { expect, test } from 'vitest';
import { DEFAULT_LIMITS as limits } from '../../src/core/limits.js';
import { withPayload } from '../../src/events/fields.js';
import { validateEvent } from '../../src/events/validate.js';

const validate = (input) => validateEvent(input, { limits });
const payloadOf = (type, details) => withPayload(validate({ type, details })).payload;

test('fills in a UUIDv7 and the present', () => {
  const event = validate({ type: 'step' });
  expect(event.id).toMatch(/^[\da-f]{8}-[\da-f]{4}-7[\da-f]{3}-/);
  expect(Math.abs(event.timestamp / 1000 - Date.now())).toBeLessThan(60_000);
  expect(event).toMatchObject({ runId: null, parentEventId: null, details: {}, metadata: {} });
});

test('reads parent_id as parentEventId, numbers as ids and empty names as absent', () => {
  expect(validate({ type: 'step', parent_id: 7, runId: '' })).toMatchObject({
    parentEventId: '7',
    runId: null,
  });
});

test('typed fields read either spelling, and values of a near kind', () => {
  expect(payloadOf('tool_result', { callId: 5, output: { a: 1 }, success: 'False' })).toEqual({
    callId: '5',
    output: '{"a":1}',
    success: false,
    toolMetadata: null,
  });
  expect(
    payloadOf('model_response', { input_tokens: '12', outputTokens: 3e9, cost: Number.NaN }),
  ).toMatchObject({
    inputTokens: 12,
    outputTokens: 3e9,
    cost: null,
  });
});

test('details become JSON data without losing what JavaScript values say', () => {
  const details = {
    big: 2n ** 60n,
    small: 5n,
    when: new Date(0),
    nan: Number.NaN,
    set: new Set([1]),
    map: new Map([['a', 1]]),
    error: new TypeError('no'),
    gone: undefined,
  };
  expect(validate({ type: 'x', details }).details).toEqual({
    big: '1152921504606846976',
    small: 5,
    when: '1970-01-01T00:00:00.000Z',
    nan: 'NaN',
    set: [1],
    map: { a: 1 },
    error: 'TypeError: no',
  });
});

test('keeps a key named __proto__ as a key', () => {
  const text = '{"__proto__":{"polluted":true}}';
  expect(JSON.stringify(validate({ type: 'x', details: JSON.parse(text) }).details)).toBe(text);
});

test("takes a handler's event again, payload and all", () => {
  const event = validate({ type: 'step', details: { content: 'a' } });
  expect(validate(withPayload(event))).toEqual(event);
});

const cycle = {};
cycle.self = cycle;

test.each([
  [{}, /needs a "type"/],
  [{ type: 'tool_*' }, /contains "\*"/],
  [{ type: 'x', agent_name: 'a' }, /no field "agent_name"/],
  [{ type: 'x', payload: { a: 1 } }, /no field "payload"/],
  [{ type: 'x', runId: {} }, /"runId" must be a string/],
  [{ type: 'x', id: 'i'.repeat(1025) }, /"nameLength"/],
  [{ type: 'x', details: [] }, /"details" must be a JSON object/],
  [{ type: 'x', details: cycle }, /"jsonDepth"/],
  [{ type: 'x', metadata: { f() {} } }, /"metadata" holds a function/],
  [{ type: 'x', timestamp: 'yesterday' }, /"timestamp" must be/],
  [{ type: 'model_response', details: { input_tokens: 'lots' } }, /"details.input_tokens".*"lots"/],
  [{ type: 'step', details: { step_number: 1.5 } }, /"details.step_number"/],
  [{ type: 'step', details: { step_number: 2 ** 31 } }, /below 2\^31/],
  [{ type: 'agent_end', details: { success: 'perhaps' } }, /true or false/],
])('refuses bad event %#, naming the cause', (input, message) => {
  expect(() => validate(input)).toThrow(message);
});
