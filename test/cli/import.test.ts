import { once } from 'node:events';
import { appendFileSync, copyFileSync, renameSync, utimesSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { describe, expect, onTestFinished, test } from 'vitest';
import { EventsEndpoint } from '../../src/cli/events-endpoint.js';
import { micros, parseLines, readFixture, stored, tempFile, toLines } from '../ingest/support.js';
import { query } from '../support/clients.js';
import { fixture, runCli, spawnCli, startServer } from '../support/servers.js';

const importTo = (url, args, options) => runCli(['import', '--url', url, ...args], options);

test("the Bedrock Swarm recording gives Bedrock Swarm's own chains, filter results and text", async () => {
  const { url } = await startServer();
  const expected = JSON.parse(readFixture('bedrock/expected.json'));
  const result = await importTo(url, [fixture('bedrock/events.jsonl')], { env: { TZ: 'UTC' } });
  expect(result).toMatchObject({ code: 0, stdout: expect.stringContaining('54 stored'), stderr: '' });

  // Python spells only strings and whole numbers as JSON does.
  const plain = (value) => typeof value === 'string' || Number.isInteger(value);
  const printed = ({ details, metadata }) => [
    ...Object.values(details).flatMap((value) =>
      value?.constructor === Object ? Object.values(value) : [value],
    ),
    ...Object.values(metadata),
  ];
  const spelledAlike = (event) => printed(event).every(plain);
  let compared = 0;
  for (const { id, chain, format_event, format_event_chain } of expected.events) {
    const { event } = await query(
      url,
      'query ($id: ID!) { event(id: $id) { formatted chain { formatted events { id details metadata } } } }',
      { id },
    );
    expect(event.chain.events.map((each) => each.id)).toEqual(chain);
    if (spelledAlike(event.chain.events.at(-1))) expect(event.formatted).toBe(format_event);
    if (!event.chain.events.every(spelledAlike)) continue;
    expect(event.chain.formatted).toBe(format_event_chain);
    compared++;
  }
  expect(compared).toBeGreaterThan(45);
  expect(await query(url, `{ chain(eventId: "${expected.unknown_id.id}") { formatted } }`)).toEqual({
    chain: null,
  });

  for (const { filter, ids } of expected.filters) {
    const { run_id: runId, thread_id: threadId, agent_name: agentName, event_type: type } = filter;
    const { events } = await query(
      url,
      'query ($filter: EventFilter) { events(filter: $filter) { nodes { id } } }',
      {
        filter: { runId, threadId, agentName, types: type === undefined ? undefined : [type] },
      },
    );
    expect(
      events.nodes.map(({ id }) => id),
      JSON.stringify(filter),
    ).toEqual(ids);
  }
});

test("the Chimera files become one run each, with exact time differences, ending at the file's time", async () => {
  const { url } = await startServer();
  const texts = Object.keys(JSON.parse(readFixture('chimera/results.json'))).map((name) =>
    readFixture(`chimera/${name}.jsonl`),
  );
  const modified = new Date('2026-03-01T12:00:00Z');
  const paths = texts.map((text) => tempFile(text));
  for (const path of paths) utimesSync(path, modified, modified);
  expect(await importTo(url, paths)).toMatchObject({ code: 0 });
  const events = await stored(url);
  for (const text of texts) {
    const readings = parseLines(text).map(({ timestamp }) => Math.round(timestamp * 1e6));
    const { run } = await query(url, 'query ($id: ID!) { run(id: $id) { events { nodes { timestamp } } } }', {
      id: events.splice(0, readings.length)[0].run_id,
    });
    expect(run.events.nodes.map(({ timestamp }) => micros(timestamp))).toEqual(
      readings.map((reading) => modified.getTime() * 1000 + reading - readings.at(-1)),
    );
  }
});

test("reads times without a zone in the importing process's zone, or the given one", async () => {
  const { url } = await startServer({ timeZone: 'America/Lima' });
  const env = { TZ: 'Asia/Tokyo' };
  await importTo(url, [tempFile('{"type":"a","timestamp":"2026-01-01T09:00:00"}')], { env });
  const flags = ['--time-zone', 'Europe/Paris', '--started-at', '2026-01-01 02:00', '--agent-name', 'coder'];
  const clock = toLines([50, 51.5].map((timestamp) => ({ type: 'b', timestamp })));
  await importTo(url, [...flags, '--run-id', 'r', '--thread-id', 't', tempFile(clock)], { env });
  expect(await stored(url)).toMatchObject([
    { timestamp: '2026-01-01T00:00:00.000000Z' },
    { timestamp: '2026-01-01T01:00:00.000000Z', agent_name: 'coder', run_id: 'r', thread_id: 't' },
    { timestamp: '2026-01-01T01:00:01.500000Z' },
  ]);
});

test('follows a file through the hour that a clock change repeats', async () => {
  const { url } = await startServer();
  const clocks = ['01:50', '02:10', '02:08', '02:55', '02:05', '02:50', '03:10'];
  const path = tempFile(toLines(clocks.map((clock) => ({ type: 'step', timestamp: `2025-10-26 ${clock}` }))));
  const { stdout } = await importTo(url, ['--time-zone', 'Europe/Paris', path, path]);
  expect(stdout).toMatch(/7 stored.*\n.*0 stored, 7 duplicates/);
  const inUtc = ['23:50', '00:10', '00:08', '00:55', '01:05', '01:50', '02:10'];
  expect((await stored(url)).map(({ timestamp }) => timestamp.slice(11, 16))).toEqual(inUtc);
});

describe('importing again', () => {
  test('adds only what is new, after growth, a mended line and a copy', async () => {
    const { url } = await startServer();
    const text = readFixture('chimera/tool_success.jsonl');
    const lines = text.split('\n');
    const path = tempFile(lines.with(2, '{"type": oops}').join('\n').slice(0, -300));
    expect((await importTo(url, [path])).stdout).toContain('11 stored, 0 duplicates, 0 dropped, 2 rejected');
    writeFileSync(path, text);
    copyFileSync(path, `${path}.copy`);
    const { stdout } = await importTo(url, [path, `${path}.copy`]);
    expect(stdout).toMatch(/4 stored, 11 duplicates, 0 dropped, 0 rejected\n.*0 stored, 15 duplicates/);
    const times = (await stored(url)).map(({ timestamp }) => micros(timestamp));
    expect(Math.max(...times) - Math.min(...times)).toBe(169);
  });

  test('knows a file without times after a rename, and keeps it apart from one that begins alike', async () => {
    const { url } = await startServer();
    const text = toLines([{ type: 'agent_start' }, { type: 'step' }, { type: 'step' }]);
    const [one, other] = [tempFile(text), tempFile(`${text}{"type":"error"}`)];
    await importTo(url, [one, other]);
    appendFileSync(one, '{"type":"agent_end"}');
    renameSync(one, `${one}.1`);
    expect((await importTo(url, [`${one}.1`])).stdout).toContain('1 stored, 3 duplicates');
    expect((await query(url, '{ runs { nodes { eventCount } } }')).runs.nodes).toEqual(
      Array(2).fill({ eventCount: 4 }),
    );
  });
});

test('names what it cannot read, goes on, and fails at the end', async () => {
  const { url } = await startServer();
  const bad = tempFile('{"type":"a"}\n\n{"type":"b","timestamp":"soon"}\n\x1b[2J\n{"type":"c"}\n{"type":"d');
  const utf16 = tempFile(Buffer.from('\uFEFF{"type":"a"}', 'utf16le'));
  const { code, stdout, stderr } = await importTo(url, [`${bad}.missing`, utf16, bad]);
  expect(code).toBe(1);
  expect(stdout).toBe(`${bad}: 2 stored, 0 duplicates, 0 dropped, 3 rejected\n`);
  expect(stderr.trim().split('\n')).toEqual([
    `${bad}.missing: There is no such file.`,
    expect.stringContaining(`${utf16}: This is not UTF-8 text.`),
    expect.stringContaining(`${bad}:3: "timestamp"`),
    expect.stringContaining(`${bad}:4: This is not valid JSON`),
    expect.stringContaining(`${bad}:6: This is not valid JSON`),
  ]);
  expect(stderr).not.toContain('\x1b');
});

test("fits a long array into the server's limits, in order", async () => {
  const { url } = await startServer({ limits: { batchEvents: 300, requestBytes: 20_000 } });
  const events = Array.from({ length: 5000 }, (_, n) => ({
    type: 'step',
    n,
    text: 'é'.repeat(n === 77 ? 15_000 : 9),
  }));
  const { code, stderr } = await importTo(url, [tempFile(JSON.stringify(events))]);
  expect(code).toBe(1);
  expect(stderr).toMatch(/^.*:1: Item 78 of the array: .*"requestBytes" is 20000.\n$/);
  expect((await stored(url)).map(({ details }) => details.n)).toEqual(
    events.toSpliced(77, 1).map(({ n }) => n),
  );
});

test('stops at a wrong token', async () => {
  const { url } = await startServer({ token: 'right' });
  const path = tempFile('{"type":"a"}\n{"type":"b"}');
  expect(await importTo(url, [path, path, '--token', 'wrong'])).toEqual({
    code: 1,
    stdout: '',
    stderr: expect.stringMatching(/^eventail: This token is not valid.*\n$/),
  });
});

test('waits at a full index, says so, and goes on once there is room', async () => {
  const server = await startServer({ limits: { indexBytes: 500_000 } });
  const large = (runId) => ({ type: 'step', runId, details: { content: 'x'.repeat(150_000) } });
  await server.publish([large('old')]);
  const cli = spawnCli(['import', '--url', server.url, tempFile(toLines([large('new')]))]);
  await expect.poll(() => cli.stderr).toMatch(/^Waiting: The index is full/);
  await query(server.url, 'mutation { deleteRun(id: "old") }');
  expect([await cli.exited, cli.stdout]).toEqual([0, expect.stringContaining('1 stored')]);
});

test('sends the lines of a pipe as they come, with no reading in the future', async () => {
  const { url } = await startServer();
  const cli = spawnCli(['import', '--url', url, '-']);
  cli.child.stdin.write(toLines([100.5, 4000.5].map((timestamp) => ({ type: 'step', timestamp }))));
  await expect.poll(() => stored(url)).toHaveLength(2);
  expect(Date.parse((await stored(url))[1].timestamp)).toBeLessThanOrEqual(Date.now());
  cli.child.stdin.end('{"type":"step","timestamp":4001}');
  expect(await cli.exited).toBe(0);
  const times = (await stored(url)).map(({ timestamp }) => micros(timestamp));
  expect(times.map((time) => time - times[0])).toEqual([0, 3_900_000_000, 3_900_500_000]);
});

describe('a server that is away', () => {
  async function listen(handler) {
    const server = createServer(handler);
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => server.close().closeAllConnections());
    return { server, url: `http://127.0.0.1:${server.address().port}` };
  }

  test('is waited for, and a lost answer stores nothing twice', async () => {
    const real = await startServer();
    let requests = 0;
    const { url } = await listen(async (request, response) => {
      const body = Buffer.concat(await request.toArray());
      if (++requests === 1) return response.writeHead(503).end();
      const answer = await (await fetch(real.url + request.url, { method: 'POST', body })).text();
      return requests === 2 ? response.destroy() : response.end(answer);
    });
    expect(await importTo(url, [tempFile('{"type":"a"}\n{"type":"a"}')])).toMatchObject({ code: 0 });
    expect([requests, (await stored(real.url)).length]).toEqual([3, 2]);
  });

  test('is given up on in the end, and at once if nothing listens', async () => {
    const { server, url } = await listen((_, response) =>
      response.writeHead(503, { connection: 'close' }).end(),
    );
    const ask = (patienceMs) =>
      new EventsEndpoint({ url }).request({}, '', (answer) => answer.text(), { patienceMs });
    await expect(ask(200)).rejects.toThrow(/Gave up on .* after 0.2 s/);
    await once(server.close(), 'close');
    await expect(ask()).rejects.toThrow(/Cannot reach .*ECONNREFUSED/);
  });

  test('is waited for without end by a pipe, whatever a proxy answers meanwhile', async () => {
    const real = await startServer();
    const refusals = [];
    const { url } = await listen(async (request, response) => {
      const body = Buffer.concat(await request.toArray());
      if (refusals.length > 0) return response.writeHead(refusals.shift()).end('No such app');
      response.end(await (await fetch(real.url + request.url, { method: 'POST', body })).text());
    });
    // Each look at the clock finds it an hour later.
    const clock = tempFile(
      'const { now } = Date; let hours = 0; Date.now = () => now() + ++hours * 3_600_000;',
    );
    const cli = spawnCli(['import', '--url', url, '-'], { env: { NODE_OPTIONS: `--require ${clock}` } });
    cli.child.stdin.write('{"type":"a"}\n');
    await expect.poll(() => stored(real.url)).toHaveLength(1);
    refusals.push(503, 404, 200, 401);
    cli.child.stdin.end('{"type":"b"}\n');
    expect(await cli.exited).toBe(0);
    expect(cli.stderr.match(/^Waiting: /gm)).toHaveLength(1);
    expect(await stored(real.url)).toMatchObject([{ type: 'a' }, { type: 'b' }]);
  });

  test('is not mistaken for another web server that says 200', async () => {
    const { url } = await listen((_, response) => response.end('<html>'));
    expect(await importTo(url, [tempFile('{"type":"a"}')])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('Check --url'),
    });
  });
});

test('an import goes on when the reader of its counts has left', async () => {
  const { url } = await startServer();
  const files = ['a', 'b', 'c'].map((id) => tempFile(toLines([{ id, type: 'step' }])));
  const cli = spawnCli(['import', '--url', url, ...files]);
  cli.child.stdout.destroy();
  expect([await cli.exited, cli.stderr]).toEqual([0, '']);
  expect(await query(url, '{ events { totalCount } }')).toEqual({ events: { totalCount: 3 } });
});
