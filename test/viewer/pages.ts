import { expect } from 'vitest';
import { openPage } from '../support/browser.js';
import { query } from '../support/clients.js';
import { fixture, runCli } from '../support/servers.js';

export const DELEGATING_RUN = '29873b2e-63e8-421d-ba58-380098405f16';

export async function importBedrock(url) {
  const { code } = await runCli([
    'import',
    '--url',
    url,
    '--time-zone',
    'UTC',
    fixture('bedrock/events.jsonl'),
  ]);
  expect(code).toBe(0);
}

/** Opens a page. `expectClean` checks that it threw nothing, broke no policy and asked no other host. */
export async function visit(url, options = {}) {
  const { page, outside, errors } = await openPage({ timezoneId: 'UTC', ...options });
  page.on('console', (message) => {
    if (/Content.Security.Policy|TrustedHTML/i.test(message.text())) errors.push(message.text());
  });
  await page.goto(url);
  return { page, expectClean: () => expect({ outside, errors }).toEqual({ outside: [], errors: [] }) };
}

/** Waits for the texts of the elements that a selector finds. */
export const texts = (page, selector) => expect.poll(() => page.locator(selector).allTextContents());

/** Waits for the length of a windowed list, drawn or not. */
export const length = (page, list) =>
  expect.poll(() => page.locator(`${list} .row`).evaluateAll(([row]) => Number(row?.ariaSetSize ?? 0)));

/** Follows a link that opens a new tab. */
export async function openTab(link) {
  const [tab] = await Promise.all([link.page().waitForEvent('popup'), link.click()]);
  return tab;
}

/** Runs the operation that a link would open in GraphiQL. */
export async function followToGraphiQL(url, link) {
  const operation = new URLSearchParams((await link.getAttribute('href')).split('#')[1]);
  return query(url, operation.get('query'), JSON.parse(operation.get('variables')));
}

export function agentRun(runId, message, end = {}, envelope = {}) {
  const base = { runId, agentName: 'worker', ...envelope };
  const start = { ...base, id: `${runId}-start`, type: 'agent_start', details: { message } };
  return end ? [start, { ...base, type: 'agent_complete', parentEventId: start.id, ...end }] : [start];
}

export function toolCall(runId, name, result = 'done') {
  const [id, details] = [`${runId}-${name}`, { tool_name: name }];
  return [
    { id, runId, type: 'tool_start', parentEventId: `${runId}-start`, details },
    { id: `${id}-end`, runId, type: 'tool_complete', parentEventId: id, details: { ...details, result } },
  ];
}

/** A model call of a run's agent, given some messages. Without a reply it stays open. */
export function modelCall(runId, name, messages, reply = undefined, details = {}) {
  const id = `${runId}-${name}`;
  const start = {
    id,
    runId,
    type: 'model_request',
    parentEventId: `${runId}-start`,
    details: { model: name, messages },
  };
  const end = {
    runId,
    type: 'model_response',
    parentEventId: id,
    details: { model: name, messages: reply, ...details },
  };
  return reply ? [start, end] : [start];
}

export const delta = (runId, parentEventId, content) => ({
  runId,
  parentEventId,
  type: 'text_delta',
  details: { content },
});

/** Counts a page's requests to the API from now on. */
export function countRequests(page) {
  const counter = { count: 0 };
  page.on('request', (request) => {
    if (request.method() === 'POST') counter.count++;
  });
  return counter;
}

/** Goes to another view as a link does, with no reload. */
export const go = (page, hash) => page.evaluate((to) => location.assign(to), hash);

/** Waits for whether an element can be seen without scrolling. */
export const inView = (locator) =>
  expect.poll(() =>
    locator.evaluate((element) => {
      const { x, y, width, height } = element.getBoundingClientRect();
      return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
    }),
  );
