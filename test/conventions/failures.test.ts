import { expect, test } from 'vitest';
import { errorPattern, factsOf } from '../../src/conventions/index.js';
import { event, json, own, read, summarize } from './support.js';

const TOOL = { 'gen_ai.operation.name': 'execute_tool' };
const MCP_ERROR = { isError: true, content: [{ type: 'text', text: 'No such item.' }] };
const STACK = '\n    at run (file:///app/a.js:1:2)\n    at main (file:///app/b.js:3:4)';
const traceback = (last) =>
  `Traceback (most recent call last):\n  File "a.py", line 1, in f\n    g()\n${last}\n`;

const failed = (message) => ({ status: { code: 'ERROR', message } });
const threw = (type, message, fields = {}) => ({
  events: [event('exception', { 'exception.type': type, 'exception.message': message, ...fields })],
});

// biome-ignore format: one span a line
test.each([
  ['status ERROR', {}, failed('boom'), 'failed', 'boom'],
  ['status ERROR with an exception', {}, { ...failed(), ...threw('TypeError', 'boom') }, 'failed', 'boom'],
  ['status ERROR with only error.type', { 'error.type': 'timeout' }, failed(), 'failed', 'timeout'],
  ['error.type alone', { 'error.type': '429' }, {}, 'failed', '429'],
  ['an MCP error', { 'gen_ai.tool.call.result': json(MCP_ERROR) }, { status: { code: 'OK' } }, 'failed', 'No such item.'],
  ['an MCP success', { 'gen_ai.tool.call.result': json({ isError: false }) }, {}, 'succeeded', null],
  ['an exception that escaped', {}, threw('TypeError', 'boom'), 'failed', 'boom'],
  ['an exception that did not', {}, threw('TypeError', 'boom', { 'exception.escaped': false }), 'succeeded', null],
  ['an exception under status OK', {}, { status: { code: 'OK' }, ...threw('TypeError', 'boom') }, 'succeeded', null],
  ['a closed generator', {}, { ...failed(), ...threw('GeneratorExit', '') }, 'cancelled', null],
  ['a cancelled task', { 'error.type': 'asyncio.exceptions.CancelledError' }, {}, 'cancelled', null],
  ['a cancelled task with status ERROR', { 'error.type': 'CancelledError' }, failed(), 'cancelled', null],
  ['an abort that only error.type names', { 'error.type': 'AbortError' }, failed('The client left'), 'cancelled', null],
  ['an abort without its class', {}, failed('This operation was aborted'), 'cancelled', null],
  ["LangGraph's abort", {}, failed(`Abort\n\nError: Abort${STACK}`), 'cancelled', null],
  ['a message that begins like it', {}, failed('Abort of the job failed'), 'failed', 'Abort of the job failed'],
  ['an abort in a stack', {}, failed(`Stop\n\nAbortError: Stop${STACK}`), 'cancelled', null],
  ['an abort in a wrapping', {}, failed(`Error in run: ${json({ error: 'AbortError: Stop' })}`), 'cancelled', null],
  ['a long interrupt', {}, failed(`${'x'.repeat(5000)}\n\nGraphInterrupt: x${STACK}`), 'paused', null],
  ['an abort for a timeout', {}, threw('AbortError', 'Timed out'), 'failed', 'Timed out'],
  ['a timeout', {}, failed('The operation was aborted due to timeout'), 'failed', 'The operation was aborted due to timeout'],
  ['a message that mentions a cancellation', {}, failed('Order was cancelled'), 'failed', 'Order was cancelled'],
  ['an interrupt as LangSmith sends it', {}, { ...failed(), ...threw('Exception', `GraphInterrupt(())${traceback('x')}`) }, 'paused', null],
  ['an interrupt as a traceback', {}, failed(traceback('langgraph.errors.GraphInterrupt: ()')), 'paused', null],
  ['a hand-off to the parent graph', {}, failed("ParentCommand(Command(goto='b'))"), 'succeeded', null],
])('%s', (_, attributes, rest, outcome, error) => {
  expect(read({ ...TOOL, ...attributes }, rest)).toMatchObject({ outcome, error });
});

test.each([
  ['agent_end', { outcome: 'paused' }, 'paused'],
  ['tool_error', { outcome: 'cancelled', error: 'Stopped' }, 'cancelled'],
  ['model_response', { success: false, error: 'boom' }, 'failed'],
  ['tool_complete', { result: MCP_ERROR }, 'failed'],
  ['agent_start', { outcome: 'paused' }, 'succeeded'],
])("Eventail's own %s with %j is %s", (type, details, outcome) => {
  expect(summarize([own(type, details)]).outcome).toBe(outcome);
});

const causeOf = (error) => factsOf(own('error', { error })).cause;

test('a failure has one cause in every wrapping', () => {
  const cause = "Rate limit reached for 'gpt-4o'";
  const wrappings = [
    `429 ${cause}`,
    `RateLimitError: 429 ${cause}.`,
    `Failed after 3 attempts. Last error: ${cause}`,
    `429 ${cause}\n\nError: 429 ${cause}${STACK}`,
    `Error in agent run: ${json({ error: `Error: 429 ${cause}` })}`,
    `Error code: 429 - {'error': {'message': "${cause}", 'type': 'requests', 'param': None}}`,
    `RateLimitError("${cause}")${traceback('openai.RateLimitError')}`,
    traceback(`openai.RateLimitError: ${cause}`),
  ];
  expect(wrappings.map(causeOf)).toEqual(wrappings.map(() => causeOf(cause)));
});

test('different failures have different causes, also in one wrapping', () => {
  const wrapped = ['Overloaded', 'Timed out', '超时', '过载'].map(
    (message) => `Failed: ${json({ error: { message, code: null } })}`,
  );
  expect(new Set([0, ...wrapped.map(causeOf)]).size).toBe(5);
  expect(causeOf('')).toBe(0);
});

// biome-ignore format: one message a line
test.each([
  ["Error code: 529 - {'type': 'error', 'error': {'type': 'overloaded_error', 'message': 'Overloaded'}, 'request_id': 'req_01'}", 'Error code: 529 - overloaded_error: Overloaded'],
  [`400 ${json([{ error: { code: 400, message: 'API key not valid.', status: 'INVALID_ARGUMENT' } }])}`, '400 INVALID_ARGUMENT: 400: API key not valid.'],
  [json({ error: json({ error: { message: 'Quota of 1000 used up' } }) }), 'Quota of <n> used up'],
  [`Slow for 500 ms\n\nError: Slow for 500 ms${STACK}`, 'Slow for <n> ms'],
  [`TypeError: x is not a function${STACK}`, 'TypeError: x is not a function'],
  [traceback('pydantic.ValidationError: 1 error\ncity\n  Field required'), 'pydantic.ValidationError: <n> error city Field required'],
  [`${traceback('KeyError: 1')}\nDuring handling of the above exception, another exception occurred:\n\n${traceback('OSError: full')}`, 'OSError: full'],
  ["S3UploadError('Bucket is full')", 'S3UploadError: Bucket is full'],
  ["Client error '404 Not Found' for url 'https://a.example/b'", "Client error '404 Not Found' for url <value>"],
  [json({ type: 'error', error: { type: 'overloaded_error' } }), 'overloaded_error'],
  ["Failed: { code: 7, message: 'No access' }", 'Failed: No access'],
  ['Request failed with status code 502', 'Request failed with status code 502'],
  ['Order 404 has 429 items', 'Order <n> has <n> items'],
  ['Bad request: {"error": {"message": "Too long: 9000 tok', 'Bad request: Too long: <n> tok'],
])('the pattern of %j', (message, pattern) => {
  expect(errorPattern(message)).toBe(pattern);
});
