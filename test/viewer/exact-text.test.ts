import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { NO_BROWSER } from '../support/browser.js';
import { startServer } from '../support/servers.js';
import { agentRun, delta, go, modelCall, texts, visit } from './pages.js';

const said = (role, text) => ({ role, parts: [{ type: 'text', text }] });

/** What Markdown, HTML or JSON would make something of. */
const SYNTAX = [
  ...['*', '**', '_', '__', '`', '```', '~~', '#', '- ', '1. ', '> ', '---', '|', '\\', '\\n', '\\u0041'],
  ...[
    '[',
    ']',
    '(',
    ')',
    '{',
    '}',
    '"',
    '<b>',
    '&amp;',
    '[1]: https://example.com',
    '![a](https://example.com)',
  ],
  ...[' ', '    ', '\t', '\n', '\n\n', '\r\n', '\u00a0', '\u202e', 'e\u0301', 'a', '2'],
];
const typed = fc.oneof(
  fc
    .array(
      fc.oneof(
        fc.constantFrom(...SYNTAX),
        fc.constantFrom(...SYNTAX),
        fc.string({ unit: 'grapheme', minLength: 1, maxLength: 3 }),
      ),
      { minLength: 1, maxLength: 25, size: 'max' },
    )
    .map((pieces) => pieces.join('')),
  fc.json({ maxDepth: 2 }),
);
const KNOWN = [
  '2*3*4',
  '__init__.py',
  'See [1]\n\n[1]: https://example.com',
  '{ "a": "x\\ny", "a": 1.0 }',
  '  two  spaces\n\n\n',
];

/** `innerText` is the text as the browser lays it out, so it shows white space that a style has collapsed. */
const onScreen = (page, selector) => expect.poll(() => page.locator(selector).allInnerTexts());

describe.skipIf(NO_BROWSER)('text in the viewer', () => {
  it('shows whatever a user typed, and any prompt, character for character', async () => {
    const samples = [...KNOWN, ...fc.sample(typed, { seed: 26, numRuns: 195 })].filter((text) => text.trim());
    const server = await startServer();
    const turn = (text, index) =>
      agentRun(
        `r${index}`,
        text,
        { details: { response: text } },
        { threadId: 't', timestamp: 1_700_000_000 + index },
      );
    await server.publish(samples.flatMap(turn));
    const { page, expectClean } = await visit(`${server.url}/#/threads?thread=t`);
    for (let shown = 20; shown < samples.length; shown += 20) {
      await expect.poll(() => page.locator('.turn').count()).toBe(shown);
      await page.getByRole('button', { name: 'Show earlier turns' }).click();
    }
    await onScreen(page, '.request').toEqual(samples);
    await page.getByLabel('Markdown').uncheck();
    await onScreen(page, '.answer').toEqual(samples);
    await page.getByLabel('Markdown').check();

    for (let from = 0; from < samples.length; from += 40) {
      const some = samples.slice(from, from + 40);
      const messages = some.map((text, index) => said(index % 2 ? 'system' : 'user', text));
      await server.publish([
        ...agentRun(`call${from}`, 'Go'),
        ...modelCall(`call${from}`, 'm', messages, []),
      ]);
      await go(page, `#/runs?run=call${from}&span=call${from}-m`);
      await onScreen(page, '[aria-label=Input] .parts').toEqual(some);
    }
    expectClean();
  });

  it("formats an answer's Markdown, and leaves alone what only looks like it", async () => {
    const untouched = [
      '2*3*4 and 2**8**2',
      'Edit __init__.py and _private_',
      '[1]: https://example.com/source',
      'SELECT count(*), sum(*) FROM src/*.ts, lib/*.js',
      String.raw`C:\_temp\*.log, \\server, \(x\) and &amp;`,
      'handlers[0](event)',
    ];
    const response = [
      ...untouched,
      '**Bold**, *slanted*, (**near**), ***both*** and 很**重要**的',
      '3. a\n7. b',
    ].join('\n\n');
    const server = await startServer();
    await server.publish(agentRun('r', 'Go', { details: { response } }));
    const { page } = await visit(`${server.url}/#/runs?run=r`);
    await texts(page, '.run-text .text p').toEqual([
      ...untouched,
      'Bold, slanted, (near), both and 很重要的',
    ]);
    await texts(page, '.run-text strong').toEqual(['Bold', 'near', 'both', '重要']);
    expect(await page.locator('.run-text li').evaluateAll((all) => all.map(({ value }) => value))).toEqual([
      3, 7,
    ]);
  });

  it('shows a JSON answer as a tree with all its digits, and has the switch wherever an answer is', async () => {
    const json = String.raw`{"path": "C:\\new \"a\" *b*", "order": {"id": 107505301260286111, "total": 1.50}}`;
    const server = await startServer();
    const [start, end] = agentRun('r', 'Go', {}, { threadId: 't' });
    await server.publish([start, delta('r', 'r-start', json.slice(0, 30))]);
    const { page, expectClean } = await visit(`${server.url}/#/threads?thread=t`, {
      permissions: ['clipboard-read'],
    });
    await texts(page, '.answer').toEqual([json.slice(0, 30)]);
    await server.publish([delta('r', 'r-start', json.slice(30)), end]);
    for (const [address, answer] of [
      ['#/threads?thread=t', '.answer'],
      ['#/runs?run=r', '.run-text > div'],
      ['#/runs?run=r&span=r-start', '.output .parts'],
    ]) {
      await go(page, address);
      await texts(page, `${answer} .value`).toEqual(['C:\\new "a" *b*', '107505301260286111', '1.50']);
      await page.getByLabel('Markdown').uncheck();
      await texts(page, answer).toEqual([json]);
      await page.getByLabel('Markdown').check();
    }
    await page.getByRole('button', { name: 'Copy order' }).click();
    expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(
      '{\n  "id": 107505301260286111,\n  "total": 1.50\n}',
    );

    const [other] = await Promise.all([
      page.waitForEvent('popup'),
      page.evaluate(() => void open(location.href)),
    ]);
    await other.getByLabel('Markdown').uncheck();
    await texts(page, '.output .parts').toEqual([json]);
    expectClean();
  });
});
