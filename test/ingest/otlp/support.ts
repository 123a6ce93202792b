import { query } from '../../support/clients.js';

export const TRACE = '5b8efff798038103d269b633813fc60c';

export function keyValues(attributes) {
  const typed = (value) => {
    if (typeof value === 'string') return { stringValue: value };
    if (typeof value !== 'number') return value;
    return Number.isInteger(value) ? { intValue: String(value) } : { doubleValue: value };
  };
  return Object.entries(attributes).map(([key, value]) => ({ key, value: typed(value) }));
}

export const spanId = (number) => number.toString(16).padStart(16, '0');

/** A span in OTLP JSON. */
export function span(number, attributes = {}, more = {}) {
  return {
    traceId: TRACE,
    spanId: spanId(number),
    name: `span ${number}`,
    startTimeUnixNano: '1751474840301046017',
    endTimeUnixNano: '1751474841301047999',
    attributes: keyValues(attributes),
    ...more,
  };
}

export function request(spans, resource = {}) {
  return { resourceSpans: [{ resource: { attributes: keyValues(resource) }, scopeSpans: [{ spans }] }] };
}

export async function postTraces(url, body, headers = {}, path = '/v1/traces') {
  const response = await fetch(url + path, {
    method: 'POST',
    headers: { 'content-type': 'application/json; charset=utf-8', ...headers },
    body: typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body),
  });
  return { status: response.status, ...(await response.json()) };
}

/** The newest run, with its spans depth first. */
export async function latestRun(url) {
  const { runs } = await query(
    url,
    `{ runs(first: 1) { nodes { id title status threadId usage { inputTokens outputTokens totalTokens cost }
      spans { nodes { depth kind name agentName status durationMs error text usage { totalTokens } } } } } }`,
  );
  return { ...runs.nodes[0], spans: runs.nodes[0].spans.nodes };
}

const TOOL = {
  'gen_ai.operation.name': 'execute_tool',
  'gen_ai.tool.name': 'search',
  'gen_ai.tool.call.arguments': '{"q":"tea"}',
};

/** Copies of one span, each fuller than the one before. */
export const COPIES = {
  open: span(1, {}, { endTimeUnixNano: undefined }),
  early: span(1, TOOL, { endTimeUnixNano: '1751474840301046017' }),
  whole: span(1, TOOL),
  fuller: span(1, { ...TOOL, 'gen_ai.tool.call.result': 'found' }),
};
