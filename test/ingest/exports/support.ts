import { requestOf, scoreEventOf } from '../../../src/ingest/exports/plain-span.js';
import { readExport } from '../../../src/ingest/exports/read-export.js';
import { startServer } from '../../support/servers.js';
import { at, runsOf } from '../sessions/support.js';
import { postEvents, toLines } from '../support.js';

// Synthetic exports, written from each tool's API types and documentation.

export const TRACE = '0af7651916cd43dd8448eb211c80319c';

/** Sends what some records hold as the importer does. Gives the runs, and the spans as they were read. */
export async function imported(...records) {
  const { url } = await startServer();
  const exported = records.map((record) => readExport(JSON.parse(JSON.stringify(record))));
  const spans = exported.flatMap((each) => each.spans);
  await fetch(`${url}/v1/traces`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(spans.map(requestOf)),
  });
  await postEvents(url, toLines(exported.flatMap((each) => each.scores).map(scoreEventOf)));
  return { url, spans, exported, runs: await runsOf(url) };
}

export function langfuseTrace() {
  const observation = (id, type, name, start, end, more) => ({
    id: id.repeat(16),
    traceId: TRACE,
    parentObservationId: id === 'a' ? null : 'a'.repeat(16),
    type,
    name,
    startTime: at(start),
    endTime: at(end),
    level: 'DEFAULT',
    ...more,
  });
  const score = { traceId: TRACE, timestamp: at(60), source: 'API', dataType: 'NUMERIC' };
  return {
    id: TRACE,
    name: 'support',
    timestamp: at(0),
    userId: 'ann',
    sessionId: 'chat-1',
    release: '1.2.0',
    environment: 'production',
    tags: ['vip', 'beta'],
    metadata: { plan: 'pro' },
    public: false,
    input: 'Where is my order?',
    output: 'It ships today.',
    observations: [
      observation('b', 'GENERATION', 'answer', 1, 2, {
        model: 'gpt-4o',
        input: [{ role: 'user', content: 'Where is my order?' }],
        output: { role: 'assistant', content: 'It ships today.' },
        usageDetails: { input: 60, input_cached_tokens: 40, output: 10, total: 110 },
        costDetails: { input: 0.25, output: 0.25, total: 0.5 },
      }),
      observation('c', 'TOOL', 'lookup', 2, 3, {
        input: { order: 7 },
        level: 'ERROR',
        statusMessage: 'Timed out',
      }),
      observation('a', 'AGENT', 'clerk', 0, 4),
    ],
    scores: [
      { ...score, id: 's1', name: 'helpful', value: 0.8, comment: 'Clear' },
      { ...score, id: 's2', name: 'tone', value: 0, stringValue: 'warm', dataType: 'CATEGORICAL' },
    ],
  };
}

export function langSmithRuns() {
  const id = (digit) => `0199aaaa-bbbb-7ccc-8ddd-00000000000${digit}`;
  // LangSmith's API leaves out the zone.
  const run = (digit, run_type, name, start, end, more) => ({
    id: id(digit),
    trace_id: id(1),
    parent_run_id: digit === 1 ? null : id(1),
    run_type,
    name,
    start_time: at(start).slice(0, -1),
    end_time: at(end).slice(0, -1),
    ...more,
  });
  const used = { prompt_tokens: 100, completion_tokens: 10, total_tokens: 110, total_cost: '0.5' };
  const message = {
    lc: 1,
    type: 'constructor',
    id: ['langchain', 'schema', 'messages', 'AIMessage'],
    kwargs: { content: 'It ships today.' },
  };
  return [
    run(1, 'chain', 'clerk', 0, 4, {
      ...used,
      inputs: { input: 'Where is my order?' },
      outputs: { output: 'It ships today.' },
      tags: ['vip'],
      extra: { metadata: { thread_id: 'chat-1', user_id: 'ann' } },
      feedback_stats: { helpful: { n: 2, avg: 0.8 }, note: { n: 1, avg: null } },
    }),
    run(2, 'llm', 'ChatOpenAI', 1, 2, {
      ...used,
      inputs: { messages: [[{ role: 'user', content: 'Where is my order?' }]] },
      outputs: { generations: [[{ text: 'It ships today.', message }]] },
      extra: { metadata: { ls_provider: 'openai', ls_model_name: 'gpt-4o' } },
    }),
    run(3, 'tool', 'lookup', 2, 3, { inputs: { order: 7 }, error: 'Timed out' }),
  ];
}

/** As Phoenix's API gives them. */
export function phoenixSpans() {
  const span = (id, span_kind, name, start, end, attributes, more) => ({
    name,
    context: { trace_id: TRACE, span_id: id.repeat(16) },
    parent_id: id === 'a' ? null : 'a'.repeat(16),
    span_kind,
    start_time: at(start),
    end_time: at(end),
    status_code: 'OK',
    attributes,
    events: [],
    ...more,
  });
  return [
    span('a', 'AGENT', 'clerk', 0, 4, {
      'input.value': 'Where is my order?',
      'output.value': 'It ships today.',
      'session.id': 'chat-1',
      'user.id': 'ann',
    }),
    span('b', 'LLM', 'ChatCompletion', 1, 2, {
      'llm.model_name': 'gpt-4o',
      'llm.input_messages.0.message.role': 'user',
      'llm.input_messages.0.message.content': 'Where is my order?',
      'llm.token_count.prompt': 100,
      'llm.token_count.completion': 10,
    }),
    span(
      'c',
      'TOOL',
      'lookup',
      2,
      3,
      { 'tool.name': 'lookup' },
      { status_code: 'ERROR', status_message: 'Timed out' },
    ),
  ];
}

/** What each of those holds. */
export const RUN = {
  title: 'Where is my order?',
  answer: 'It ships today.',
  threadId: 'chat-1',
  status: 'SUCCEEDED',
  labels: { user: 'ann' },
  tokens: [100, 10],
  durationMs: 4000,
  spans: ['AGENT clerk', ' MODEL gpt-4o', ' TOOL lookup FAILED'],
};
