import { expect, test } from 'vitest';
import { read } from '../support.js';

test("OpenAI Agents' workflow is no agent, and its listing of MCP tools no tool", () => {
  const scope = 'openinference.instrumentation.openai_agents';
  const type = (kind, rest) => read({ 'openinference.span.kind': kind }, { scope, ...rest }).type;
  expect(type('AGENT', { name: 'trip' })).toBe('operation_start');
  expect(type('AGENT', { name: 'planner', parent_span_id: 'p' })).toBe('agent_start');
  expect(type('TOOL', { name: 'mcp_tools', parent_span_id: 'p' })).toBe('operation_start');
});
