import { once } from 'node:events';
import { BasicTracerProvider } from '@opentelemetry/sdk-trace-base';
import express from 'express';
import { describe, expect, it, onTestFinished } from 'vitest';
import { EventailSpanProcessor } from '../../src/adapters/otel/index.js';
import { createClient } from '../../src/client/index.js';
import { createEventail } from '../../src/index.js';
import { containing, editor, note, play, playTail, ready, results, type } from '../graphiql/pages.js';
import { ROOT, run } from '../package/support.js';
import { NO_BROWSER } from '../support/browser.js';
import { query } from '../support/clients.js';
import { fixture, runCli, spawnCli } from '../support/servers.js';
import { agentRun, texts, toolCall, visit } from '../viewer/pages.js';

const TOKEN = 'writer-secret';
const AS_WRITER = { authorization: `Bearer ${TOKEN}` };

/** An app with Eventail below a path. `strays` lists the requests that Eventail left to the app. */
async function mount(options = {}) {
  const basePath = '/admin/eventail';
  const eventail = await createEventail({ store: 'memory', logLevel: 'silent', basePath, ...options });
  const strays = [];
  const app = express()
    .use(eventail.handleRequest)
    .get('/sign-in', (_, response) => response.cookie('user', 'staff', { httpOnly: true }).redirect(basePath))
    .use((request, response) => {
      if (request.url !== '/favicon.ico') strays.push(request.url);
      response.sendStatus(404);
    });
  const http = app.listen(0, '127.0.0.1').on('upgrade', eventail.handleUpgrade);
  await once(http, 'listening');
  onTestFinished(async () => {
    await eventail.close();
    http.close().closeAllConnections();
  });
  const origin = `http://127.0.0.1:${http.address().port}`;
  return { eventail, origin, url: origin + basePath, strays };
}

describe('below a base path', () => {
  it.each(['', '/', '/graphql'])('the client publishes and subscribes, with %j after it', async (ending) => {
    const { url } = await mount({ token: TOKEN });
    const client = createClient({ url: url + ending, token: TOKEN });
    onTestFinished(() => client.close());
    const events = client.iterate('subscription { events { id } }');
    const id = client.publish({ type: 'note' });
    expect((await events.next()).value).toEqual({ events: { id } });
  });

  it('the adapters send their events, also as the process exits', async () => {
    const { url, strays } = await mount({ token: TOKEN });
    const processor = new EventailSpanProcessor({ url, token: TOKEN });
    const provider = new BasicTracerProvider({ spanProcessors: [processor] });
    provider
      .getTracer('test')
      .startSpan('traced', { attributes: { 'openinference.span.kind': 'AGENT' } })
      .end();
    await provider.shutdown();
    const program = `import * as ai from 'ai';
      import { instrument, withRun } from 'eventail/ai-sdk';
      instrument(ai);
      await withRun({ request: 'Declared' }, async () => 'Done');
      process.exit();`;
    await run(process.execPath, ['--input-type=module', '--eval', program], {
      cwd: ROOT,
      env: { ...process.env, EVENTAIL_URL: url, EVENTAIL_TOKEN: TOKEN },
    });
    const { runs } = await query(url, '{ runs { nodes { status } } }', {}, AS_WRITER);
    expect(runs.nodes).toEqual([{ status: 'SUCCEEDED' }, { status: 'SUCCEEDED' }]);
    expect(strays).toEqual([]);
  });

  it('the commands import, export, trace and tail', async () => {
    const { url, eventail, strays } = await mount({ token: TOKEN });
    const remote = ['--url', url, '--token', TOKEN];
    await eventail.publish(agentRun('r', 'Mounted'));
    expect((await runCli(['export', ...remote])).stdout).toContain('Mounted');
    expect((await runCli(['trace', 'r', ...remote])).stdout).toContain('worker');
    const tail = spawnCli(['tail', '--json', '-n', '2', ...remote]);
    await expect.poll(() => tail.stdout).toContain('Mounted');
    await eventail.publish([note('Live')]);
    await expect.poll(() => tail.stdout).toContain('Live');
    const imported = await runCli(['import', fixture('recordings/ai7.traces.jsonl'), ...remote]);
    expect(imported.code).toBe(0);
    expect(strays).toEqual([]);
  });
});

describe.skipIf(NO_BROWSER)("the pages, below a base path and behind an app's sign-in", () => {
  const authenticate = ({ headers }) => (headers.cookie === 'user=staff' ? { can: ['READ', 'SCORE'] } : null);

  it('follow a run, score it and subscribe in GraphiQL, with no token', async () => {
    const { eventail, origin, url, strays } = await mount({ authenticate });
    const { page, expectClean } = await visit(`${origin}/sign-in`);
    await texts(page, '.connection').toEqual(['Live']);
    await eventail.publish(agentRun('r', 'Mounted', null));
    await page.getByText('Mounted').click();
    await eventail.publish(toolCall('r', 'live'));
    await texts(page, '.span-list .label').toEqual(['worker', 'live']);
    await page.getByRole('button', { name: 'Score' }).click();
    await page.getByLabel('Value').fill('1');
    await page.keyboard.press('Enter');
    await texts(page, '.chip.score').toEqual(['quality1']);

    await page.goto(`${url}/graphql`);
    await ready(page);
    await type(page, 'query', '{ runs { nodes { title } } }');
    await play(page);
    await editor(page, 'result').toMatch('Mounted');
    await playTail(page);
    await eventail.publish([note('By cookie')]);
    await results(page).toEqual(containing('By cookie'));
    expectClean();
    expect(strays).toEqual([]);
  }, 120_000);

  it('tell a visitor to sign in, and show nothing until then', async () => {
    const { eventail, origin, url } = await mount({ authenticate });
    await eventail.publish(agentRun('r', 'Private'));
    const { page } = await visit(url);
    await page.getByText('sign in there').waitFor();
    expect(await page.content()).not.toContain('Private');
    await page.goto(`${origin}/sign-in`);
    await page.getByText('Private').waitFor();
  });
});
