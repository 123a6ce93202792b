import { readdirSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { factsOf } from '../../src/conventions/index.js';
import { Writer } from '../../src/store/writer.js';
import { postTraces, request, span } from '../ingest/otlp/support.js';
import { sendRecording } from '../support/cases.js';
import { query } from '../support/clients.js';
import { fixture, startServer } from '../support/servers.js';

const TRACES = readdirSync(fixture('recordings')).filter((file) => file.endsWith('.traces.jsonl'));

const byStatus = {
  recognizes: () => true,
  sources: { user: [({ otel }) => (otel.status ? 'ended' : 'begun')] },
};

test.each([
  ['by default', {}],
  ['with conventions that read the status', { conventions: [byStatus] }],
  [
    'with middleware that changes the span',
    { middleware: [{ process: (event, next) => next(withoutAttributes(event)) }] },
  ],
])('a span reaches the writer with the facts that its stored events give, %s', async (_, options) => {
  const write = vi.spyOn(Writer.prototype, 'write');
  onTestFinished(() => write.mockRestore());
  const { url } = await startServer(options);
  for (const file of TRACES) await sendRecording(url, fixture(`recordings/${file}`));
  const items = write.mock.calls.flatMap(([items]) => items);
  expect(items.length).toBeGreaterThan(500);
  for (const { event, facts } of items) expect(facts).toEqual(factsOf(event));
});

function withoutAttributes(event) {
  return { ...event, metadata: { otel: { ...event.metadata.otel, attributes: {} } } };
}

test("a handler that changes a span's resource changes no other span", async () => {
  const seen = [];
  const handler = ({ metadata }) => {
    const { attributes } = metadata.otel.resource;
    seen.push(attributes.host);
    attributes.host = 'changed';
  };
  const { url } = await startServer({ handlers: { operation_start: handler } });
  await postTraces(url, request([span(1), span(2)], { host: 'h1' }));
  expect(seen).toEqual(['h1', 'h1']);
});

test('numbers that JSON cannot write again are stored as text, and depth is limited', async () => {
  const { url } = await startServer({ limits: { jsonDepth: 3 } });
  const lines = ['{"far":1e999}', '{"a":[[1]]}', '{"a":[[[1]]]}'].map(
    (details) => `{"type":"note","details":${details}}`,
  );
  const response = await fetch(`${url}/events`, { method: 'POST', body: lines.join('\n') });
  expect(await response.json()).toMatchObject({ stored: 2, errors: [{ line: 3, limit: 'jsonDepth' }] });
  const { events } = await query(url, '{ events { nodes { details } } }');
  expect(events.nodes).toEqual([{ details: { far: 'Infinity' } }, { details: { a: [[1]] } }]);
});
