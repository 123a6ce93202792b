import { keyValues, request, spanId } from '../../ingest/otlp/support.js';

const said = (role, content) => JSON.stringify([{ role, parts: [{ type: 'text', content }] }]);

const call =
  (operation) =>
  (asked, answered, attributes = {}) => ({
    'gen_ai.operation.name': operation,
    ...(asked && { 'gen_ai.input.messages': said('user', asked) }),
    ...(answered && { 'gen_ai.output.messages': said('assistant', answered) }),
    ...attributes,
  });

export const agent = call('invoke_agent');
export const chat = call('chat');
export const tool = (name) => ({ 'gen_ai.operation.name': 'execute_tool', 'gen_ai.tool.name': name });
export const GUARDRAIL = { 'openinference.span.kind': 'GUARDRAIL' };
export const STREAMED = { 'gen_ai.request.stream': { boolValue: true } };
export const INTERNAL = { 'eventail.internal': { boolValue: true } };

/**
 * The spans of a trace, in the order of their ends, as an exporter sends them.
 * @param tree A span's attributes, followed by the trees of its children. The attribute `fails` makes it fail.
 */
export function spansOf(traceId, tree) {
  const spans = [];
  let [count, time] = [0, Date.now() - 5000];
  const add = ([{ fails, ...attributes }, ...children], parentSpanId) => {
    const [id, start] = [spanId(++count), time++];
    for (const child of children) add(child, id);
    spans.push({
      traceId,
      spanId: id,
      parentSpanId,
      name: 'span',
      startTimeUnixNano: `${start}000000`,
      endTimeUnixNano: `${time++}000000`,
      attributes: keyValues(attributes),
      ...(fails && { status: { code: 2, message: 'It broke.' } }),
    });
  };
  add(tree);
  return spans;
}

export const send = (app, spans) => app.traces(JSON.stringify(request(spans)));

/** Every field that can hold a run's text. */
export const RUN_TEXT = 'id title request answer';
export const SPAN_TEXT =
  'id text arguments result input { text } output { text } start { details } end { details }';
export const EVENT_TEXT = 'id details summary formatted';
export const ALL_TEXT = `{
  runs { nodes { ${RUN_TEXT} } } threads { nodes { title } }
  spans(first: 200) { nodes { ${SPAN_TEXT} } }
  events(first: 1000) { totalCount nodes { ${EVENT_TEXT} } }
  byTime: events(first: 1000, orderBy: TIMESTAMP) { nodes { details } }
  found: events(filter: { text: "SECRET" }) { totalCount }
  foundRuns: runs(filter: { text: "SECRET" }) { totalCount }
}`;
export const LIVE_EVENTS = `subscription { events(from: BEGINNING) { ${EVENT_TEXT} } }`;
