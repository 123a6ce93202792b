import { expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { ofKind, runNode, runsOn, startRig } from './rig.js';

/** What the shared suite's agent does not use, in either version of the AI SDK. `sdk()` gives the module to call. */
export function aiSdkSuite(stack, sdk, createOpenAI, stackName) {
  async function start() {
    const rig = await startRig(stack);
    const openai = createOpenAI({ baseURL: rig.model.url, apiKey: 'none' });
    return { ...rig, openai, model: openai.chat('gpt-4o-mini'), mock: rig.model, ai: sdk() };
  }

  test('a streaming ToolLoopAgent is recorded, with a tool that yields and a model chosen for one step', async () => {
    const { ai, model, openai, runs } = await start();
    const wait = ai.tool({
      inputSchema: z.object({}),
      async *execute() {
        yield 'working';
        yield 'done';
      },
    });
    const prepareStep = ({ stepNumber }) => (stepNumber === 1 ? { model: openai.chat('gpt-5') } : undefined);
    const result = await new ai.ToolLoopAgent({ model, tools: { wait }, prepareStep }).stream({
      prompt: 'Wait.',
    });
    expect(await result.text).toBe('Waited: Wait.');
    const [run] = await runs(1);
    expect(run).toMatchObject({ status: 'SUCCEEDED', answer: 'Waited: Wait.' });
    expect(ofKind(run, 'TOOL')).toMatchObject([{ result: 'done' }]);
    expect(ofKind(run, 'MODEL').map(({ name }) => name)).toEqual(['gpt-4o-mini', 'gpt-5']);
  });

  test.each(['generateObject', 'streamObject'])(
    '%s is recorded, with a model named by its id',
    async (name) => {
      const { ai, openai, runs } = await start();
      vi.stubGlobal('AI_SDK_DEFAULT_PROVIDER', openai);
      onTestFinished(() => void vi.unstubAllGlobals());
      const result = await ai[name]({
        model: 'gpt-5',
        schema: z.object({ a: z.number() }),
        prompt: 'Say {"a":1}',
      });
      for await (const _ of result.partialObjectStream ?? []);
      expect(await result.object).toEqual({ a: 1 });
      expect(await runs(1)).toMatchObject([
        { status: 'SUCCEEDED', answer: '{"a":1}', usage: { inputTokens: 1000 } },
      ]);
    },
  );

  test("streamObject's text shows while the model is blocked", async () => {
    const { ai, model, mock, url, runs } = await start();
    const gate = Promise.withResolvers();
    mock.beforeWord = (index) => index === 1 && gate.promise;
    const result = ai.streamObject({ model, schema: z.object({ a: z.number() }), prompt: 'Say {"a": 1}' });
    const read = Array.fromAsync(result.partialObjectStream);
    const texts = async () =>
      (await runsOn(url)).flatMap((run) => ofKind(run, 'MODEL').map(({ text }) => text));
    await expect.poll(texts).toEqual(['{"a": ']);
    gate.resolve();
    await read;
    expect(await runs(1)).toMatchObject([{ status: 'SUCCEEDED', answer: '{"a": 1}' }]);
  });

  test('embeddings are model calls, with their tokens', async () => {
    const { ai, runs } = await start();
    const model = Object.freeze({
      specificationVersion: 'v3',
      provider: 'mock',
      modelId: 'small',
      maxEmbeddingsPerCall: 1,
      doEmbed: async () => ({ embeddings: [[1]], usage: { tokens: 8 }, warnings: [] }),
    });
    await ai.embed({ model, value: 'Porto' });
    await ai.embedMany({ model, values: ['Porto', 'Braga'] });
    const found = await runs(2);
    expect(found).toMatchObject(
      [8, 16].map((inputTokens) => ({ status: 'SUCCEEDED', usage: { inputTokens } })),
    );
    expect(ofKind(found[0], 'MODEL')).toMatchObject([{ name: 'small' }]);
  });

  test('a retry through middleware costs one error, and structured output is the answer', async () => {
    const { ai, model, runs } = await start();
    const refusals = [
      new ai.APICallError({ message: 'Busy', statusCode: 429, responseHeaders: { 'retry-after-ms': '1' } }),
    ];
    const wrapGenerate = ({ doGenerate }) =>
      refusals.length ? Promise.reject(refusals.pop()) : doGenerate();
    await ai.generateText({
      model: ai.wrapLanguageModel({ model, middleware: { wrapGenerate } }),
      output: ai.Output.object({ schema: z.object({ a: z.number() }) }),
      prompt: 'Say {"a":1}',
    });
    expect(await runs(1)).toMatchObject([
      { status: 'SUCCEEDED', errorCount: 1, answer: '{"a":1}', usage: { inputTokens: 1000 } },
    ]);
  });

  const LONG = 'word '.repeat(100).trim();

  /** Lets seconds pass for the adapter's watch on a reader, and for nothing else. */
  function fakeSeconds() {
    vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
    onTestFinished(() => void vi.useRealTimers());
    return (seconds) => vi.advanceTimersByTime(seconds * 1000);
  }

  test('a stream that its reader leaves is cancelled, and succeeds if it is read after all', async () => {
    const { ai, model, url, runs } = await start();
    const pass = fakeSeconds();
    const result = ai.streamText({ model, prompt: `Say ${LONG}` });
    for await (const _ of result.textStream) break;
    const status = async () => {
      pass(5);
      await stack.flush();
      return (await runsOn(url))[0]?.status;
    };
    await expect.poll(status).toBe('CANCELLED');
    expect(await result.text).toBe(LONG);
    await expect.poll(status).toBe('SUCCEEDED');
    const [run] = await runs(1);
    expect(run).toMatchObject({ answer: LONG, spans: [{ status: 'SUCCEEDED' }, { status: 'SUCCEEDED' }] });
  });

  test('a slow model, tool or prepareStep is not taken for a reader that has left', async () => {
    const { ai, model, mock, url, runs } = await start();
    const pass = fakeSeconds();
    const statuses = [];
    const dawdle = async () => {
      await stack.flush();
      await runsOn(url);
      pass(60);
      await stack.flush();
      statuses.push((await runsOn(url))[0].status);
    };
    mock.beforeWord = (index) => index === 1 && dawdle();
    const tools = { wait: ai.tool({ inputSchema: z.object({}), execute: dawdle }) };
    const prepareStep = ({ stepNumber }) => (stepNumber === 1 ? dawdle() : undefined);
    await ai.streamText({ model, tools, prepareStep, prompt: 'Wait.', stopWhen: ai.stepCountIs(2) }).text;
    expect(statuses).toEqual(['RUNNING', 'RUNNING', 'RUNNING']);
    expect(await runs(1)).toMatchObject([{ status: 'SUCCEEDED' }]);
  });

  test('a script that leaves its stream and ends has cancelled it', async () => {
    const { mock, url } = await start();
    const [sdkName, providerName] =
      stackName === 'ai-sdk-6' ? ['ai-6', 'ai-6-openai'] : ['ai', '@ai-sdk/openai'];
    const script = `const { streamText } = require('eventail/ai-sdk').instrument(require('${sdkName}'));
      const model = require('${providerName}').openai.chat('gpt-4o-mini');
      (async () => { for await (const _ of streamText({ model, prompt: 'Say ${LONG}' }).textStream) break; })();`;
    await runNode(['--input-type=commonjs', '--eval', script], {
      EVENTAIL_URL: url,
      OPENAI_BASE_URL: mock.url,
    });
    expect(await runsOn(url)).toMatchObject([{ status: 'CANCELLED' }]);
  });

  test('settings that the SDK refuses leave no run running', async () => {
    const { ai, model, url } = await start();
    expect(() => ai.streamText({ model, prompt: 'Say hi', maxRetries: -1 })).toThrow('maxRetries');
    await stack.flush();
    expect((await runsOn(url)).map(({ status }) => status)).toEqual(
      stackName === 'ai-sdk-6' ? ['FAILED'] : [],
    );
  });

  test('an image is kept as an image', async () => {
    const { ai, model, runs } = await start();
    const image = { type: 'file', mediaType: 'image/png', data: new Uint8Array(100).fill(7) };
    await ai.generateText({
      model,
      messages: [{ role: 'user', content: [{ type: 'text', text: 'Say hi' }, image] }],
    });
    const [run] = await runs(1);
    const uri = `data:image/png;base64,${Buffer.from(image.data).toString('base64')}`;
    for (const span of run.spans) expect(span.input[0].parts.at(-1)).toEqual({ uri });
  });

  test('a stream that runs out of time fails', async () => {
    const { ai, model, mock, runs } = await start();
    mock.beforeWord = () => new Promise(() => {});
    await ai
      .streamText({ model, prompt: 'Say hi', timeout: 200, onError() {} })
      .consumeStream({ onError() {} });
    expect(await runs(1)).toMatchObject([{ status: 'FAILED', error: expect.stringMatching('Timeout') }]);
  });

  test('a call whose telemetry is switched off is left out', async () => {
    const { ai, model, runs } = await start();
    await ai.generateText({ model, prompt: 'Say no', experimental_telemetry: { isEnabled: false } });
    await ai.generateText({ model, prompt: 'Say yes' });
    expect(await runs(1)).toMatchObject([{ answer: 'yes' }]);
  });
}
