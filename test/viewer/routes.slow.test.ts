import { expect, it } from 'vitest';
import { startServer } from '../support/servers.js';

it('serves the viewer and its files without a token, under a strict policy', async () => {
  const { url } = await startServer({ token: 'writer-secret' });
  const page = await fetch(url);
  expect(page.headers.get('content-security-policy')).toMatch(/^default-src 'none'; script-src 'self';/);
  expect(page.headers.get('cache-control')).toBe('no-cache');
  const types = [];
  for (const [, path] of (await page.text()).matchAll(/(?:src|href)="([^"]+)"/g)) {
    expect(path).toMatch(/^\.\/assets\//);
    const file = await fetch(new URL(path, url));
    expect(file.headers.get('cache-control')).toContain('immutable');
    types.push(file.headers.get('content-type').split(';')[0]);
  }
  expect(types.sort()).toEqual(['image/svg+xml', 'text/css', 'text/javascript']);
});

it.each(['missing.js', '', '..%2F..%2Findex.js', '%00.js', `${'a'.repeat(300)}.js`])(
  'has nothing at /assets/%s',
  async (name) => {
    const { url } = await startServer();
    expect((await fetch(`${url}/assets/${name}`)).status).toBe(404);
  },
);
