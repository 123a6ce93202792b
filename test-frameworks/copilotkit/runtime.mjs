// A CopilotKit runtime as its own docs set one up, but for the runner. It also serves the page.
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { createOpenAI } from '@ai-sdk/openai';
import {
  BuiltInAgent,
  CopilotRuntime,
  convertMessagesToVercelAISDKMessages,
  defineTool,
} from '@copilotkit/runtime/v2';
import { createCopilotNodeListener } from '@copilotkit/runtime/v2/node';
import * as ai from 'ai';
import { instrument } from 'eventail/ai-sdk';
import { EventailAgentRunner } from 'eventail/copilotkit';
import { z } from 'zod';

const { MODEL_URL, PAGE, PORT, WITH_ADAPTER } = process.env;

const weather = defineTool({
  name: 'get_weather',
  description: 'The weather in a city.',
  parameters: z.object({ city: z.string() }),
  execute: async () => ({ celsius: 21 }),
});

const model = createOpenAI({ baseURL: MODEL_URL }).chat('gpt-4o-mini');

function agentWithAdapter() {
  const { streamText } = instrument(ai);
  const factory = ({ input, abortSignal }) =>
    streamText({
      model,
      messages: convertMessagesToVercelAISDKMessages(input.messages),
      tools: { get_weather: ai.tool({ inputSchema: weather.parameters, execute: weather.execute }) },
      stopWhen: ai.stepCountIs(3),
      abortSignal,
    });
  return new BuiltInAgent({ type: 'aisdk', factory });
}

const runtime = new CopilotRuntime({
  agents: {
    default: WITH_ADAPTER ? agentWithAdapter() : new BuiltInAgent({ model, tools: [weather], maxSteps: 3 }),
  },
  identifyUser(request) {
    const name = /user=(\w+)/.exec(request.headers.get('cookie'))?.[1] ?? 'ann';
    return { id: name, name };
  },
  runner: new EventailAgentRunner(),
});
const copilotKit = createCopilotNodeListener({ runtime, basePath: '/api/copilotkit' });

const TYPES = { js: 'text/javascript', css: 'text/css' };
const server = createServer(async (request, response) => {
  const { pathname } = new URL(request.url, 'http://127.0.0.1');
  if (pathname.startsWith('/api/')) return copilotKit(request, response);
  const file = await readFile(join(PAGE, pathname === '/' ? 'index.html' : pathname)).catch(() => '');
  response.writeHead(200, { 'content-type': TYPES[pathname.split('.')[1]] ?? 'text/html' }).end(file);
});
server.listen(PORT, '127.0.0.1', () => console.log(`ready at http://127.0.0.1:${server.address().port}`));
