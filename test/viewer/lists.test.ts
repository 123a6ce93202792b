import { describe, expect, it } from 'vitest';
import { NO_BROWSER } from '../support/browser.js';
import { startServer } from '../support/servers.js';
import {
  agentRun,
  countRequests,
  delta,
  followToGraphiQL,
  go,
  importBedrock,
  length,
  texts,
  toolCall,
  visit,
} from './pages.js';

describe.skipIf(NO_BROWSER)("the viewer's lists", () => {
  it('keeps filters and searches up to date', async () => {
    const server = await startServer();
    await importBedrock(server.url);
    const { page, expectClean } = await visit(server.url);
    const titles = () => texts(page, '.run-list .title');
    await length(page, '.run-list').toBe(12);
    await page.getByLabel('Status').selectOption('FAILED');
    await titles().toEqual(['Summarise everything']);

    await page.getByLabel('Status').selectOption('RUNNING');
    await page.getByText('No runs match.').waitFor();
    const [start, end] = agentRun('new', 'Look for a needle');
    await server.publish([start]);
    await titles().toEqual(['Look for a needle']);
    await server.publish([end]);
    await titles().toEqual([]);

    await page.getByLabel('Status').selectOption('');
    await page.getByRole('button', { name: 'Filters' }).click();
    await page.getByLabel('Agent').selectOption('worker');
    await titles().toEqual(['Look for a needle']);
    await page.getByLabel('Agent').selectOption('');
    await page.keyboard.press('Escape');
    await page.keyboard.press('/');
    await page.keyboard.type('12 * 12');
    await titles().toEqual(['12 * 12?', 'Ask the calculator for 12 * 12']);
    await server.publish(toolCall('new', 'late', 'is 12 * 12'));
    await titles().toContain('Look for a needle');
    await page.reload();
    await length(page, '.run-list').toBe(3);
    await page.getByLabel('Search').fill('needle');
    await titles().toEqual(['Look for a needle']);
    expectClean();
  });

  it('reads older runs as the list scrolls, and holds it still as new ones come', async () => {
    const server = await startServer();
    const run = (index) => agentRun(`r${index}`, `Run ${index}`, {}, { timestamp: 1_800_000_000 + index });
    await server.publish(Array.from({ length: 150 }, (_, index) => run(index)).flat());
    const { page, expectClean } = await visit(server.url);
    await length(page, '.run-list').toBe(100);
    await page.locator('.run-list').press('End');
    await length(page, '.run-list').toBe(150);
    await texts(page, 'h1').toEqual(['Run 50']);
    const place = () => page.locator('.run-list [aria-selected=true]').boundingBox();
    const before = await place();
    await server.publish([...run(150), ...run(151)]);
    await length(page, '.run-list').toBe(152);
    expect(await place()).toEqual(before);
    expectClean();
  });

  it('finds a run by streamed text, an event type, an agent or its shortened id, all by keyboard', async () => {
    const server = await startServer();
    await server.publish([
      ...agentRun('a', 'Streams'),
      ...['quick br', 'own fox'].map((text) => delta('a', 'a-start', text)),
      ...agentRun('b', 'Compacts'),
      { runId: 'b', type: 'compaction' },
      ...agentRun('c', 'Named', {}, { agentName: 'librarian' }),
      ...agentRun('29873b2e-63e8-421d-ba58-380098405f16', null),
    ]);
    const { page, expectClean } = await visit(server.url);
    const short = 'Run …380098405f16';
    for (const [text, title] of [
      ['brown fox', 'Streams'],
      ['compaction', 'Compacts'],
      ['librarian', 'Named'],
      [short, short],
    ]) {
      await page.getByLabel('Search').fill(text);
      await texts(page, '.run-list .title').toEqual([title]);
    }
    await page.keyboard.press('ArrowDown');
    await texts(page, 'h1').toEqual([short]);
    await page.keyboard.press('/');
    await page.keyboard.press('Escape');
    await length(page, '.run-list').toBe(4);
    expectClean();
  });

  it('filters by label, score, time and cost, and sorts by cost and duration, with delegates counted', async () => {
    const server = await startServer();
    const run = (id, user, cost, secondsAgo, seconds, envelope = {}) => {
      const timestamp = Date.now() / 1000 - secondsAgo;
      const end = { timestamp: timestamp + seconds, details: { cost, success: id !== 'helper' } };
      return agentRun(id, id, end, { timestamp, metadata: { user }, ...envelope });
    };
    const score = (runId, value) => ({ runId, type: 'run_score', details: { name: 'thumbs', value } });
    await server.publish([
      ...run('old', 'ada', 2, 7200, 9),
      ...run('boss', 'ada', 1, 60, 1),
      ...run('helper', 'ada', 5, 59, 0.5, { parentEventId: 'boss-start' }),
      ...run('last', 'bob', 3, 30, 4),
    ]);
    await server.publish([score('old', 0), score('last', 1)]);
    const { page, expectClean } = await visit(server.url);
    const titles = () => texts(page, '.run-list .title');
    await texts(page, '.run-list :is(.title, .danger)').toEqual(['last', 'boss', '1 error', 'old']);
    await page.getByLabel('Order').selectOption('Slowest');
    await titles().toEqual(['old', 'last', 'boss']);
    await page.getByLabel('Order').selectOption('Costliest');
    await titles().toEqual(['boss', 'last', 'old']);
    await page.getByRole('button', { name: 'Filters' }).click();
    const expectOnly = async (expected) => {
      await titles().toEqual(expected);
      await page.locator('.chip.active').click();
      await length(page, '.run-list').toBe(3);
    };
    await page.getByLabel("Label's value").fill('ada');
    await expectOnly(['boss', 'old']);
    await page.getByLabel('Period').selectOption('Last hour');
    await expectOnly(['boss', 'last']);
    await page.getByLabel('Least cost').fill('4');
    await expectOnly(['boss']);
    await page.getByLabel('Score', { exact: true }).selectOption('thumbs');
    await page.getByLabel('Highest score').fill('0');
    await titles().toEqual(['old']);
    await server.publish([score('old', 1), score('last', 0)]);
    await titles().toEqual(['last']);
    expectClean();
  });

  it('takes "Run" for a word, unless it stands before a shortened id', async () => {
    const server = await startServer();
    await server.publish([
      ...agentRun('a', 'Run tests'),
      ...agentRun('b', 'Write tests'),
      ...agentRun('job-7', null),
    ]);
    const { page } = await visit(`${server.url}/#/runs?q=Run+tests`);
    await texts(page, '.run-list .title').toEqual(['Run tests']);
    await page.getByLabel('Search').fill('Run job-7');
    await page.getByRole('link', { name: 'Search for “job-7” alone' }).click();
    await texts(page, '.run-list .title').toEqual(['Run job-7']);
  });

  it("offers delegates' scores and new names in the open menu, and drops a range with its score", async () => {
    const server = await startServer();
    const score = (runId, name, value) => ({ runId, type: 'run_score', details: { name, value } });
    await server.publish([
      ...agentRun('boss', 'Boss'),
      ...agentRun('helper', 'Helper', {}, { parentEventId: 'boss-start' }),
    ]);
    await server.publish([score('helper', 'drift', 0.0004)]);
    const { page, expectClean } = await visit(server.url);
    await page.getByRole('button', { name: 'Filters' }).click();
    await texts(page, '[aria-label=Score] option').toEqual(['Any score', 'drift']);
    await server.publish(agentRun('new', 'New', {}, { agentName: 'critic', metadata: { team: 'red' } }));
    await server.publish([score('new', 'accuracy', 1)]);
    await texts(page, '[aria-label=Score] option').toEqual(['Any score', 'accuracy', 'drift']);
    await texts(page, '[aria-label=Agent] option').toEqual(['Any agent', 'critic', 'worker']);
    await texts(page, '[aria-label=Label] option').toEqual(['team']);

    await page.getByLabel('Score', { exact: true }).selectOption('drift');
    const lowest = page.getByLabel('Lowest score');
    await lowest.fill('0.00012345');
    await texts(page, '.chip.active').toEqual(['0.00012345 ≤ drift']);
    await texts(page, '.run-list :is(.title, b)').toEqual(['Helper', '0.0004']);
    expect(await lowest.evaluate((box) => box.scrollWidth - box.clientWidth)).toBe(0);
    await page.getByLabel('Score', { exact: true }).selectOption('Any score');
    await expect.poll(() => new URL(page.url()).hash).toBe('#/runs');
    expectClean();
  });

  it('opens each list in GraphiQL, with its filter', async () => {
    const server = await startServer();
    await server.publish(['Ask', 'Tell'].flatMap((name) => agentRun(name, name, {}, { threadId: name })));
    const { page } = await visit(server.url);
    for (const list of ['runs', 'threads']) {
      await go(page, `#/${list}?q=tell`);
      await texts(page, `.${list.slice(0, -1)}-list .title`).toEqual(['Tell']);
      const data = await followToGraphiQL(server.url, page.locator('.list-end .graphiql'));
      expect(data[list].nodes.map(({ title }) => title)).toEqual(['Tell']);
    }
  });

  it('follows a thread as a chat, whose turns open their waterfalls', async () => {
    const server = await startServer();
    const turn = (id, end) => agentRun(id, `Question ${id}`, end, { threadId: 'chat' });
    await server.publish([
      ...turn('1', { details: { response: 'A **bold** answer' } }),
      ...toolCall('1', 'look'),
    ]);
    const { page, expectClean } = await visit(`${server.url}/#/threads`);
    await page.locator('.thread-list .row').click();
    await server.publish([...turn('2', null), delta('2', '2-start', 'So ')]);
    await texts(page, '.turn .text').toEqual(['Question 1', 'A bold answer', 'Question 2', 'So']);
    await server.publish([delta('2', '2-start', 'far')]);
    await texts(page, '.turn .streaming').toEqual(['So far']);
    await texts(page, '.thread-list .second .clip').toEqual(['2 turns']);
    await page.getByRole('link', { name: 'look' }).click();
    await texts(page, '.span-list .label, .inspector h2 .clip').toEqual(['worker', 'look', 'look']);
    await page.goBack();
    await page.getByText('So far').waitFor();
    expectClean();
  });

  it('makes a bounded number of requests for a search, a run and a thread among 3,000 runs', async () => {
    const server = await startServer();
    const runs = Array.from({ length: 3000 }, (_, index) =>
      agentRun(`r${index}`, `Task ${index}`, { details: { success: index > 0 } }, { threadId: 't' }),
    );
    await server.publish(runs.flat());
    const { page, expectClean } = await visit(`${server.url}/#/tail`);
    await length(page, '.event-list').toBe(200);
    const requests = countRequests(page);
    await go(page, '#/runs?q=task&status=FAILED');
    await texts(page, '.run-list .title').toEqual(['Task 0']);
    await go(page, '#/runs?run=r7');
    await texts(page, '.span-list .label').toEqual(['worker']);
    await length(page, '.run-list').toBe(100);
    await go(page, '#/threads?thread=t');
    await expect.poll(() => page.locator('.turn').count()).toBe(20);
    expect(requests.count).toBeLessThan(25);
    expectClean();
  });
});
