import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { sendRecording } from '../support/cases.js';
import { query } from '../support/clients.js';
import { fixture, startServer } from '../support/servers.js';
import { expectTwoTurns, TURNS } from '../support/two-turns.js';

const FILES = readdirSync(fixture('recordings')).filter((file) => file.endsWith('.jsonl'));

/** What a producer does not send. A recording that is not listed must give everything. */
const DIFFERENCES = {
  adk: { lacks: ['failure details', 'bare results'] },
  'claude-code': { lacks: ['agents', 'prompts'] },
  'claude-code-logs': { lacks: ['agents', 'prompts', 'tool results'] },
  genkit: { lacks: ['thread'] },
  laminar: { lacks: ['agents'] },
  livekit: { modelCalls: 4, lacks: ['agents', 'thread', 'failure details'] },
  mastra: { lacks: ['tool history'] },
  'openai-agents': { modelCalls: 5, lacks: ['thread'] },
  'otel-openai': { lacks: ['tool data'] },
  traceloop: { lacks: ['failed tool', 'streamed tokens'] },
};

/** Recordings of something other than the two turns, with their runs. */
const OTHERS = {
  'ai7-abort': [{ title: TURNS[0].title, answer: null, status: 'CANCELLED', errorCount: 1 }],
  'langgraph-hitl': [
    { answer: 'Approved: yes', status: 'SUCCEEDED', errorCount: 0 },
    { title: TURNS[1].title, answer: null, status: 'PAUSED', errorCount: 0 },
  ],
  'openai-agents-long': [{ title: 'the last question', answer: TURNS[0].answer, status: 'SUCCEEDED' }],
};

async function serverWith(name) {
  const { url } = await startServer();
  for (const file of FILES.filter((each) => each.startsWith(`${name}.`)))
    await sendRecording(url, fixture(`recordings/${file}`));
  return url;
}

const names = [...new Set(FILES.map((file) => file.split('.')[0]))];

test.each(names.filter((name) => !OTHERS[name]))('%s reads as the two turns', async (name) => {
  await expectTwoTurns(await serverWith(name), DIFFERENCES[name]);
});

test.each(Object.entries(OTHERS))('%s gives its runs', async (name, nodes) => {
  const data = await query(await serverWith(name), '{ runs { nodes { title answer status errorCount } } }');
  expect(data.runs.nodes).toMatchObject(nodes);
});
