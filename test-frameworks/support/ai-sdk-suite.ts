import { expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { ofKind, startRig } from './rig.js';

/** What the shared suite's agent does not use, in either version of the AI SDK. `sdk()` gives the module to call. */
export function aiSdkSuite(stack, sdk, createOpenAI) {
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
