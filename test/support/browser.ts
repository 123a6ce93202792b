import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';
import { afterAll, onTestFinished } from 'vitest';

const executablePath =
  process.env.CHROMIUM ??
  process.env.PATH.split(delimiter)
    .map((dir) => join(dir, 'chromium'))
    .find(existsSync);

/** For `describe.skipIf`. In CI nothing is skipped. */
export const NO_BROWSER = !executablePath && !process.env.EVENTAIL_TEST_ALL;
if (NO_BROWSER) console.warn('Skipping browser tests: chromium is not on PATH, and CHROMIUM is not set.');

let shared: ReturnType<typeof chromium.launch> | undefined;
afterAll(async () => (await shared)?.close());

/** A page that can reach only loopback. `outside` lists what it asked for elsewhere, and `errors` what it threw. */
export async function openPage(options = {}) {
  shared ??= chromium.launch({
    executablePath,
    args: ['--disable-gpu', '--disable-quic', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
  });
  const browser = await shared;
  // The tests of a file share the browser. Each page has a context of its own, so they share nothing else.
  onTestFinished(() => Promise.all(browser.contexts().map((context) => context.close())));
  const page = await browser.newPage({ viewport: { width: 1400, height: 900 }, ...options });
  const outside = [];
  const errors = [];
  page.on('request', (request) => {
    if (!/^(?:data:|blob:|https?:\/\/127\.0\.0\.1:)/.test(request.url())) outside.push(request.url());
  });
  page.on('pageerror', (error) => errors.push(error.message));
  return { page, outside, errors };
}
