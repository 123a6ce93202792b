import { expect, test } from 'vitest';
import { query } from '../../support/clients.js';
import { startServer } from '../../support/servers.js';
import { sendSpans, spansFrom } from '../../support/traces.js';
import { read } from '../support.js';

const named = (type) => ({ name: `claude_code.${type}` });

test('a call of a version without the GenAI attributes has its cache added to its input', () => {
  const tokens = { input_tokens: 5000, output_tokens: 8, cache_read_tokens: 900, cache_creation_tokens: 100 };
  expect(read({ model: 'claude-haiku-4-5', ...tokens }, named('llm_request'))).toMatchObject({
    name: 'claude-haiku-4-5',
    provider: 'anthropic',
    usage: { input: 6000, output: 8, cachedInput: 900, cacheWrite: 100 },
  });
});

test('a prompt that was withheld is no title, and a sub-agent is in its session', () => {
  expect(read({ user_prompt: '<REDACTED>' }, named('interaction'))).toMatchObject({
    name: 'claude-code',
    title: null,
  });
  expect(read({ 'session.id': 's', 'gen_ai.conversation.id': 'agent-1' }, named('tool')).thread).toBe('s');
});

test('a tool fails with its execution, also in a version that gives that no name or id', async () => {
  const { url } = await startServer();
  const span = spansFrom();
  await sendSpans(url, [
    span(1, 0, [0, 9], {}, named('interaction')),
    span(2, 1, [1, 8], { tool_name: 'Bash', full_command: 'make' }, named('tool')),
    span(3, 2, [2, 7], { success: 'false', error: 'Exit code 2' }, named('tool.execution')),
  ]);
  const data = await query(
    url,
    '{ spans(filter: { kind: [TOOL] }) { nodes { name status error arguments } } }',
  );
  expect(data.spans.nodes).toEqual([
    { name: 'Bash', status: 'FAILED', error: 'Exit code 2', arguments: { command: 'make' } },
  ]);
});
