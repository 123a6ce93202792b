import { describe, expect, test } from 'vitest';
import { sendRecording } from '../support/cases.js';
import { query } from '../support/clients.js';
import { fixture, startServer } from '../support/servers.js';
import { json, own, read, says, summarize } from './support.js';

const TOOL = { type: 'function', function: { name: 'weather', parameters: { type: 'object' } } };
const ASKED = [{ role: 'user', content: 'Weather?' }];
const REQUEST = { model: 'm', messages: ASKED, temperature: 0, max_completion_tokens: 50, tools: [TOOL] };
const RESPONSE = { choices: [{ finish_reason: 'length', message: { role: 'assistant', content: 'Cold.' } }] };
const SETTINGS = { temperature: 0, max_tokens: 50 };

describe('settings, tools and the finish reason', () => {
  test.each(
    Object.entries({
      GenAI: {
        'gen_ai.operation.name': 'chat',
        'gen_ai.request.model': 'm',
        'gen_ai.request.temperature': 0,
        'gen_ai.request.max_tokens': 50,
        'gen_ai.tool.definitions': json([TOOL]),
        'gen_ai.response.finish_reasons': ['length'],
      },
      'AI SDK 6': {
        'ai.operationId': 'ai.generateText.doGenerate',
        'ai.settings.temperature': 0,
        'ai.settings.maxOutputTokens': 50,
        'ai.settings.context.user': 'ann',
        'gen_ai.request.max_tokens': 50,
        'ai.prompt.tools': [json(TOOL)],
        'ai.response.finishReason': 'length',
      },
      OpenInference: {
        'openinference.span.kind': 'LLM',
        'llm.invocation_parameters': json({ ...SETTINGS, stop: null, api_key: 'k', extra_headers: { a: 1 } }),
        'llm.tools.0.tool.json_schema': json(TOOL),
        'output.value': json(RESPONSE),
      },
      Logfire: { 'logfire.span_type': 'span', request_data: json(REQUEST), response_data: json(RESPONSE) },
      MLflow: {
        'mlflow.spanType': '"CHAT_MODEL"',
        'mlflow.spanInputs': json(REQUEST),
        'mlflow.spanOutputs': json(RESPONSE),
      },
      Langfuse: {
        'langfuse.observation.type': 'generation',
        'langfuse.observation.model.parameters': json(SETTINGS),
        'langfuse.observation.input': json({ messages: ASKED, tools: [TOOL] }),
        'langfuse.observation.output': json(RESPONSE),
      },
      LangSmith: {
        'langsmith.span.kind': 'llm',
        'gen_ai.prompt': json(REQUEST),
        'gen_ai.response.finish_reasons': 'length, length',
      },
      LangChain: {
        'langsmith.span.kind': 'llm',
        'langsmith.metadata.ls_provider': 'openai',
        'langsmith.metadata.ls_temperature': 0,
        'langsmith.metadata.ls_max_tokens': 50,
        'gen_ai.tool.definitions': json([TOOL]),
        'gen_ai.completion': json({ generations: [[{ generation_info: { finish_reason: 'length' } }]] }),
      },
      'Google ADK': {
        'gen_ai.operation.name': 'generate_content',
        'gcp.vertex.agent.llm_request': json({
          config: { temperature: 0, max_output_tokens: 50, tools: [TOOL] },
        }),
        'gcp.vertex.agent.llm_response': json({ finish_reason: 'length' }),
      },
      'Pydantic AI': {
        'logfire.json_schema': '{}',
        'gen_ai.operation.name': 'chat',
        'gen_ai.request.temperature': 0,
        'gen_ai.request.max_tokens': 50,
        model_request_parameters: json({ function_tools: [TOOL] }),
        'gen_ai.output.messages': json([{ role: 'assistant', parts: [], finish_reason: 'length' }]),
      },
    }),
  )('are read from %s', (_, attributes) => {
    const { settings, toolDefinitions, finishReason } = read(attributes);
    expect([settings, toolDefinitions, finishReason]).toEqual([SETTINGS, [TOOL], 'length']);
  });

  test("are read from OpenLLMetry's numbered attributes", () => {
    const span = read({
      'llm.request.type': 'chat',
      'llm.top_k': 3,
      'llm.headers': "{'authorization': 'k'}",
      'llm.request.functions.0.name': 'weather',
      'llm.request.functions.0.parameters': '{"type":"object"}',
      'gen_ai.completion.0.finish_reason': 'stop',
    });
    expect([span.settings, span.toolDefinitions, span.finishReason]).toEqual([
      { top_k: 3 },
      [TOOL.function],
      'stop',
    ]);
  });

  test("are read from Eventail's own events", () => {
    const span = summarize([
      own('model_request', { settings: { mine: 1 }, tool_definitions: [TOOL] }),
      own('model_response', { finish_reason: 'stop' }),
    ]);
    expect([span.settings, span.toolDefinitions, span.finishReason]).toEqual([{ mine: 1 }, [TOOL], 'stop']);
  });

  test.each(['TOOL', 'CHAIN'])("are not taken from the application's data in a %s", (kind) => {
    const data = json({ temperature: 21, tools: ['saw'], stop_reason: 'private' });
    const span = read({ 'openinference.span.kind': kind, 'input.value': data, 'output.value': data });
    expect([span.settings, span.toolDefinitions, span.finishReason]).toEqual([null, null, null]);
  });

  test.each([
    ['adk', 'STOP', false],
    ['ai5', 'tool-calls', true],
    ['ai6', 'tool-calls', true],
    ['ai7', 'tool-calls', true],
    ['langgraph', 'tool_calls', true],
    ['mastra', 'tool-calls', false],
    ['openai-agents', 'stop', true],
    ['otel-openai', 'tool_calls', false],
    ['strands', 'toolUse', false],
    ['traceloop', 'tool_call', true],
  ])('are read from the recording of %s', async (name, reason, hasTools) => {
    const { url } = await startServer();
    await sendRecording(url, fixture(`recordings/${name}.traces.jsonl`));
    const { spans } = await query(
      url,
      '{ spans(filter: { kind: [MODEL] }) { nodes { finishReason toolDefinitions } } }',
    );
    expect(spans.nodes.map(({ finishReason }) => finishReason?.toLowerCase())).toContain(
      reason.toLowerCase(),
    );
    if (hasTools) expect(json(spans.nodes)).toContain('get_weather');
  });
});

describe('sources', () => {
  const [url, title] = ['https://example.com/oslo', 'Oslo'];
  const cited = [says('assistant', 'Cold.', { type: 'source', url, title })];
  const text = { type: 'text', text: 'Cold.' };
  const assistant = (...content) => ({ role: 'assistant', content });
  const annotation = { type: 'url_citation', url, title };
  const chat = { role: 'assistant', content: 'Cold.', annotations: [{ url_citation: { url, title } }] };

  test.each(
    Object.entries({
      'the AI SDK': assistant(text, { type: 'source', sourceType: 'url', id: 's', url, title }),
      "OpenAI's chat": { choices: [{ message: chat }] },
      "OpenAI's responses": { output: [assistant({ ...text, annotations: [annotation, annotation] })] },
      Anthropic: assistant({ ...text, citations: [{ type: 'web_search_result_location', url, title }] }),
      Gemini: {
        candidates: [
          {
            content: { role: 'model', parts: [{ text: 'Cold.' }] },
            groundingMetadata: { groundingChunks: [{ web: { uri: url, title } }] },
          },
        ],
      },
      Bedrock: assistant({
        citationsContent: {
          content: [{ text: 'Cold.' }],
          citations: [{ title, location: { web: { url } } }],
        },
      }),
      Perplexity: {
        choices: [{ message: assistant(text) }],
        citations: [url],
        search_results: [{ url, title }],
      },
    }),
  )('are read from %s, each once, and are no part of the answer', (_, response) => {
    const span = summarize([own('model_request'), own('model_response', { messages: [response] })]);
    expect([span.output, span.answer]).toEqual([cited, 'Cold.']);
  });

  test("come from the raw response where the producer's messages lack them", () => {
    const span = read({
      'openinference.span.kind': 'LLM',
      'llm.output_messages.0.message.role': 'assistant',
      'llm.output_messages.0.message.content': 'Cold.',
      'output.value': json({ choices: [{ message: chat }] }),
    });
    expect(span.output).toEqual(cited);
  });
});
