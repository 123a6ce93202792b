import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { postTraces } from '../ingest/otlp/support.js';
import { query } from '../support/clients.js';
import { fixture, startServer } from '../support/servers.js';

// Each recording as a producer that Eventail has never heard of would send it.

const FILES = readdirSync(fixture('recordings')).filter((file) => file.endsWith('.traces.jsonl'));
const KIND_KEY = /(?:kind|type|operation\.name|operationId)$/i;
const scramble = (text) => createHash('sha256').update(text).digest('hex').slice(0, 12);

/** Takes away the library's name, the spans' names and their kinds, and gives each attribute another key. */
function stripped(request, rekey) {
  const body = JSON.parse(request);
  for (const group of body.resourceSpans.flatMap(({ scopeSpans }) => scopeSpans)) {
    group.scope = { name: 'acme' };
    for (const span of group.spans) {
      const kept = (span.attributes ?? []).filter(({ key }) => !KIND_KEY.test(key));
      Object.assign(span, {
        name: 'step',
        attributes: kept.map((each) => ({ ...each, key: rekey(each.key) })),
      });
    }
  }
  return body;
}

async function runsOf(requests) {
  const { url } = await startServer();
  for (const request of requests) await postTraces(url, request);
  const fields = 'id unpriced unreadLibraries usage { inputTokens outputTokens }';
  return (await query(url, `{ runs { nodes { ${fields} } } }`)).runs.nodes;
}

describe.each(FILES)('%s', (file) => {
  const requests = readFileSync(fixture(`recordings/${file}`), 'utf8')
    .trim()
    .split('\n');
  const without = (rekey) => runsOf(requests.map((request) => stripped(request, rekey)));

  test('has the same tokens under the keys of another namespace, or says what it did not understand', async () => {
    const [known, unknown] = [
      await runsOf(requests),
      await without((key) => key.replace(/^(?:[^.:]+[.:])?/, 'acme.')),
    ];
    expect(unknown.map(({ id }) => id)).toEqual(known.map(({ id }) => id));
    for (const [at, run] of unknown.entries()) {
      if (run.usage.inputTokens === null) expect(run.unreadLibraries).toEqual(['acme']);
      else expect(run.usage).toEqual(known[at].usage);
    }
  });

  test('names its library when no key says anything', async () => {
    const runs = await without(scramble);
    expect(runs).not.toEqual([]);
    for (const run of runs)
      expect(run).toMatchObject({ unreadLibraries: ['acme'], usage: { inputTokens: null } });
  });
});
