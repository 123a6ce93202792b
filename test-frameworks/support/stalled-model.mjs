import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { chatCompletions, responses } from './openai-wire.mjs';

/**
 * A model that never finishes. It streams two words, unless it is `mute`. `onRequest()` is called once it has stalled,
 * and `onClose()` when its caller has ended the request. `open` and `closed` count those.
 */
export async function startStalledModel({ mute = false } = {}) {
  const model = { open: 0, closed: 0, onRequest() {}, onClose() {} };
  const server = createServer(async (request, response) => {
    const body = await json(request);
    response.once('close', () => {
      model.closed++;
      model.onClose();
    });
    if (body.stream && !mute) {
      const wire = request.url.endsWith('/responses') ? responses : chatCompletions;
      response.writeHead(200, { 'content-type': 'text/event-stream' });
      let words = 0;
      for (const [event, isWord] of wire.stream({
        id: 'resp_1',
        model: body.model,
        text: 'one two three',
        calls: [],
      })) {
        if (isWord && ++words > 2) break;
        response.write(`data: ${JSON.stringify(event)}\n\n`);
      }
    }
    model.open++;
    model.onRequest();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return Object.assign(model, {
    url: `http://127.0.0.1:${server.address().port}/v1`,
    close: () => void server.close().closeAllConnections(),
  });
}
