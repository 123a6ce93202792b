import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { ofKind, runNode, runsOn, startRig, startScopedRig, toolsOf } from './rig.js';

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

  test.each(['streamText', 'ToolLoopAgent'])(
    'a token reads only what comes out of the transforms of %s',
    async (name) => {
      const { model: mock, seen, read } = await startScopedRig(stack);
      const ai = sdk();
      const model = createOpenAI({ baseURL: mock.url, apiKey: 'none' }).chat('gpt-4o-mini');
      const tools = { wait: ai.tool({ inputSchema: z.object({}), execute: async () => 'done' }) };
      // It holds a text back until that is whole, so the model call may have ended by then.
      const censor = () => {
        let text = '';
        return new TransformStream({
          transform(part, controller) {
            if (part.type === 'text-delta') text += part.text;
            if (part.type === 'text-end' && text)
              controller.enqueue({ type: 'text-delta', id: part.id, text: text.replace('Waited', '***') });
            if (part.type !== 'text-delta') controller.enqueue(part);
          },
        });
      };
      const call = { prompt: 'Wait.', experimental_transform: censor };
      const result = await (name === 'streamText'
        ? ai.streamText({ model, tools, stopWhen: ai.stepCountIs(3), ...call })
        : new ai.ToolLoopAgent({ model, tools }).stream(call));
      expect(await result.text).toBe('***: Wait.');
      await seen().toMatchObject({ status: 'SUCCEEDED', streamed: '***: Wait.', answer: '***: Wait.' });
      expect((await read()).everything).not.toContain('Waited');
    },
  );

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

  describe.each(['generateText', 'streamText'])('%s', (operation) => {
    /** Makes the call, and resolves to the conversation after it. */
    async function converse(ai, { messages, ...settings }) {
      const result = await ai[operation]({ messages, stopWhen: ai.stepCountIs(3), ...settings });
      return [...messages, ...((await result.responseMessages) ?? (await result.response).messages)];
    }
    const asking = (content) => [{ role: 'user', content }];
    const inputSchema = z.object({ cents: z.number() });

    test('fails if its output does not fit the schema', async () => {
      const { ai, model, runs } = await start();
      const output = ai.Output.object({ schema: inputSchema });
      const parse = async (prompt) => (await ai[operation]({ model, output, prompt })).output;
      await expect(parse('Say {"cents":"many"}')).rejects.toThrow('No object generated');
      expect(await parse('Say {"cents":5}')).toEqual({ cents: 5 });
      expect(await runs(2)).toMatchObject([
        { status: 'FAILED', errorCount: 1, error: expect.stringMatching('NoObjectGeneratedError') },
        { status: 'SUCCEEDED' },
      ]);
    });

    test.each([
      [true, 'pay SUCCEEDED'],
      [false, 'pay CANCELLED'],
    ])('goes on with a tool whose approval is %s', async (approved, tool) => {
      const { ai, model, runs } = await start();
      const tools = { pay: ai.tool({ inputSchema, needsApproval: true, execute: () => 'paid' }) };
      const messages = await converse(ai, { model, tools, messages: asking('Call pay {"cents":5}') });
      const { approvalId } = messages.at(-1).content.at(-1);
      messages.push({ role: 'tool', content: [{ type: 'tool-approval-response', approvalId, approved }] });
      await converse(ai, { model, tools, messages });
      const found = await runs(2);
      expect(found.map(toolsOf)).toEqual([['pay PAUSED'], [tool]]);
      expect(found[1]).toMatchObject({ status: 'SUCCEEDED', errorCount: 0 });
      expect(ofKind(found[1], 'TOOL')).toMatchObject([{ arguments: { cents: 5 } }]);
    });

    test.each([
      ['text', { status: 'SUCCEEDED', result: 'No card.' }],
      ['error-text', { status: 'FAILED', error: 'No card.' }],
    ])("has the browser's tool as paused, and then with its %s", async (type, tool) => {
      const { ai, model, runs } = await start();
      const tools = { pay: ai.tool({ inputSchema }) };
      const messages = await converse(ai, { model, tools, messages: asking('Call pay {"cents":5}') });
      const { toolCallId } = messages.at(-1).content.at(-1);
      const result = {
        type: 'tool-result',
        toolCallId,
        toolName: 'pay',
        output: { type, value: 'No card.' },
      };
      await converse(ai, { model, tools, messages: [...messages, { role: 'tool', content: [result] }] });
      const [first, second] = await runs(2);
      expect(ofKind(first, 'TOOL')).toMatchObject([{ status: 'PAUSED', arguments: { cents: 5 } }]);
      expect(ofKind(second, 'TOOL')).toMatchObject([tool]);
    });

    test('does not count a tool again whose result an earlier call stopped at', async () => {
      const { ai, model, runs } = await start();
      const tools = { pay: ai.tool({ inputSchema, execute: () => 'paid' }) };
      const stopWhen = ai.stepCountIs(1);
      const messages = await converse(ai, {
        model,
        tools,
        stopWhen,
        messages: asking('Call pay {"cents":5}'),
      });
      await converse(ai, { model, tools, messages });
      expect((await runs(2)).map(toolsOf)).toEqual([['pay SUCCEEDED'], []]);
    });
  });

  test.each(['generateObject', 'streamObject'])(
    '%s fails if its object does not fit the schema',
    async (name) => {
      const { ai, model, runs } = await start();
      const parse = async () => {
        const result = await ai[name]({
          model,
          schema: z.object({ a: z.number() }),
          prompt: 'Say {"a":"b"}',
        });
        for await (const _ of result.partialObjectStream ?? []);
        await result.object;
      };
      await expect(parse()).rejects.toThrow('No object generated');
      expect(await runs(1)).toMatchObject([{ status: 'FAILED' }]);
    },
  );

  test("a ToolLoopAgent's tool with wrong arguments fails, and its own onStepFinish is still called", async () => {
    const { ai, model, runs } = await start();
    const tools = { pay: ai.tool({ inputSchema: z.object({ cents: z.number() }), execute: () => 'paid' }) };
    const onStepFinish = vi.fn();
    await new ai.ToolLoopAgent({ model, tools, onStepFinish }).generate({
      prompt: 'Call pay {',
      onStepFinish,
    });
    expect(ofKind((await runs(1))[0], 'TOOL')).toMatchObject([
      { status: 'FAILED', error: expect.stringMatching('Invalid input for tool pay') },
    ]);
    expect(onStepFinish).toHaveBeenCalledTimes(4);
  });

  test("a note in a stream's onFinish is in the run, and is not its answer", async () => {
    const { model: mock, seen } = await startScopedRig(stack);
    const ai = sdk();
    const model = createOpenAI({ baseURL: mock.url, apiKey: 'none' }).chat('gpt-4o-mini');
    const noted = Promise.withResolvers();
    async function onFinish() {
      await stack.flush();
      noted.resolve(ai.generateText({ model, prompt: 'Say HUSH' }));
      await noted.promise;
    }
    const respond = () => ai.streamText({ model, prompt: 'Say hi', onFinish }).toTextStreamResponse();
    expect(await stack.withRun({ threadId: 'chat' }, respond).text()).toBe('hi');
    await noted.promise;
    await seen().toMatchObject({
      status: 'SUCCEEDED',
      request: 'Say hi',
      answer: 'hi',
      spans: { nodes: expect.objectContaining({ length: 5 }) },
      everything: expect.not.stringMatching('HUSH'),
    });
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
