import { readdirSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { NO_BROWSER } from '../support/browser.js';
import { query } from '../support/clients.js';
import { fixture, runCli, startServer } from '../support/servers.js';
import { agentRun, delta, go, modelCall, texts, visit } from './pages.js';

const PIXEL =
  'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';
const said = (role, text) => ({ role, parts: [{ type: 'text', text }] });

describe.skipIf(NO_BROWSER)('a model call in the viewer', () => {
  it('shows its settings, tools, finish reason and sources, and links only to web pages', async () => {
    const server = await startServer();
    const sources = [
      { type: 'source', url: 'https://example.com/oslo', title: '<b>Oslo</b>' },
      { type: 'source', url: 'javascript:alert(1)' },
    ];
    const [request, response] = modelCall(
      'r',
      'one',
      [said('user', 'Weather?')],
      [{ role: 'assistant', parts: sources }],
    );
    Object.assign(request.details, {
      settings: { temperature: 0.25 },
      tool_definitions: [{ name: 'weather' }],
    });
    response.details.finish_reason = 'length';
    await server.publish([...agentRun('r', 'Weather?', null), request, response]);
    const { page, expectClean } = await visit(`${server.url}/#/runs?run=r&span=r-one`);
    await texts(page, '.output .media').toEqual([
      'Source: <b>Oslo</b> https://example.com/oslo',
      'Source: javascript:alert(1)',
    ]);
    await texts(page, '.output a').toEqual(['https://example.com/oslo']);
    await texts(page, '.folded .clip').toContain('{"temperature":0.25}');
    expect(await page.locator('.inspector .figures').textContent()).toContain('Finish reasonlength');
    await page.getByRole('button', { name: '1 tool offered' }).click();
    await expect
      .poll(() => page.getByLabel('Tool definitions', { exact: true }).textContent())
      .toContain('weather');
    expectClean();
  });

  it('reads as a conversation, with what is new unfolded', async () => {
    const server = await startServer();
    const picture = { type: 'media', mediaType: 'image/png', uri: PIXEL };
    const first = [
      said('system', 'Be brief.'),
      { role: 'user', parts: [{ type: 'text', text: 'Weather?' }, picture] },
    ];
    const call = { type: 'tool_call', callId: 'c1', toolName: 'weather', arguments: { city: 'Oslo' } };
    const asks = { role: 'assistant', parts: [{ type: 'reasoning', text: 'I need a tool.' }, call] };
    const result = {
      role: 'tool',
      parts: [{ type: 'tool_result', callId: 'c1', result: '{"days":[{"celsius":3}]}' }],
    };
    await server.publish([
      ...agentRun('r', 'Weather?', null),
      ...modelCall('r', 'one', first, [asks]),
      ...modelCall('r', 'two', [...first, asks, result], [said('assistant', 'It is **cold**.')]),
    ]);
    const { page, expectClean } = await visit(`${server.url}/#/runs?run=r&span=r-one`, {
      permissions: ['clipboard-read'],
    });
    await texts(page, '[aria-label=Input] .text').toEqual(['Be brief.', 'Weather?']);
    await texts(page, '.output :is(.text, code)').toEqual(['I need a tool.', 'weather', 'Oslo']);
    await expect.poll(() => page.locator('canvas.picture').evaluate(({ width }) => width)).toBe(1);

    await page.keyboard.press('ArrowDown');
    await texts(page, '.folded b').toEqual(['System', '1 earlier message']);
    await texts(page, '.new :is(.verb, header code, .literal)').toEqual([
      'Calls',
      'weather',
      'Result of',
      'weather',
      '3',
    ]);
    await page.getByRole('button', { name: 'Copy days' }).click();
    expect(JSON.parse(await page.evaluate(() => navigator.clipboard.readText()))).toEqual([{ celsius: 3 }]);
    await page.getByRole('button', { name: '1 earlier message' }).click();
    await texts(page, '.folded .text').toEqual(['Weather?']);
    await texts(page, '.output strong').toEqual(['cold']);
    await page.getByLabel('Markdown').uncheck();
    await texts(page, '.output .text').toEqual(['It is **cold**.']);

    const { x } = await page.locator('.inspector').boundingBox();
    await page.mouse.move(x, 400);
    await page.mouse.down();
    await page.mouse.move(500, 400);
    await page.mouse.up();
    await page.reload();
    expect((await page.locator('.inspector').boundingBox()).x).toBeCloseTo(500, 0);
    expectClean();
  });

  it('draws Markdown with no markup from the text, and asks for nothing that it names', async () => {
    const server = await startServer();
    const answer = [
      '<script>document.title = "run"</script><b>raw</b>',
      `![tracker](${server.url}/pixel.png) [bad](javascript:alert(1)) [near](/graphql) [good](https://example.com/a)`,
      '| a |\n|:-:|\n| `b` |',
    ].join('\n\n');
    const remote = {
      role: 'user',
      parts: [{ type: 'media', mediaType: 'image/png', uri: `${server.url}/pixel.png` }],
    };
    await server.publish([
      ...agentRun('r', 'Go'),
      ...modelCall('r', 'm', [remote], [said('assistant', answer)]),
    ]);
    const { page, expectClean } = await visit(`${server.url}/#/runs?run=r&span=r-m`);
    await texts(page, '.output .text td code').toEqual(['b']);
    await texts(page, '.output .text p').toContain('<script>document.title = "run"</script><b>raw</b>');
    const tags = await page
      .locator('.output .text *')
      .evaluateAll((all) => [...new Set(all.map(({ localName }) => localName))]);
    expect(tags.sort()).toEqual(['a', 'code', 'p', 'table', 'tbody', 'td', 'th', 'thead', 'tr']);
    await texts(page, '.output .text a').toEqual(['[Image: tracker]', 'good']);
    expect(
      await page.evaluate(() =>
        performance
          .getEntriesByType('resource')
          .map(({ name }) => name)
          .join(),
      ),
    ).not.toContain('pixel');
    expectClean();
  });

  it('keeps a selection while text streams, all of it when it ends, and turns apart', async () => {
    const server = await startServer();
    const long = 'word '.repeat(4000);
    await server.publish([
      ...agentRun('r', 'Talk', null),
      ...modelCall('r', 'one', [], []).toSpliced(1, 0, delta('r', 'r-one', 'First turn.')),
      ...modelCall('r', 'two', []),
      delta('r', 'r-two', 'Second '),
    ]);
    const { page, expectClean } = await visit(`${server.url}/#/runs?run=r`);
    await page.locator('.run-text p').selectText();
    await server.publish([delta('r', 'r-two', long)]);
    await texts(page, '.tabs small').toEqual(['7']);
    expect(await page.evaluate(() => String(getSelection()).trim())).toBe('Second');
    await page.evaluate(() => getSelection().removeAllRanges());
    await server.publish([
      delta('r', 'r-two', 'end'),
      modelCall('r', 'two', [], [])[1],
      agentRun('r', '')[1],
    ]);
    await texts(page, '.run-head .badge, .run-text .text').toEqual(['Succeeded', `Second ${long}end`]);
    await page.locator('.span-list .row').first().click();
    await texts(page, '.output .text').toEqual(['First turn.', expect.stringMatching(/^Second word/)]);
    expectClean();
  });

  it("shows the prompt and the answer of each recorded framework's last call, and what a limit left out", async () => {
    const { url } = await startServer();
    const files = readdirSync(fixture('recordings')).filter((name) => name.endsWith('.jsonl'));
    expect(
      (await runCli(['import', '--url', url, ...files.map((name) => fixture(`recordings/${name}`))])).code,
    ).toBe(0);
    const { runs } = await query(
      url,
      `{ runs { nodes { id labels spans(filter: { kind: [MODEL] }) { nodes { id omissions input { role } output { text } } } } } }`,
    );
    const latest = new Map(
      runs.nodes
        .toReversed()
        // Claude Code sends no prompts.
        .filter(({ spans, labels }) => spans.nodes.length > 0 && labels.service !== 'claude-code')
        .map((run) => [run.labels.service, run]),
    );
    expect(latest.size).toBeGreaterThan(10);
    const { page, expectClean } = await visit(url);
    for (const { id, spans } of latest.values()) {
      const call = spans.nodes.at(-1);
      await go(page, `#/runs?run=${id}&span=${call.id}`);
      await page.locator(`[data-run="${id}"] .span-list`).waitFor();
      await texts(page, '[aria-label=Input] h3 small').toEqual([
        expect.stringMatching(`^${call.input.length} message`),
      ]);
      await texts(page, '.output .parts > .text').toEqual(call.output.flatMap(({ text }) => text ?? []));
      await texts(page, '.inspector .notice.omission').toEqual(call.omissions);
    }

    await go(page, `#/runs?run=${latest.get('mastra').id}`);
    await texts(page, '.span-list .kind').toEqual([
      'agent',
      'model',
      'tool',
      'agent',
      'model',
      'tool',
      'model',
      'model',
    ]);
    await expect.poll(() => page.locator('.span-list .first-token:not(:empty)').count()).toBe(4);
    await page.getByRole('button', { name: 'Show 25 operations' }).click();
    await texts(page, '.span-list .kind').toContain('op');
    expectClean();
  });
});
