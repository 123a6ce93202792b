import { existsSync, readFileSync } from 'node:fs';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { expect, onTestFinished } from 'vitest';
import { fixture } from '../support/servers.js';

/** About 20,000 tokens of the text that takes the most. */
const MOST_BYTES = 29_000;

/** The SDK's own client. `call` gives a tool's text, and `fail` that of its error. Both check its size. */
export async function connectTo(transport, options = {}) {
  const client = new Client({ name: 'test', version: '1' }, options);
  await client.connect(transport);
  onTestFinished(() => client.close());
  const calling =
    (isError) =>
    async (name, input = {}) => {
      const result = await client.callTool({ name, arguments: input }, { timeout: 120_000 });
      const [{ text }] = result.content;
      expect(Boolean(result.isError), text).toBe(isError);
      expect(Buffer.byteLength(text)).toBeLessThan(MOST_BYTES);
      return text;
    };
  return { client, call: calling(false), fail: calling(true) };
}

export const overHttp = (url, headers = {}, options = {}) =>
  connectTo(new StreamableHTTPClientTransport(new URL(`${url}/mcp`), { requestInit: { headers } }), options);

/** The lines inside an answer's mark. */
export const dataOf = (text) => /^<(event-data-\w+)>\n(.*)\n<\/\1>$/ms.exec(text)[2].split('\n');

/** @param edit Changes each request's text. */
export async function sendRecording(url, name, edit = (text) => text) {
  for (const signal of ['traces', 'logs']) {
    const file = fixture(`recordings/${name}.${signal}.jsonl`);
    for (const line of existsSync(file) ? readFileSync(file, 'utf8').trim().split('\n') : []) {
      const headers = { 'content-type': 'application/json' };
      expect((await fetch(`${url}/v1/${signal}`, { method: 'POST', headers, body: edit(line) })).status).toBe(
        200,
      );
    }
  }
}
