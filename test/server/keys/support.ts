import { post, query } from '../../support/clients.js';
import { startServer } from '../../support/servers.js';

export const TOKEN = 'owner-token';
export const bearer = (token) => ({ authorization: `Bearer ${token}` });
export const OWNER = bearer(TOKEN);

export const CREATE_KEY = `mutation ($name: String!, $can: [Permission!]!, $labels: Labels, $seconds: Int) {
  createKey(name: $name, can: $can, labels: $labels, expiresInSeconds: $seconds) { secret }
}`;

/** Makes a key, and gives its text. */
export async function createKey(url, name, can, rest = {}) {
  return (await query(url, CREATE_KEY, { name, can, ...rest }, OWNER)).createKey.secret;
}

export async function revokeKey(url, name) {
  return (await query(url, 'mutation ($name: String!) { revokeKey(name: $name) }', { name }, OWNER))
    .revokeKey;
}

export async function listKeys(url) {
  return (await query(url, '{ keys { name can labels createdAt expiresAt lastUsedAt } }', {}, OWNER)).keys;
}

/** Makes a scoped token for the run `r` with a key or token. */
export async function mint(url, token, more = '') {
  const document = `mutation { createToken(scope: { runId: "r" } ${more}) { token expiresAt } }`;
  return (await query(url, document, {}, bearer(token))).createToken;
}

export const startOwned = (options = {}) => startServer({ token: TOKEN, ...options });

export const statusOf = async (url, token) =>
  (await post(url, '{ access { kind } }', {}, bearer(token))).status;
export const codeOf = ({ errors }) => errors?.[0].extensions.code;
