import { post, publish, query, subscribeSse, subscribeWs } from '../../support/clients.js';
import { startServer } from '../../support/servers.js';

export const bearer = (token) => ({ authorization: `Bearer ${token}` });
export const WRITER = bearer('write-token');
export const ALL = ['TOOL_DATA', 'PROMPTS', 'ERRORS', 'USAGE', 'METADATA'];

export const CREATE = `mutation ($scope: TokenScope!, $reveal: [Reveal!]! = [], $canScore: Boolean! = false, $seconds: Int! = 900,
  $canControl: Boolean! = false, $revealTypes: [String!]! = [], $revealTools: [String!]! = []) {
  createToken(scope: $scope, reveal: $reveal, canScore: $canScore, expiresInSeconds: $seconds,
    canControl: $canControl, revealTypes: $revealTypes, revealTools: $revealTools) { token expiresAt }
}`;

/** A server with a write token. Its scoped tokens may ask as often as a test does, unless `limits` says otherwise. */
export async function startApp({ limits, ...options } = {}) {
  const server = await startServer({
    token: 'write-token',
    limits: { tokenRate: 100_000, ...limits },
    ...options,
  });
  const { url } = server;
  return {
    server,
    url,
    publish: (events) => publish(url, events, WRITER),
    query: (document, variables) => query(url, document, variables, WRITER),
    async traces(body) {
      const headers = { ...WRITER, 'content-type': 'application/json' };
      const response = await fetch(`${url}/v1/traces`, { method: 'POST', headers, body });
      if (!response.ok) throw new Error(await response.text());
    },
    async holder(scope, rest = {}) {
      const { createToken } = await query(url, CREATE, { scope, ...rest }, WRITER);
      const headers = bearer(createToken.token);
      return {
        ...createToken,
        headers,
        post: (document, variables) => post(url, document, variables, headers),
        query: (document, variables) => query(url, document, variables, headers),
        ws: (document, variables) => subscribeWs(url, document, variables, headers),
        sse: (document, variables) => subscribeSse(url, document, variables, headers),
      };
    },
  };
}

export const codeOf = ({ errors }) => errors?.[0].extensions.code;
export const idsOf = (items) => items.map(({ id }) => id);
