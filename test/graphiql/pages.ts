import { expect } from 'vitest';
import { texts, visit } from '../viewer/pages.js';

export const TABS = '.graphiql-tab-button';

const EDITORS = {
  query: 'operation',
  variables: 'variables',
  headers: 'request-headers',
  result: 'response',
};

/** Waits for an editor's whole text, of which the page draws only the lines in view. */
export const editor = (page, name) =>
  expect.poll(() =>
    page.evaluate(
      (file) =>
        globalThis.__MONACO?.editor
          .getModels()
          .find(({ uri }) => uri.path.includes(`-${file}.`))
          ?.getValue() ?? '',
      EDITORS[name],
    ),
  );

export const ready = (page) => page.locator('.graphiql-query-editor .view-line').first().waitFor();

/** The editors fetch their workers after they are drawn. A server that ends before then leaves the page half loaded. */
export const loaded = (page) =>
  expect
    .poll(() => page.workers().map((worker) => /(\w+)\.worker/.exec(worker.url())[1]))
    .toEqual(expect.arrayContaining(['editor', 'graphql', 'json']));

export const link = (query, variables = '') => `#${new URLSearchParams({ query, variables })}`;

/** Opens GraphiQL in a browser of its own, and waits for its editors. */
export async function openGraphiQL(url, fragment = '', options = {}) {
  const visited = await visit(`${url}/graphql${fragment}`, options);
  await ready(visited.page);
  return visited;
}

/** Opens GraphiQL in another window of the same browser. */
export async function openWindow(page, fragment = '') {
  const [popup] = await Promise.all([
    page.waitForEvent('popup'),
    page.evaluate((address) => void open(address), `graphql${fragment}`),
  ]);
  await ready(popup);
  return popup;
}

export async function reload(page) {
  await page.reload();
  await ready(page);
}

/** Replaces the text of the operation, the variables or the headers. */
export async function type(page, name, text) {
  if (name !== 'query') await page.locator('.graphiql-editor-tool').getByText(name).first().click();
  const pane = name === 'query' ? '.graphiql-query-editor' : '.graphiql-editor-tool';
  await page.locator(`${pane} .monaco-editor:visible`).first().click();
  await page.keyboard.press('ControlOrMeta+A');
  await page.keyboard.press('Delete');
  await page.keyboard.insertText(text);
  await editor(page, name).toBe(text);
}

export const chooseTab = (page, title) => page.locator(TABS, { hasText: title }).last().click();

export const play = (page) => page.getByLabel('Run operation').click();

export const state = (page) => texts(page, '.feed output');

export const results = (page) => texts(page, '.feed .result pre');

/** Plays the live tail's example, and waits until it is live. */
export async function playTail(page) {
  await chooseTab(page, 'LiveTail');
  await play(page);
  await state(page).toEqual(['Live']);
}

export const note = (content) => ({ type: 'steering', details: { content } });

export const containing = (...parts) => parts.map((part) => expect.stringContaining(part));
