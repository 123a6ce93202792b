import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { build } from 'vite';
import { expect, onTestFinished } from 'vitest';
import { openPage } from '../../test/support/browser.js';

/** A folder for a project, which finds the frameworks that are installed here. */
export function newFolder() {
  const folder = mkdtempSync(join(import.meta.dirname, '../chat-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

/** Writes texts that name their file in their first comment. */
export function writeFiles(folder, texts) {
  for (const text of texts) {
    const path = join(folder, /\/\/ (\S+)/.exec(text)[1]);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  }
}

/** Serves a project's chat route and one of its pages. Returns the function that opens that page on a device. */
export async function serveChat(folder, entry) {
  const route = await import(join(folder, 'app/api/chat/route.js'));
  const { output } = await build({
    root: folder,
    configFile: false,
    logLevel: 'error',
    build: {
      write: false,
      minify: false,
      rolldownOptions: { input: join(folder, entry), output: { codeSplitting: false } },
    },
  });

  const server = createServer(async (request, response) => {
    const { method } = request;
    if (request.url === '/page.js')
      return response.setHeader('content-type', 'text/javascript').end(output[0].code);
    if (request.url !== '/api/chat')
      return response.end(
        '<!doctype html><div id="root"></div><script type="module" src="/page.js"></script>',
      );
    const body = method === 'POST' ? await buffer(request) : undefined;
    const reply = await route[method](new Request('http://app.test/api/chat', { method, body }));
    return response.writeHead(reply.status, Object.fromEntries(reply.headers)).end(await reply.text());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());

  return async function openDevice() {
    const { page, errors } = await openPage();
    await page.goto(`http://127.0.0.1:${server.address().port}`);
    const type = async (label, text) => {
      await page.getByLabel(label).fill(text);
      await page.getByLabel(label).press('Enter');
    };
    const texts = () =>
      expect.poll(async () =>
        (await page.locator('p').allTextContents()).map((text) => text.replace('●', '').trim()),
      );
    return Object.assign(page, { errors, type, texts });
  };
}
