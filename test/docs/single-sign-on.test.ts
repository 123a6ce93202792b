import { once } from 'node:events';
import { symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { exportJWK, generateKeyPair, SignJWT, UnsecuredJWT } from 'jose';
import { expect, onTestFinished, test } from 'vitest';
import { createKey, statusOf, TOKEN } from '../server/keys/support.js';
import { post } from '../support/clients.js';
import { blocks, ROOT } from '../support/docs.js';
import { spawnServer, tempDir } from '../support/servers.js';

const CLAIMS = {
  iss: 'https://id.example.com',
  aud: 'eventail',
  groups: ['engineering', 'on-call', 'sales'],
};

/** Stands in for an identity provider, which publishes the key that it signs with. */
async function startProvider() {
  const { publicKey, privateKey } = await generateKeyPair('ES256');
  const keys = JSON.stringify({ keys: [await exportJWK(publicKey)] });
  const provider = {
    isDown: true,
    sign: (claims, key = privateKey) =>
      new SignJWT({ ...CLAIMS, ...claims }).setProtectedHeader({ alg: 'ES256' }).sign(key),
  };
  const server = createServer((_, response) => response.writeHead(provider.isDown ? 502 : 200).end(keys));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return Object.assign(provider, { url: `http://127.0.0.1:${server.address().port}` });
}

test('the recipe of docs/keys.md gives groups their permissions, and lets nobody else in', async () => {
  const provider = await startProvider();
  const dir = tempDir();
  const config = join(dir, 'eventail.config.mjs');
  symlinkSync(join(ROOT, 'node_modules'), join(dir, 'node_modules'));
  writeFileSync(config, blocks('docs/keys.md', 'js').at(-1));
  const { url } = await spawnServer(['--store', 'memory', '--config', config], {
    env: {
      EVENTAIL_TOKEN: TOKEN,
      SSO_HEADER: 'X-Forwarded-Access-Token',
      SSO_ISSUER: CLAIMS.iss,
      SSO_AUDIENCE: CLAIMS.aud,
      SSO_JWKS_URL: provider.url,
    },
  });
  const ask = async (jwt) =>
    post(url, '{ access { kind can } }', {}, { 'x-forwarded-access-token': await jwt });

  expect((await ask(provider.sign())).status).toBe(503);
  provider.isDown = false;
  expect((await ask(provider.sign())).data.access).toEqual({
    kind: 'SIGN_IN',
    can: ['READ', 'SCORE', 'CONTROL'],
  });

  const strangers = {
    none: '',
    malformed: 'a.b.c',
    unsigned: new UnsecuredJWT(CLAIMS).encode(),
    'signed by another': provider.sign({}, (await generateKeyPair('ES256')).privateKey),
    expired: provider.sign({ exp: 1 }),
    'for another app': provider.sign({ aud: 'wiki' }),
    'from another issuer': provider.sign({ iss: 'https://other.example.com' }),
    'in no listed group': provider.sign({ groups: ['sales', 'constructor'] }),
  };
  for (const [name, jwt] of Object.entries(strangers)) expect((await ask(jwt)).status, name).toBe(401);
  expect(await statusOf(url, await createKey(url, 'agent', ['PUBLISH']))).toBe(200);
});
