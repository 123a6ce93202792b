import { initializeLogger, llm, telemetry, voice } from '@livekit/agents';
import { LLM } from '@livekit/agents-plugin-openai';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import { BatchSpanProcessor, NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import { z } from 'zod';
import { INSTRUCTIONS, MODEL, QUESTIONS, TOOLS } from './conversation.mjs';

initializeLogger({ pretty: false, level: 'silent' });
const provider = new NodeTracerProvider({
  spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter())],
});
provider.register();
telemetry.setTracerProvider(provider);

const tool = (name) =>
  llm.tool({ description: name, parameters: z.object({ city: z.string() }), execute: TOOLS[name] });
const tools = Object.fromEntries(Object.keys(TOOLS).map((name) => [name, tool(name)]));

// A session is one trace, so each question has its own. They are in text and without a room, so nothing listens.
let chatCtx;
for (const userInput of QUESTIONS) {
  const session = new voice.AgentSession({
    llm: new LLM({ model: MODEL, baseURL: process.env.OPENAI_BASE_URL }),
    vad: null,
    turnHandling: { turnDetection: 'manual', interruption: { mode: 'vad' } },
  });
  await session.start({
    agent: new voice.Agent({ id: 'planner', instructions: INSTRUCTIONS, tools, chatCtx }),
  });
  await session.run({ userInput }).wait();
  chatCtx = session.history.copy();
  await session.close();
}
await provider.shutdown();
process.exit(0);
