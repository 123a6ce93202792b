import {
  BasicTracerProvider,
  InMemorySpanExporter,
  SimpleSpanProcessor,
} from '@opentelemetry/sdk-trace-base';
import { expect, test } from 'vitest';
import { readExport } from '../../../src/ingest/exports/read-export.js';
import { query } from '../../support/clients.js';
import { imported, phoenixSpans, RUN } from './support.js';

const withKind = (span) => ({ ...span.attributes, 'openinference.span.kind': span.span_kind });
const nanos = (time) => `${Date.parse(time)}000000`;

/** Each takes a span in the form of Phoenix's API. */
const FORMS = {
  "Phoenix's API": (span) => span,
  "a row of Phoenix's data frame": ({ context, attributes, start_time, end_time, ...span }) => {
    const plain = Object.entries(attributes).filter(([key]) => !key.includes('messages'));
    const content = attributes['llm.input_messages.0.message.content'];
    return {
      ...span,
      'context.trace_id': context.trace_id,
      'context.span_id': context.span_id,
      start_time: Date.parse(start_time),
      end_time: Date.parse(end_time),
      ...Object.fromEntries(plain.map(([key, value]) => [`attributes.${key}`, value])),
      'attributes.llm.input_messages': content
        ? [{ 'message.role': 'user', 'message.content': content }]
        : null,
    };
  },
  "Python's to_json()": (span) => ({
    name: span.name,
    context: {
      trace_id: `0x${span.context.trace_id}`,
      span_id: `0x${span.context.span_id}`,
      trace_state: '[]',
    },
    kind: 'SpanKind.INTERNAL',
    parent_id: span.parent_id && `0x${span.parent_id}`,
    start_time: span.start_time,
    end_time: span.end_time,
    status: { status_code: span.status_code, description: span.status_message },
    attributes: withKind(span),
    resource: { attributes: { 'service.name': 'shop' }, schema_url: '' },
  }),
  'fields that a program has copied': (span) => ({
    ...span.context,
    name: span.name,
    parent_span_id: span.parent_id,
    start_time: nanos(span.start_time),
    end_time: nanos(span.end_time),
    status: { code: `StatusCode.${span.status_code}` },
    attributes: withKind(span),
  }),
  "the fields of JavaScript's console exporter": (span) => ({
    traceId: span.context.trace_id,
    id: span.context.span_id,
    parentSpanContext: span.parent_id ? { spanId: span.parent_id } : undefined,
    name: span.name,
    kind: 0,
    timestamp: Date.parse(span.start_time) * 1000,
    duration: (Date.parse(span.end_time) - Date.parse(span.start_time)) * 1000,
    status: { code: span.status_code === 'ERROR' ? 2 : 0 },
    attributes: withKind(span),
  }),
  "Go's stdouttrace": (span) => ({
    Name: span.name,
    SpanContext: { TraceID: span.context.trace_id, SpanID: span.context.span_id },
    Parent: { SpanID: span.parent_id ?? '0000000000000000' },
    SpanKind: 1,
    StartTime: span.start_time,
    EndTime: span.end_time,
    Status: { Code: span.status_code === 'ERROR' ? 'Error' : 'Unset' },
    Attributes: Object.entries(withKind(span)).map(([Key, Value]) => ({
      Key,
      Value: { Type: 'STRING', Value },
    })),
  }),
};

test.each(Object.entries(FORMS))('reads spans in the form of %s', async (_, form) => {
  const { url, runs } = await imported({ data: phoenixSpans().map(form) });
  expect(runs).toMatchObject([RUN]);
  const { spans } = await query(
    url,
    '{ spans(filter: { kind: [MODEL] }) { nodes { input { role text } } } }',
  );
  expect(spans.nodes).toEqual([{ input: [{ role: 'USER', text: 'Where is my order?' }] }]);
});

test("reads the spans that JavaScript's SDK holds", async () => {
  const exporter = new InMemorySpanExporter();
  const tracer = new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).getTracer(
    'shop',
  );
  const attributes = {
    'gen_ai.operation.name': 'chat',
    'gen_ai.request.model': 'gpt-4o',
    'gen_ai.usage.input_tokens': 7,
  };
  tracer.startSpan('chat', { attributes }).addEvent('sent').end();
  await expect.poll(() => exporter.getFinishedSpans()).toHaveLength(1);
  const { runs, spans } = await imported({
    spans: exporter.getFinishedSpans().map((span) => ({ ...span, _spanProcessor: null })),
  });
  expect(runs).toMatchObject([{ status: 'SUCCEEDED', spans: ['MODEL gpt-4o'], tokens: [7, null] }]);
  expect(spans).toMatchObject([
    { scope: { name: 'shop' }, resource: { 'telemetry.sdk.language': 'nodejs' }, events: [{ name: 'sent' }] },
  ]);
});

test("reads Phoenix's annotations as scores, and counts what in a list is no span", async () => {
  const spans = phoenixSpans();
  spans[0].annotations = [{ id: '1', name: 'correct', result: { score: 1, explanation: 'Yes' } }];
  const { runs, exported } = await imported({ traceId: 'x', spans: [...spans, { note: 'cut here' }] });
  expect(runs[0].scores).toEqual([{ name: 'correct', value: 1, comment: 'Yes' }]);
  expect(exported[0].otherItems).toBe(1);
});

test("leaves an event alone that has a span's fields", () => {
  expect(readExport({ ...phoenixSpans()[0], type: 'step' })).toBeUndefined();
});

test('a data frame may be an object of columns, or name its columns once', async () => {
  const rows = phoenixSpans().map(({ context, ...span }) => ({
    ...span,
    'context.trace_id': context.trace_id,
    'context.span_id': context.span_id,
  }));
  const columns = Object.keys(rows[2]);
  const cells = (name) => Object.fromEntries(rows.map((row) => [row['context.span_id'], row[name] ?? null]));
  const byColumn = Object.fromEntries(columns.map((name) => [name, cells(name)]));
  const split = { columns, index: [0, 1, 2], data: rows.map((row) => columns.map((name) => row[name])) };
  for (const frame of [byColumn, split]) expect((await imported(frame)).runs).toMatchObject([RUN]);
});

test("an annotation from Phoenix's API is a score if it names its trace, and is counted if not", async () => {
  const spans = phoenixSpans();
  const annotation = {
    id: '1',
    name: 'right',
    annotator_kind: 'LLM',
    created_at: spans[0].end_time,
    result: { label: 'correct', score: null, explanation: 'It does.' },
  };
  const data = [
    { ...annotation, trace_id: spans[0].context.trace_id },
    { ...annotation, span_id: spans[0].context.span_id },
  ];
  const { runs, exported } = await imported({ data, next_cursor: null }, ...spans);
  expect([runs[0].scores, exported[0].otherScores]).toEqual([
    [{ name: 'right', value: 1, comment: 'It does.' }],
    1,
  ]);
});
