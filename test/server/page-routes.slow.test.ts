import { once } from 'node:events';
import { get } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { brotliDecompressSync, gunzipSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { startServer } from '../support/servers.js';

it.each(['/', '/graphql'])('serves %s and its files without a token, under a strict policy', async (path) => {
  const { url } = await startServer({ token: 'writer-secret' });
  const page = await fetch(url + path, { headers: { accept: 'text/html' } });
  const policy = page.headers.get('content-security-policy');
  expect(policy).toMatch(/^default-src 'none'; script-src 'self'; connect-src 'self';/);
  expect(page.headers.get('cache-control')).toBe('no-cache');
  const types = new Set();
  for (const [, path] of (await page.text()).matchAll(/(?:src|href)="([^"]+)"/g)) {
    expect(path).toMatch(/^\.\/assets\//);
    const file = await fetch(new URL(path, url));
    expect(file.headers.get('cache-control')).toContain('immutable');
    types.add(file.headers.get('content-type').split(';')[0]);
  }
  expect([...types].sort()).toEqual(['image/svg+xml', 'text/css', 'text/javascript']);
});

it.each([
  ['gzip, deflate, br, zstd', 'br', brotliDecompressSync],
  ['gzip;q=0.5, br;q=0', 'gzip', gunzipSync],
  ['identity', undefined, (bytes) => bytes],
])('answers "Accept-Encoding: %s" with %s', async (accepted, encoding, decode) => {
  const { url } = await startServer();
  const [response] = await once(get(url, { headers: { 'accept-encoding': accepted } }), 'response');
  expect([response.headers['content-encoding'], response.headers.vary]).toEqual([
    encoding,
    'Accept-Encoding',
  ]);
  expect(String(decode(await buffer(response)))).toMatch(/^<!doctype html>/);
});

it.each(['missing.js', '', '..%2F..%2Findex.js', '%00.js', `${'a'.repeat(300)}.js`])(
  'has nothing at /assets/%s',
  async (name) => {
    const { url } = await startServer();
    expect((await fetch(`${url}/assets/${name}`)).status).toBe(404);
  },
);
