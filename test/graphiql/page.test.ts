import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { connect } from 'node:net';
import { describe, expect, it, onTestFinished } from 'vitest';
import { NO_BROWSER } from '../support/browser.js';
import { startServer } from '../support/servers.js';
import { agentRun, texts, toolCall } from '../viewer/pages.js';
import {
  chooseTab,
  containing,
  editor,
  link,
  note,
  openGraphiQL,
  play,
  playTail,
  reload,
  results,
  TABS,
  type,
} from './pages.js';

/** A reverse proxy that serves `target` below /team/events, and nothing elsewhere. `paths` lists what it was asked. */
async function startProxy(target) {
  const { hostname: host, port } = new URL(target);
  const paths = [];
  const inner = ({ url }) => {
    paths.push(url);
    return /^\/team\/events(\/.*)/.exec(url)?.[1] ?? '/outside-the-prefix';
  };
  const proxy = createServer((from, to) => {
    const options = { host, port, path: inner(from), method: from.method, headers: from.headers };
    from.pipe(request(options, (answer) => answer.pipe(to.writeHead(answer.statusCode, answer.headers))));
  }).on('upgrade', (from, socket) => {
    const upstream = connect(Number(port), host);
    const headers = Object.entries(from.headers).map(([name, value]) => `${name}: ${value}\r\n`);
    upstream.write(`GET ${inner(from)} HTTP/1.1\r\n${headers.join('')}\r\n`);
    for (const end of [socket, upstream]) end.on('error', () => end.destroy());
    socket.pipe(upstream).pipe(socket);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => proxy.close().closeAllConnections());
  return { url: `http://127.0.0.1:${proxy.address().port}/team/events`, paths };
}

/** The lowest WCAG contrast between the text that a selector finds and the page's background. */
const lowestContrast = (page, selector) =>
  page.locator(selector).evaluateAll((elements) => {
    const canvas = document.createElement('canvas').getContext('2d');
    const luminance = (color) => {
      canvas.fillStyle = color;
      canvas.fillRect(0, 0, 1, 1);
      const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map(
        (c) => ((c / 255 + 0.055) / 1.055) ** 2.4,
      );
      return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    const back = luminance(getComputedStyle(document.querySelector('.graphiql-container')).backgroundColor);
    const fronts = elements.map((element) => luminance(getComputedStyle(element).color));
    return fronts.length && Math.min(...fronts.map((front) => Math.max(front / back, back / front)));
  });

describe.skipIf(NO_BROWSER)('the GraphiQL page', () => {
  it("works below a proxy's prefix with no other host, and loads its files once", async () => {
    const server = await startServer();
    const proxy = await startProxy(server.url);
    const { page, expectClean } = await openGraphiQL(proxy.url);
    await playTail(page);
    await server.publish([note('through the proxy')]);
    await results(page).toEqual(containing('through the proxy'));
    // Marks come from the editor's workers.
    await type(page, 'query', '{ nope }');
    await page.locator('.graphiql-query-editor .squiggly-error').waitFor();
    const files = await page.evaluate(() =>
      performance.getEntriesByType('resource').map((file) => file.toJSON()),
    );
    expect(files.reduce((sum, file) => sum + file.encodedBodySize, 0)).toBeLessThan(2.5e6);
    expect(proxy.paths.filter((path) => !path.startsWith('/team/events/'))).toEqual([]);

    const loaded = proxy.paths.splice(0).filter((path) => /\.(?:js|css)$/.test(path));
    await reload(page);
    expect(loaded.length).toBeGreaterThan(5);
    expect(proxy.paths.filter((path) => loaded.includes(path))).toEqual([]);
    expectClean();
  });

  it('builds an operation in the explorer, and renders the docs', async () => {
    const { page, expectClean } = await openGraphiQL((await startServer()).url);
    await page.getByLabel('Show Query Builder').click();
    await page.getByRole('checkbox', { name: 'headCursor' }).last().click();
    await editor(page, 'query').toContain('headCursor');
    await page.getByLabel('Show Documentation Explorer').click();
    await page.locator('.graphiql-doc-explorer').getByText('EventFilter', { exact: true }).click();
    await texts(page, '.graphiql-doc-explorer').toEqual([expect.stringMatching(/"tool_\*".*"\*_error"/)]);
    expectClean();
  });

  it("opens the chain of an event's id that is clicked, in a result or in a list", async () => {
    const server = await startServer();
    await server.publish([...agentRun('r', 'Root', null), ...toolCall('r', 'search')]);
    const query =
      '{ event(id: "r-search-end") { ...Ids runId run { id } } } fragment Ids on Event { key: id }';
    const { page, expectClean } = await openGraphiQL(server.url, link(query));
    await editor(page, 'query').toBe(query);
    await play(page);
    await texts(page, '.result-window .event-id').toEqual(['"r-search-end"']);
    await page.locator('.result-window .event-id').click();
    await editor(page, 'result').toMatch(/"r-start".*"r-search".*"r-search-end"/s);

    await playTail(page);
    await server.publish([{ id: 'live', parentEventId: 'r-search', ...note('Hello') }]);
    await page.locator('.feed .event-id').click();
    await editor(page, 'result').toMatch(/"r-start".*"r-search".*"live"/s);
    await texts(page, `${TABS}:has-text("EventChain")`).toHaveLength(1);
    expectClean();
  });

  it.each(['light', 'dark'])('is readable on a phone in the %s scheme', async (colorScheme) => {
    const server = await startServer();
    const phone = { colorScheme, viewport: { width: 390, height: 800 }, isMobile: true, hasTouch: true };
    const { page } = await openGraphiQL(server.url, '', phone);
    await playTail(page);
    await server.publish([note('Hello')]);
    await results(page).toHaveLength(1);
    expect(await page.evaluate(() => [innerWidth, document.documentElement.scrollWidth])).toEqual([390, 390]);
    for (const pane of ['.graphiql-query-editor', '.feed']) {
      const { width, height } = await page.locator(pane).boundingBox();
      expect(Math.min(width, height)).toBeGreaterThan(250);
    }
    expect(await lowestContrast(page, '.feed :is(pre, button, time)')).toBeGreaterThan(4.5);
    await chooseTab(page, 'Filter');
    await play(page);
    await editor(page, 'result').toContain('totalCount');
    await expect.poll(() => lowestContrast(page, '.view-line span span')).toBeGreaterThan(4.5);
  });
});
