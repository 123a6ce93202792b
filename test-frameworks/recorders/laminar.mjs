import { Laminar, observe } from '@lmnr-ai/lmnr';
import OpenAI from 'openai';
import { BOOKER_INSTRUCTIONS, INSTRUCTIONS, MODEL, QUESTIONS, TOOLS } from './conversation.mjs';

const collector = new URL(process.env.OTEL_EXPORTER_OTLP_ENDPOINT);
Laminar.initialize({
  projectApiKey: 'none',
  baseUrl: `http://${collector.hostname}`,
  httpPort: Number(collector.port),
  forceHttp: true,
  instrumentModules: { OpenAI },
});
const client = new OpenAI();

const tools = {
  ...TOOLS,
  ask_booker: ({ input }) =>
    observe(
      { name: 'booker' },
      ask([{ role: 'system', content: BOOKER_INSTRUCTIONS }], ['timetable']),
      input,
    ),
};

const ask = (messages, names) => async (question) => {
  messages.push({ role: 'user', content: question });
  for (;;) {
    const offered = names.map((name) => ({ type: 'function', function: { name } }));
    const { choices } = await client.chat.completions.create({ model: MODEL, messages, tools: offered });
    const [{ message }] = choices;
    messages.push(message);
    if (!message.tool_calls) return message.content;
    for (const { id, function: call } of message.tool_calls) {
      const result = await observe(
        { name: call.name, spanType: 'TOOL' },
        tools[call.name],
        JSON.parse(call.arguments),
      ).catch((error) => error.message);
      messages.push({ role: 'tool', tool_call_id: id, content: JSON.stringify(result) });
    }
  }
};

const planner = ask(
  [{ role: 'system', content: INSTRUCTIONS }],
  ['get_weather', 'list_museums', 'ask_booker'],
);
for (const question of QUESTIONS) {
  const about = { sessionId: 'chat-1', userId: 'alice', tags: ['beta'], metadata: { plan: 'gold' } };
  await observe({ name: 'planner', ...about }, planner, question);
}
await Laminar.shutdown();
