import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { parseLines, postEvents, readFixture, tempFile } from '../ingest/support.js';
import { runCli, spawnCli, startServer, tempDir } from '../support/servers.js';

const AWKWARD = String.raw`
{"type":"agent_start","timestamp":"1969-07-20T20:17:40.000001Z","message":"runless"}
{"type":"step","timestamp":"1999-12-31T23:59:59.999999Z","agent_name":"a\u0000b","content":"\ud83e \u2028"}
{"type":"external_agent_start","agent_name":"helper","run_id":"r"}
{"type":"custom","details":{"id":107505301260286111,"float":1e20,"list":[-1.5e19,"1e20 :12345678901234567890"],"nan":NaN,"__proto__":{}}}
`;

test('import reads an export back unchanged, and its own store has it all already', async () => {
  const { url } = await startServer({ timeZone: 'Asia/Kolkata', redact: true });
  await postEvents(
    url,
    `${readFixture('bedrock/events.jsonl')}${AWKWARD}{"type":"login","password":"hunter2"}`,
  );
  await postEvents(url, readFixture('chimera/streaming.jsonl'), '?runId=chimera');
  const first = await runCli(['export', '--url', url]);
  const events = parseLines(first.stdout);
  expect(events).toHaveLength(78);
  expect(events[54]).toMatchObject({ timestamp: '1969-07-20T20:17:40.000001Z', run_id: null });
  expect(events[57].details).toMatchObject({ id: '107505301260286111', float: 1e20, nan: 'NaN' });

  const path = tempFile(first.stdout);
  expect(await runCli(['import', '--url', url, path])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining(': 0 stored, 78 duplicates'),
  });

  const store = join(tempDir(), 'copy.db');
  const output = join(tempDir(), 'second.jsonl');
  expect(await runCli(['import', '--store', store, path])).toMatchObject({ code: 0 });
  expect(await runCli(['export', '--store', store, '--output', output])).toEqual({
    code: 0,
    stdout: '',
    stderr: '',
  });
  expect(readFileSync(output, 'utf8')).toBe(first.stdout);
  expect(statSync(output).mode & 0o777).toBe(0o600);
});

test('exports one run with the read token, and says if there is no such run', async () => {
  const server = await startServer({ readToken: 'read' });
  await server.publish(['a', 'b'].map((runId) => ({ type: 'step', runId })));
  const exportRun = (id) => runCli(['export', '--url', server.url, '--token', 'read', '--run-id', id]);
  expect(parseLines((await exportRun('b')).stdout)).toMatchObject([{ run_id: 'b' }]);
  expect(await exportRun('c')).toEqual({ code: 1, stdout: '', stderr: 'eventail: There is no run "c".\n' });
});

test('makes no store out of a mistyped name', async () => {
  const store = join(tempDir(), 'typo.db');
  expect(await runCli(['export', '--store', store])).toMatchObject({ code: 1 });
  expect(existsSync(store)).toBe(false);
});

/** A server that sends one line, and then nothing. */
async function startStalling() {
  const server = createServer((_, response) => {
    response.writeHead(200, { 'content-type': 'application/x-ndjson' }).write('{"type":"a"}\n');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { server, url: `http://127.0.0.1:${server.address().port}` };
}

test('fails if the server goes away in the middle', async () => {
  const { server, url } = await startStalling();
  const cli = spawnCli(['export', '--url', url]);
  await expect.poll(() => cli.stdout).toContain('"a"');
  server.closeAllConnections();
  expect(await cli.exited).toBe(1);
  expect(cli.stderr).toContain('The export is incomplete');
});

test('replaces an earlier export only by a whole one, which is private', async () => {
  const dir = tempDir();
  const [output, link] = [join(dir, 'backup.jsonl'), join(tempDir(), 'latest.jsonl')];
  writeFileSync(output, 'yesterday', { mode: 0o644 });
  symlinkSync(output, link);
  const stalling = await startStalling();
  const cli = spawnCli(['export', '--url', stalling.url, '-o', link]);
  const texts = () => readdirSync(dir).map((name) => readFileSync(join(dir, name), 'utf8'));
  await expect.poll(texts).toContain('{"type":"a"}\n');
  stalling.server.closeAllConnections();
  expect([await cli.exited, texts()]).toEqual([1, ['yesterday']]);

  const server = await startServer();
  await server.publish([{ type: 'step' }]);
  expect(await runCli(['export', '--url', server.url, '-o', link])).toMatchObject({ code: 0 });
  expect(texts()).toEqual([expect.stringContaining('"step"')]);
  expect(statSync(output).mode & 0o777).toBe(0o600);
});

test('ends quietly when its reader does', async () => {
  const server = await startServer();
  await server.publish(Array(20).fill({ type: 'step', details: { content: 'x'.repeat(500_000) } }));
  const cli = spawnCli(['export', '--url', server.url]);
  await once(cli.child.stdout, 'data');
  cli.child.stdout.destroy();
  expect([await cli.exited, cli.stderr]).toEqual([0, '']);
});
