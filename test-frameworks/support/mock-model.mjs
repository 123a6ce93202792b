// A model on loopback that speaks OpenAI's Chat Completions and Responses APIs, and plays the script below.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { chatCompletions, responses } from './openai-wire.mjs';

export const WEATHER_ANSWER = 'It is 21 C in Porto. The museum list is down, so walk the Ribeira.';
export const TRAIN_ANSWER = 'Your train to Porto leaves at 09:39 on Saturday.';
export const SOURCE = { url: 'https://example.com/porto', title: 'Porto' };

/** What to say to the user's last `text`, given the names of the `tools` on offer and of those `called` since. */
function script({ text, tools, called }) {
  const [, tool, input] = /^Call (\w+) (.*)/.exec(text) ?? [];
  if (tool && called.includes(tool)) return { text: 'Called.' };
  if (tool) return { calls: [{ id: `call_${randomUUID()}`, name: tool, arguments: input }] };
  if (text.startsWith('Search')) return { text: 'Porto is in Portugal.', source: SOURCE };
  const call = (...names) => ({
    calls: names.map((name) => ({
      id: `call_${randomUUID()}`,
      name,
      arguments: JSON.stringify(
        name.startsWith('transfer')
          ? {}
          : name === 'ask_booker'
            ? { input: 'Book a train to Porto' }
            : { city: 'Porto' },
      ),
    })),
  });
  const firstOf = (...names) => names.find((name) => tools.includes(name) && !called.includes(name));
  const then = (answer, ...names) =>
    names.some(Boolean) ? call(...names.filter(Boolean)) : { text: answer };
  if (text.startsWith('Plan')) return then(WEATHER_ANSWER, firstOf('get_weather'), firstOf('list_museums'));
  if (text.startsWith('Book'))
    return then(TRAIN_ANSWER, firstOf('ask_booker', 'transfer_to_booker', 'timetable'));
  if (text.startsWith('Wait')) return then(`Waited: ${text}`, firstOf('wait'));
  if (text.startsWith('Pay')) return then('Paid.', firstOf('pay'));
  if (text.startsWith('Think')) return { reasoning: 'Let me see.', text: 'I have thought.' };
  if (text.startsWith('Say ')) return { text: text.slice(4) };
  return { refusal: 'The model is out of order.' };
}

/**
 * `beforeWord(index)` of the result is awaited before each streamed word, so that a test can hold or pace the model.
 * If it rejects, the connection is cut. A test may replace its `script`.
 */
export async function startModel() {
  const model = { beforeWord() {}, script };
  const server = createServer(async (request, response) => {
    // Some clients ask for the list of models, to open their connection early.
    if (request.method !== 'POST') return response.writeHead(404).end();
    const body = await json(request);
    const wire = request.url.endsWith('/responses') ? responses : chatCompletions;
    const reply = await model.script(wire.read(body));
    const name = body.model === 'gpt-4o-mini' ? 'gpt-4o-mini-2024-07-18' : body.model;
    const answer = { ...reply, id: `resp_${randomUUID()}`, model: name, calls: reply.calls ?? [] };
    if (reply.refusal || !body.stream) {
      response.writeHead(reply.refusal ? 400 : 200, { 'content-type': 'application/json' });
      response.end(
        JSON.stringify(reply.refusal ? { error: { message: reply.refusal } } : wire.whole(answer)),
      );
      return;
    }
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    let words = 0;
    try {
      for (const [event, isWord] of wire.stream(answer)) {
        if (isWord) await model.beforeWord(words++);
        response.write(`data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`);
      }
      response.end();
    } catch {
      response.destroy();
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return Object.assign(model, {
    url: `http://127.0.0.1:${server.address().port}/v1`,
    close() {
      server.close();
      server.closeAllConnections();
    },
  });
}
