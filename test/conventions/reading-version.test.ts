import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { factsOf, READING_VERSION } from '../../src/conventions/index.js';
import { attributes } from '../../src/ingest/otlp/values.js';
import { fixture } from '../support/servers.js';
import { logRecord, own, stored } from './support.js';

const text = (name) => readFileSync(fixture(name), 'utf8');
const lines = (name) => text(name).trim().split('\n').map(JSON.parse);
const filesIn = (folder, ending) =>
  readdirSync(fixture(folder))
    .filter((name) => name.endsWith(ending))
    .map((name) => `${folder}/${name}`);

function spanEvents(span, scope, resource) {
  return stored(attributes(span), {
    name: span.name,
    parent_span_id: span.parentSpanId,
    flags: span.flags,
    dropped_attributes_count: span.droppedAttributesCount,
    scope: scope?.name,
    resource: attributes(resource ?? {}),
    status: { ...span.status, code: ['', 'OK', 'ERROR'][span.status?.code] },
    events: span.events?.map((event) => ({ name: event.name, attributes: attributes(event) })),
  });
}

function logEvent(log) {
  const { body } = attributes({ attributes: [{ key: 'body', value: log.body }] });
  return logRecord(log.eventName, body, attributes(log));
}

/** The events of an OTLP request, or of a list of flat events. */
function eventsOf(body) {
  if (Array.isArray(body))
    return body.map((flat) => own(flat.type, flat.details ?? flat, flat.metadata ?? {}));
  return (body.resourceSpans ?? body.resourceLogs).flatMap(({ resource, scopeSpans, scopeLogs }) =>
    (scopeSpans ?? scopeLogs).flatMap(
      ({ scope, spans, logRecords }) =>
        spans?.flatMap((span) => spanEvents(span, scope, resource)) ?? logRecords.map(logEvent),
    ),
  );
}

const posted = (name) => (JSON.parse(text(name)).posts ?? []).map(({ body }) => body);

const FIXTURES = {
  ...Object.fromEntries(filesIn('recordings', '.jsonl').map((name) => [name, () => lines(name)])),
  'cases/reading': () => filesIn('cases/reading', '.json').flatMap(posted),
  'bedrock/events.jsonl': () => [lines('bedrock/events.jsonl')],
  chimera: () => filesIn('chimera', '.jsonl').map(lines),
};

test('the fixtures give the facts that they gave when READING_VERSION was last raised', () => {
  const digests = Object.entries(FIXTURES).map(([name, bodies]) => {
    // `texts` are not stored.
    const facts = bodies()
      .flatMap(eventsOf)
      .map(factsOf)
      .map(({ texts, ...kept }) => kept);
    expect(facts, name).not.toEqual([]);
    return [name, createHash('sha256').update(JSON.stringify(facts)).digest('hex').slice(0, 16)];
  });
  const advice =
    'If the reading changed, raise READING_VERSION and add these digests to test/fixtures/readings.json under it. ' +
    'If only a fixture was added or changed, update its line.';
  expect(Object.fromEntries(digests), advice).toEqual(
    JSON.parse(text('readings.json'))[READING_VERSION] ?? {},
  );
});
