// A model on loopback that speaks Anthropic's Messages API, as far as Claude Code needs it for the two turns.
// Every call reads 600 of its 1,000 input tokens from the cache, and gives 100.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { TRAIN_ANSWER, WEATHER_ANSWER } from '../support/mock-model.mjs';

const PORTO = { city: 'Porto' };
const BOOKING = 'Book a train to Porto';
const blocksOf = ({ content }) => (typeof content === 'string' ? [{ type: 'text', text: content }] : content);
const questionIn = (message) =>
  message.role === 'user' && blocksOf(message).find(({ text }) => /^(?:Plan|Book) /.test(text ?? ''))?.text;

function replyTo(messages) {
  const at = messages.findLastIndex(questionIn);
  const question = at < 0 ? '' : questionIn(messages[at]);
  const plans = question.startsWith('Plan');
  if (at < 0 || messages.slice(at).some(({ role }) => role === 'assistant'))
    return [{ type: 'text', text: plans ? WEATHER_ANSWER : TRAIN_ANSWER }];
  const call = (name, input) => ({ type: 'tool_use', id: `toolu_${randomUUID()}`, name, input });
  if (plans) return [call('mcp__city__get_weather', PORTO), call('mcp__city__list_museums', PORTO)];
  if (question.startsWith(BOOKING)) return [call('mcp__city__timetable', PORTO)];
  const task = { subagent_type: 'booker', description: 'Book', prompt: BOOKING, run_in_background: false };
  return [call('Agent', task)];
}

function* streamOf(model, blocks) {
  const usage = { input_tokens: 400, cache_read_input_tokens: 600, cache_creation_input_tokens: 0 };
  const message = { id: `msg_${randomUUID()}`, type: 'message', role: 'assistant', model, content: [] };
  yield { type: 'message_start', message: { ...message, usage: { ...usage, output_tokens: 1 } } };
  for (const [index, block] of blocks.entries()) {
    const [empty, delta] = block.text
      ? [{ text: '' }, { type: 'text_delta', text: block.text }]
      : [{ input: {} }, { type: 'input_json_delta', partial_json: JSON.stringify(block.input) }];
    yield { type: 'content_block_start', index, content_block: { ...block, ...empty } };
    yield { type: 'content_block_delta', index, delta };
    yield { type: 'content_block_stop', index };
  }
  const stop_reason = blocks[0].text ? 'end_turn' : 'tool_use';
  yield { type: 'message_delta', delta: { stop_reason }, usage: { output_tokens: 100 } };
  yield { type: 'message_stop' };
}

export async function startAnthropicModel() {
  const server = createServer(async (request, response) => {
    if (!/^\/v1\/messages(?:\?|$)/.test(request.url)) return response.writeHead(404).end();
    const { model, messages } = await json(request);
    response.writeHead(200, { 'content-type': 'text/event-stream', 'request-id': `req_${randomUUID()}` });
    for (const event of streamOf(model, replyTo(messages)))
      response.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
    response.end();
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return `http://127.0.0.1:${server.address().port}`;
}
