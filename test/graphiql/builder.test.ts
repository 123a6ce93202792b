import { readdirSync } from 'node:fs';
import { parse, print } from 'graphql';
import { describe, expect, it } from 'vitest';
import { keepComments } from '../../src/graphiql/builder/keep-comments.js';
import { NO_BROWSER } from '../support/browser.js';
import { ROOT, read } from '../support/docs.js';
import { startServer } from '../support/servers.js';
import { chooseTab, editor, link, openGraphiQL } from './pages.js';

describe('keepComments', () => {
  it.each(readdirSync(`${ROOT}/schema/examples`))('keeps every comment of %s, and its meaning', (name) => {
    const text = read(`schema/examples/${name}`);
    const kept = keepComments(text, print(parse(text)));
    expect(kept.match(/#.*/g)).toEqual(text.match(/#.*/g));
    expect(print(parse(kept))).toBe(print(parse(text)));
  });

  it.each([
    ['{\n  # above\n  a # beside\n}\n# last', '{\n  b\n  a\n}', '{\n  b\n  # above\n  a # beside\n}\n# last'],
    ['{\n  a # of a\n  b\n}', '{\n  b\n}', '{\n  # of a\n  b\n}'],
    ['{ a(x: "#no") # yes\n}', '{\n  a(x: "#no")\n}', '{\n  a(x: "#no") # yes\n}'],
    [
      '{ a(x: """\n#no\n"""\n# y\ny: 1) }',
      '{\n  a(x: """\n#no\n""", y: 1)\n}',
      '{\n  # y\n  a(x: """\n#no\n""", y: 1)\n}',
    ],
    ['# half\n{ a(x: "', '{\n  a\n}', '# half\n{\n  a\n}'],
    ['{ "a": 1 // one\n}', '{\n  "a": 1,\n  "b": 2\n}', '{\n  "a": 1, // one\n  "b": 2\n}'],
  ])('carries them from %j', (previous, printed, expected) => {
    expect(keepComments(previous, printed)).toBe(expected);
  });
});

describe.skipIf(NO_BROWSER)('the query builder', () => {
  const QUERY = '# My runs\nquery Mine {\n  runs(first: 5) {\n    totalCount # all of them\n  }\n}';

  it('keeps comments through ticks and arguments, can be undone, and stays within its panel', async () => {
    const { page, expectClean } = await openGraphiQL((await startServer()).url, link(QUERY), {
      viewport: { width: 1280, height: 720 },
    });
    await editor(page, 'query').toBe(QUERY);
    await page.getByLabel('Show Query Builder').click();
    const builder = page.locator('.graphiql-query-builder');
    await builder.getByRole('checkbox', { name: 'headCursor' }).last().click();
    await editor(page, 'query').toMatch(/^# My runs\n.*totalCount # all of them\n.*headCursor/s);
    await page.locator('.graphiql-query-editor .monaco-editor').first().click();
    await page.keyboard.press('ControlOrMeta+Z');
    await editor(page, 'query').toBe(QUERY);

    // An undo that comes before GraphiQL has taken note of the tick.
    const tick = builder.getByRole('checkbox', { name: 'headCursor' }).last();
    await tick.evaluate(async (checkbox) => {
      checkbox.click();
      await new Promise((resolve) => setTimeout(resolve));
      const models = globalThis.__MONACO.editor.getModels();
      models.find((model) => model.getValue().startsWith('# My runs')).undo();
    });
    await editor(page, 'query').toBe(QUERY);
    await expect.poll(() => tick.isChecked()).toBe(false);

    await builder.getByLabel('first', { exact: true }).fill('7');
    await editor(page, 'query').toBe(QUERY.replace('5', '7'));
    await builder.getByLabel('orderBy', { exact: true }).selectOption('SLOWEST');
    await editor(page, 'query').toMatch(/^# My runs\n.*SLOWEST.*# all of them\n/s);

    await builder.locator('summary', { hasText: 'filter' }).click();
    await builder.locator('summary', { hasText: 'score' }).click();
    await builder.getByLabel('Add item').click();
    await builder.getByLabel('Remove item').waitFor();
    const unusable = await builder.evaluate((panel) =>
      [...panel.querySelectorAll('button, select, input:not([type=checkbox])')]
        .filter((control) => {
          const { right, width } = control.getBoundingClientRect();
          const isSqueezed = control.tagName !== 'BUTTON' && width < 60;
          return control.checkVisibility() && (right > panel.getBoundingClientRect().right || isSqueezed);
        })
        .map((control) => control.ariaLabel ?? control.textContent),
    );
    expect(unusable).toEqual([]);
    expect(await page.evaluate(() => document.documentElement.scrollHeight)).toBe(720);

    // Another tab's text is no edit of this one's.
    await chooseTab(page, 'ThumbedDown');
    await editor(page, 'query').toBe(read('schema/examples/12-thumbed-down.graphql'));
    expectClean();
  });
});
