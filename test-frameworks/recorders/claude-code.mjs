import { createSdkMcpServer, query, tool } from '@anthropic-ai/claude-agent-sdk';
import { z } from 'zod';
import { startAnthropicModel } from './anthropic-model.mjs';
import { BOOKER_INSTRUCTIONS, INSTRUCTIONS, QUESTIONS, TOOLS } from './conversation.mjs';

const env = {
  ...process.env,
  CLAUDE_CONFIG_DIR: process.env.HOME,
  ANTHROPIC_API_KEY: 'none',
  ANTHROPIC_BASE_URL: await startAnthropicModel(),
  // It reports nothing to its maker, and looks for no updates.
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  DISABLE_TELEMETRY: '1',
  DISABLE_ERROR_REPORTING: '1',
  DISABLE_AUTOUPDATER: '1',
  // The settings of docs/frameworks/claude-code.md, in JSON.
  CLAUDE_CODE_ENABLE_TELEMETRY: '1',
  OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json',
  OTEL_LOGS_EXPORTER: 'otlp',
  OTEL_LOG_USER_PROMPTS: '1',
  OTEL_LOG_TOOL_DETAILS: '1',
  OTEL_LOG_TOOL_CONTENT: '1',
  ...(process.argv[2] !== 'logs only' && {
    CLAUDE_CODE_ENHANCED_TELEMETRY_BETA: '1',
    OTEL_TRACES_EXPORTER: 'otlp',
  }),
};

const tools = Object.entries(TOOLS).map(([name, run]) =>
  tool(name, name, { city: z.string() }, async (input) => {
    const result = await run(input);
    return {
      content: [{ type: 'text', text: typeof result === 'string' ? result : JSON.stringify(result) }],
    };
  }),
);

let resume;
for (const prompt of QUESTIONS) {
  const options = {
    env,
    resume,
    model: 'claude-sonnet-4-5',
    systemPrompt: INSTRUCTIONS,
    settingSources: [],
    tools: ['Agent'],
    allowedTools: ['Agent', 'mcp__city'],
    mcpServers: { city: createSdkMcpServer({ name: 'city', tools }) },
    agents: { booker: { description: 'Books trains', prompt: BOOKER_INSTRUCTIONS } },
  };
  for await (const message of query({ prompt, options })) resume = message.session_id ?? resume;
}
