import { span, spanId } from '../ingest/otlp/support.js';

export const AGENT = (name) => ({ 'gen_ai.operation.name': 'invoke_agent', 'gen_ai.agent.name': name });
export const TOOL = (name, more) => ({
  'gen_ai.operation.name': 'execute_tool',
  'gen_ai.tool.name': name,
  ...more,
});
export const MODEL = (input, more) => ({
  'gen_ai.operation.name': 'chat',
  'gen_ai.request.model': 'm',
  ...(input && { 'gen_ai.usage.input_tokens': input }),
  ...more,
});
export const failed = (message) => ({ status: { code: 2, message } });

/** Returns a function that makes spans whose times are milliseconds after `zero`. A parent of 0 is none. */
export function spansFrom(zero = Date.UTC(2025, 0, 1)) {
  const nanos = (millis) => `${zero + millis}000000`;
  return (number, parent, [start, end], attributes = {}, more = {}) =>
    span(number, attributes, {
      parentSpanId: parent ? spanId(parent) : '',
      startTimeUnixNano: nanos(start),
      endTimeUnixNano: end === undefined ? '0' : nanos(end),
      ...more,
    });
}

export async function sendSpans(url, spans, scope = undefined) {
  const response = await fetch(`${url}/v1/traces`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ resourceSpans: [{ scopeSpans: [{ scope: { name: scope }, spans }] }] }),
  });
  const answer = await response.text();
  if (answer !== '{}') throw new Error(answer);
}
