import { setTimeout as sleep } from 'node:timers/promises';
import { createOpenAI as openai7 } from '@ai-sdk/openai';
import { ChatOpenAI } from '@langchain/openai';
import { createOpenAI as openai6 } from 'ai-6-openai';
import { describe, expect, test } from 'vitest';
import { query } from '../test/support/clients.js';
import * as version6 from './stacks/ai-sdk-6.mjs';
import * as version7 from './stacks/ai-sdk-7.mjs';
import * as langchain from './stacks/langchain.mjs';
import { ofKind, runNode, runsOn, startBoth, startRig } from './support/rig.js';

async function lastEventOn(url) {
  return (await query(url, '{ events(first: 1000) { nodes { type } } }')).events.nodes.at(-1).type;
}

describe.each([
  [6, version6, openai6],
  [7, version7, openai7],
])('with AI SDK %i, a run', (_, stack, createOpenAI) => {
  async function start() {
    const rig = await startRig(stack);
    const model = createOpenAI({ baseURL: rig.model.url, apiKey: 'none' }).chat('gpt-4o-mini');
    const ai = stack.returned ?? stack.ai;
    const generate = (prompt) => ai.generateText({ model, prompt, maxRetries: 0 });
    return {
      ...rig,
      ai,
      generate,
      stream: (more) => ai.streamText({ model, prompt: 'Say hello there', ...more }),
    };
  }

  test('ends after a call that onFinish makes late, though the function has long returned', async () => {
    const { url, runs, generate, stream } = await start();
    await stack.withRun({}, (_, run) => {
      const onFinish = () => sleep(50).then(() => run.internal(() => generate('Say a note')));
      return { read: stream({ onFinish }).consumeStream() };
    }).read;
    const [run] = await runs(1);
    expect(ofKind(run, 'AGENT')).toHaveLength(2);
    expect(await lastEventOn(url)).toBe('run_complete');
  });

  test('ends after the calls that a returned response starts later', async () => {
    const { url, ai, runs, generate, stream } = await start();
    const response = stack.withRun({}, () => {
      const execute = async ({ writer }) => {
        await sleep(50).then(() => generate('Say fine'));
        await sleep(50);
        writer.merge(stream().toUIMessageStream());
      };
      return ai.createUIMessageStreamResponse({ stream: ai.createUIMessageStream({ execute }) });
    });
    expect(await response.text()).toMatch('hello');
    expect(await runs(1)).toMatchObject([{ status: 'SUCCEEDED', answer: 'hello there' }]);
    expect(await lastEventOn(url)).toBe('run_complete');
  });

  test('fails with a stream that starts as its function returns', async () => {
    const { runs, generate, stream } = await start();
    const { result } = await stack.withRun({}, async () => {
      await generate('Say fine');
      return { result: stream({ prompt: 'Fail.', maxRetries: 0, onError() {} }) };
    });
    await result.consumeStream();
    expect(await runs(1)).toMatchObject([{ status: 'FAILED', errorCount: 1 }]);
  });

  test('is cancelled if nobody reads its response', async () => {
    const { runs, stream } = await start();
    stack.withRun({}, () => stream({ prompt: `Say ${'word '.repeat(300)}` }).toUIMessageStreamResponse());
    expect(await runs(1)).toMatchObject([{ status: 'CANCELLED' }]);
  });
});

test("a run is cancelled if nobody reads its LangChain model's stream", async () => {
  const { model, runs } = await startRig(langchain);
  const chat = new ChatOpenAI({
    model: 'gpt-4o-mini',
    apiKey: 'none',
    configuration: { baseURL: model.url },
  });
  await langchain.withRun({}, () => chat.stream('Say hello there'));
  expect(await runs(1)).toMatchObject([{ status: 'CANCELLED' }]);
});

describe.each(['ai-sdk-6', 'ai-sdk-7', 'openai-agents', 'langchain'])('%s', (name) => {
  async function runProgram(program) {
    const { url, model } = await startBoth();
    const script = `import * as stack from './stacks/${name}.mjs';
      const url = '${url}', createAgent = (options) => stack.createAgent('${model.url}', options);
      ${program}`;
    const ending = await runNode(['--input-type=module', '--eval', script], { EVENTAIL_URL: url }).catch(
      (error) => error,
    );
    return { url, ending };
  }

  test('a rejection that ends the process fails the run that is under way', async () => {
    const { url, ending } = await runProgram(`stack.instrument();
      const wait = () => new Promise(() => void Promise.reject(new Error('Boom')));
      setInterval(() => {}, 1000);
      await stack.withRun({}, () => createAgent({ wait })('Wait.'));`);
    expect(ending).toMatchObject({ code: 1 });
    expect(await runsOn(url)).toMatchObject([{ status: 'FAILED', error: 'Boom', errorCount: 1 }]);
  });

  test("an exporter's copies of two users' work in one trace land in each user's run", async () => {
    const { url, ending } = await runProgram(`
      import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-http';
      import { BatchSpanProcessor, NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
      const exporter = new OTLPTraceExporter({ url: url + '/v1/traces' });
      const provider = new NodeTracerProvider({ spanProcessors: [new BatchSpanProcessor(exporter)] });
      provider.register();
      await stack.trace();
      stack.instrument();
      const serve = (user) => stack.withRun({ labels: { user } }, () => createAgent()('Wait for ' + user + '-text'));
      await provider.getTracer('app').startActiveSpan('job', async (span) => {
        await Promise.all(['ann', 'bob'].map(serve));
        span.end();
      });
      await provider.shutdown();`);
    expect(ending).toMatchObject({ stderr: '' });
    const runs = await runsOn(url);
    expect(runs).toHaveLength(3);
    for (const user of ['ann', 'bob']) {
      const run = runs.find(({ labels }) => labels.user === user);
      expect(run).toMatchObject({ status: 'SUCCEEDED', usage: { inputTokens: 2000 } });
      expect(run.spans.filter(({ depth }) => depth === 0)).toMatchObject([{ kind: 'RUN' }]);
      expect(['MODEL', 'TOOL'].map((kind) => ofKind(run, kind).length)).toEqual([2, 1]);
      const { events } = await query(
        url,
        `{ events(first: 1000, filter: { text: "${user}-text" }) { nodes { runId metadata } } }`,
      );
      expect(new Set(events.nodes.map(({ runId }) => runId))).toEqual(new Set([run.id]));
      expect(events.nodes.some(({ metadata }) => metadata.otel)).toBe(true);
    }
  });
});
