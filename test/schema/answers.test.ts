import { expect, test } from 'vitest';
import { query } from '../support/clients.js';
import { T0 } from '../support/samples.js';
import { startServer } from '../support/servers.js';

const event = (id, type, second, parentEventId, details = {}) => ({
  id,
  type,
  timestamp: T0 + second,
  runId: 'r',
  parentEventId,
  details,
});
const delta = (second, parent, content, type = 'text_delta') =>
  event(undefined, type, second, parent, { content });
const READ = `{ run(id: "r") { answer }
  span(id: "m") { text firstTokenMs output { text parts { ... on ReasoningPart { thought: text } } } } }`;

test('an answer grows as it streams, takes in a late delta, and is never what a tool or a thought says', async () => {
  const server = await startServer();
  const after = async (...events) => {
    await server.publish(events);
    return query(server.url, READ);
  };
  const thinking = await after(
    event('a', 'agent_start', 0),
    event('m', 'model_request', 1, 'a'),
    delta(2, 'm', 'Hm.', 'reasoning_delta'),
  );
  expect(thinking).toEqual({
    run: { answer: null },
    span: { text: null, firstTokenMs: null, output: [{ text: null, parts: [{ thought: 'Hm.' }] }] },
  });
  expect(await after(delta(3, 'm', 'One '))).toMatchObject({
    run: { answer: 'One ' },
    span: { firstTokenMs: 2000 },
  });
  expect(await after(delta(5, 'm', 'three'))).toMatchObject({
    run: { answer: 'One three' },
    span: { text: 'One three' },
  });
  expect((await after(delta(4, 'm', 'two '))).span.output[0].text).toBe('One two three');

  const inTool = await after(
    event('t', 'tool_start', 6, 'a'),
    event('s', 'agent_start', 7, 't'),
    event('s2', 'agent_complete', 8, 's', { response: 'For the planner' }),
  );
  expect(inTool).toMatchObject({ run: { answer: 'One two three' }, span: { text: 'One two three' } });
  expect((await after(event('n', 'model_request', 9, 'a'), delta(10, 'n', 'Next'))).run.answer).toBe('Next');
  expect((await after(event('a2', 'agent_complete', 11, 'a', { response: 'Final' }))).run.answer).toBe(
    'Final',
  );
});

test('a run that is erased and sent again keeps nothing of its old title or text', async () => {
  const server = await startServer();
  for (const word of ['old', 'new']) {
    await query(server.url, 'mutation { deleteRun(id: "r") }');
    await server.publish([
      event('m', 'agent_start', 0, null, { message: word }),
      delta(1, 'm', word),
      event('e', 'agent_complete', 2, 'm'),
    ]);
    expect(await query(server.url, '{ run(id: "r") { title answer } }')).toEqual({
      run: { title: word, answer: word },
    });
  }
});
