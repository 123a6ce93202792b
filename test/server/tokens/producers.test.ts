import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { postTraces, TRACE } from '../../ingest/otlp/support.js';
import { fixture } from '../../support/servers.js';
import { spansFrom } from '../../support/traces.js';
import { TURNS } from '../../support/two-turns.js';
import { ALL, startApp, WRITER } from './support.js';

const MESSAGES = 'text parts { ... on ToolCallPart { arguments } ... on ToolResultPart { result } }';
const EVERYTHING = `{ events(first: 500) { nodes { details metadata } } runs { nodes { title request answer unreadLibraries
  spans(first: 100) { nodes { text error arguments result settings input { ${MESSAGES} } output { ${MESSAGES} } } } } } }`;

async function seenOf(app, runId, reveal = []) {
  const data = await (await app.holder({ runId }, { reveal })).query(EVERYTHING);
  return { run: data.runs.nodes[0], text: JSON.stringify(data) };
}

const FILES = readdirSync(fixture('recordings'));

// Laminar has no agents, so nothing in its trace is known to be for the user.
test.each([
  ['claude-code', true],
  ['claude-code-logs', true],
  ['genkit', true],
  ['livekit', true],
  ['litellm', true],
  ['laminar', false],
])(
  "a token for a run of %s reads no prompt, tool data, error or sub-agent's request",
  async (name, talks) => {
    const app = await startApp();
    for (const file of FILES.filter((each) => each.startsWith(`${name}.`))) {
      for (const body of readFileSync(fixture(`recordings/${file}`), 'utf8')
        .trim()
        .split('\n'))
        await postTraces(app.url, body, WRITER, `/v1/${file.split('.')[1]}`);
    }
    const runs = (await app.query('{ runs { nodes { id } } }')).runs.nodes.toReversed();
    expect(runs).toHaveLength(2);
    for (const [turn, { id }] of runs.entries()) {
      const { run, text } = await seenOf(app, id);
      expect(run).toMatchObject(talks ? TURNS[turn] : { title: null, answer: null });
      expect(text).not.toMatch(/SECRET|You book trains|celsius|timed out|Book a train to Porto/);
      expect((await seenOf(app, id, ['METADATA', 'USAGE'])).text).not.toMatch(
        /SECRET|celsius|Book a train to Porto/,
      );
    }
  },
);

const span = spansFrom();
const json = JSON.stringify;
const SECRET = [{ role: 'user', content: [{ text: 'SECRET prompt' }] }];
const VERDICT = { role: 'assistant', content: [{ text: 'SECRET verdict' }] };
const genkit = (subtype, input, output) => ({
  ...{ 'genkit:type': 'action', 'genkit:metadata:subtype': subtype, 'genkit:name': subtype },
  ...{ 'genkit:input': json(input), 'genkit:output': json(output) },
});
const CHAT = { 'gen_ai.input.messages': json(SECRET), 'gen_ai.output.messages': json([VERDICT]) };

const SIDE_WORK = {
  'a Genkit flow whose own input and output are no text': [
    'genkit-tracer',
    [genkit('flow', { id: 7 }, { ok: true }), genkit('model', { messages: SECRET }, { message: VERDICT })],
  ],
  "a crew's task": [
    'openinference.instrumentation.crewai',
    [
      { 'openinference.span.kind': 'CHAIN', crew_tasks: json([{ description: 'SECRET task' }]) },
      {
        'openinference.span.kind': 'AGENT',
        'output.value': json({ description: 'SECRET task', raw: 'SECRET notes' }),
      },
    ],
  ],
  "a streamed check in LiveKit's turn": [
    'livekit-agents',
    [{}, { ...CHAT, 'gen_ai.request.stream': { boolValue: true } }],
    ['agent_turn', 'llm_request'],
  ],
  "Claude Code's call for a title": [
    'claude',
    [{}, { query_source: 'generate_session_title', 'response.model_output': 'SECRET title' }],
    ['claude_code.interaction', 'claude_code.llm_request'],
  ],
  'a Spring AI prompt': [
    'spring',
    [{ 'spring.ai.kind': 'chat_client' }, { 'gen_ai.operation.name': 'chat', ...CHAT }],
  ],
  'spans that only the fallback reads': [
    'acme',
    [
      { 'acme.span.type': 'agent', 'acme.input': 'SECRET in', 'acme.output': 'SECRET out' },
      { 'acme.args': json({ a: 'SECRET' }), 'acme.result': json({ b: 'SECRET' }) },
    ],
  ],
};

test.each(Object.entries(SIDE_WORK))(
  'a token does not read %s',
  async (_name, [scope, attributes, names = []]) => {
    const app = await startApp();
    const spans = attributes.map((each, at) =>
      span(at + 1, at, [at, 9 - at], each, { name: names[at] ?? 'step' }),
    );
    await app.traces(json({ resourceSpans: [{ scopeSpans: [{ scope: { name: scope }, spans }] }] }));
    for (const reveal of [[], ['TOOL_DATA', 'METADATA', 'USAGE', 'ERRORS']])
      expect((await seenOf(app, TRACE, reveal)).text).not.toContain('SECRET');
    expect((await seenOf(app, TRACE, ALL)).text).toContain('SECRET');
  },
);
