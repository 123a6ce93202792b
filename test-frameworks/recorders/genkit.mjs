import { openAICompatible } from '@genkit-ai/compat-oai';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import { BatchSpanProcessor, NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import { genkit, z } from 'genkit';
import { disableGenkitOTelInitialization } from 'genkit/tracing';
import { BOOKER_INSTRUCTIONS, INSTRUCTIONS, MODEL, QUESTIONS, TOOLS } from './conversation.mjs';

disableGenkitOTelInitialization();
const provider = new NodeTracerProvider({
  spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter())],
});
provider.register();

const ai = genkit({
  plugins: [openAICompatible({ name: 'openai', apiKey: 'none', baseURL: process.env.OPENAI_BASE_URL })],
  model: `openai/${MODEL}`,
});
const tool = (name, run = TOOLS[name], inputSchema = z.object({ city: z.string() })) =>
  ai.defineTool({ name, description: name, inputSchema }, run);

// A tool that throws ends a whole `generate`, so the model is given a tool that reports the failure.
const museums = tool('list_museums');
const reportingMuseums = Object.assign(
  (...given) => museums(...given).catch((error) => error.message),
  museums,
);
const timetable = tool('timetable');
const booker = ai.defineFlow('booker', async (prompt) => {
  return (await ai.generate({ system: BOOKER_INSTRUCTIONS, prompt, tools: [timetable] })).text;
});
const tools = [
  tool('get_weather'),
  museums,
  tool('ask_booker', ({ input }) => booker(input), z.object({ input: z.string() })),
];
ai.registry.actionsById[Object.keys(ai.registry.actionsById).find((key) => key.endsWith('/list_museums'))] =
  reportingMuseums;

let messages = [{ role: 'system', content: [{ text: INSTRUCTIONS }] }];
const planner = ai.defineFlow('planner', async (prompt) => {
  const response = await ai.generate({ messages, prompt, tools });
  messages = response.messages;
  return response.text;
});
for (const question of QUESTIONS) await planner(question);
await provider.shutdown();
