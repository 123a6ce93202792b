import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { EventBus, RedactionMiddleware } from '../../src/index.js';
import { query, subscribeWs } from '../support/clients.js';
import { startServer } from '../support/servers.js';

const R = '[REDACTED]';
// Put together here, so that no scanner takes this file for a leak. Only secrets have a "z".
const body = 'z7'.repeat(20);
const key = `sk-${body}`;
const pem = (text) => `-----BEGIN PRIVATE ${'KEY'}-----${text}-----END PRIVATE ${'KEY'}-----`;
const options = { keys: ['ssn'], patterns: [/acme_\w{4,}/] };

const delta = (content, rest = {}) => ({ type: 'text_delta', runId: 'r', details: { content }, ...rest });
const cut = (text, points) => {
  const ends = [...points.map((point) => point % (text.length + 1)).sort((a, b) => a - b), text.length];
  return ends.map((end, index) => text.slice(ends[index - 1] ?? 0, end));
};
const cuts = fc.array(fc.nat(), { maxLength: 80, size: 'max' });

async function throughBus(events, settings = options) {
  const bus = new EventBus().use(new RedactionMiddleware(settings));
  const contents = [];
  for (const event of events) contents.push((await bus.publish(event)).details.content);
  return contents;
}

describe('one delta at a time', () => {
  test.each([
    [`use ${key}. Done`, 2],
    [`Authorization: Bearer ${body} Done`, 2],
    [`Authorization: Basic ${body}== Done`, 0],
    [`DB_PASSWORD=z!z$z Done`, 0],
    [`{"password": "z \\" z\\\\", "ssn": [1, {"z": "z"}], "a": 1} Done`, 0],
    [`postgres://app:z!z7@db/main Done`, 0],
    [`${pem(`\n${body}\n${body}\n`)} Done`, 0],
    [`eyJ${'a'.repeat(20)}.${body}.${body} Done`, 0],
    [`AKIA${'Z7'.repeat(8)} Done`, 0],
    [`ghp_${'zQ'.repeat(20)} Done`, 2],
    ...['ann.lee:z7z', 'philip:z7z', 'ann:!z7z', 'ann:%40z', 'ann:12-z', 'ann:portz7z'].map((login) => [
      `https://${login}@example.com Done`,
      0,
    ]),
    [`acme_${body} Done`, 4],
  ])('however %j is cut, at most %i characters of the secret show', async (text, shown) => {
    const check = async (pieces) => {
      const joined = (await throughBus(pieces.map((piece) => delta(piece)))).join('');
      expect(joined.replace('Authorization', '').split(/z/i).length - 1).toBeLessThanOrEqual(shown / 2);
      expect(joined).toMatch(/\[REDACTED\].* Done$/s);
    };
    await check([...text]);
    await fc.assert(
      fc.asyncProperty(cuts, (points) => check(cut(text, points))),
      { seed: 1, numRuns: 25 },
    );
  });

  test('ordinary text comes out piece for piece as it went in', async () => {
    const text =
      'A task-oriented-risk-assessment with sk-learn, hf_hub_download, max_tokens=5, ***bold*** \uffffé😀 ' +
      '{"token": null} [REDACTED]x http://localhost:PORT/a https://a.example:8080/b Bearer of news\n' +
      'ASIAN sk-SK, Bearer Token. (http://db:5432),then `http://a.b:80`s http://api:$PORT http://api:<port> http://[::1]:80/x';
    const unchanged = async (points) => {
      const pieces = cut(text, points);
      expect(
        await throughBus(
          pieces.map((piece) => delta(piece)),
          { replacement: '***' },
        ),
      ).toEqual(pieces);
    };
    await unchanged([...text].map((_, index) => index));
    await fc.assert(fc.asyncProperty(cuts, unchanged), { seed: 1, numRuns: 50 });
  });

  test('the start of a key is hidden as soon as it is unlike a word', async () => {
    expect(await throughBus(['a sk-proj-Ab3', 'dE', 'f b'].map((piece) => delta(piece)))).toEqual([
      `a ${R}`,
      '',
      ' b',
    ]);
  });

  test('streams stay apart, and a new model call starts afresh', async () => {
    const others = [{ runId: 'b' }, { agentName: 'b' }, { parentEventId: 'b' }, { type: 'reasoning_delta' }];
    const round = (...texts) => [{}, ...others].map((rest, index) => delta(texts[index % 2], rest));
    const events = [
      ...round('sk-', 'sk '),
      ...round(body, body),
      { type: 'model_request', runId: 'r' },
      delta('Hi'),
    ];
    expect((await throughBus(events)).slice(5)).toEqual([R, body, R, body, R, undefined, 'Hi']);
  });

  test('a repeat gives the same again, and does not disturb what follows', async () => {
    const [a, b, c] = ['a s', 'k-', body].map((piece, id) => delta(piece, { id: `e${id}` }));
    expect(await throughBus([a, b, a, c, b, c])).toEqual(['a s', 'k-', 'a s', R, 'k-', R]);
  });

  test('a secret may be longer than what is remembered', async () => {
    const pieces = pem(body.repeat(300)).match(/.{1,30}/g);
    expect((await throughBus(pieces.map((piece) => delta(piece)))).join('')).toBe(pem(R));
  });
});

describe('in a server', () => {
  const textOf = async ({ url }) => (await query(url, '{ spans { nodes { text } } }')).spans.nodes[0].text;
  const start = { type: 'model_request', runId: 'r' };

  test('a key that is split within a request is hidden whole: stored, live and in Span.text', async () => {
    const server = await startServer({ redact: true });
    const inbox = subscribeWs(
      server.url,
      'subscription { events(filter: { types: ["text_delta"] }) { details } }',
    );
    await expect.poll(() => server.subscriptionCount).toBe(1);
    await server.publish([start, ...['use s', 'k-z7z7', body, '.'].map((piece) => delta(piece))]);
    const expected = [`use ${R}`, '', '', '.'].map((content) => ({ details: { content } }));
    await expect.poll(() => inbox.items).toEqual(expected);
    const stored = await query(
      server.url,
      '{ events(filter: { types: ["text_delta"] }) { nodes { details } } }',
    );
    expect(stored.events.nodes).toEqual(expected);
    expect(await textOf(server)).toBe(`use ${R}.`);
  });

  test('requests that do not wait for each other keep their order', async () => {
    const server = await startServer({ redact: true });
    const events = [start, ...['a sk-', body, body, ' b'].map((piece) => delta(piece))];
    await Promise.all(events.map((event) => server.publish([event])));
    expect(await textOf(server)).toBe(`a sk-${R} b`);
  });

  test('retries, however old, stay duplicates and disturb nothing', async () => {
    const server = await startServer({ redact: true });
    const events = [...Array(300).fill(' '), 'sk-', body, body, '!'].map((piece, id) =>
      delta(piece, { id: `e${id}` }),
    );
    const statuses = async (batch) => (await server.publish(batch)).map(({ status }) => status);
    await server.publish([start, ...events.slice(0, 301)]);
    expect(await statuses([events[0], events[301]])).toEqual(['DUPLICATE', 'STORED']);
    expect(await statuses([events[300], events[301], events[1]])).toEqual(Array(3).fill('DUPLICATE'));
    await server.publish(events.slice(302));
    expect((await textOf(server)).trim()).toBe(`sk-${R}!`);
  });
});
