import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { failedRun, SECRET, started, startReceiver } from '../alerts/support.js';
import { publish, query } from '../support/clients.js';
import { blocks, ROOT, read } from '../support/docs.js';
import { spawnServer, startServer, tempDir } from '../support/servers.js';

const PAGE = 'docs/guides/alerts.md';
const [toSlack, toService, service] = blocks(PAGE, 'js');

function serveWith(configuration, env) {
  const file = join(tempDir(), 'alerts.mjs');
  writeFileSync(file, configuration);
  return spawnServer(['--config', file, '--store', 'memory'], { env });
}

test('the first configuration tells Slack of a failure and of a loop, and stops the loop', async () => {
  const slack = await startReceiver();
  const { url } = await serveWith(toSlack, { SLACK_URL: slack.url });
  const call = { runId: 'b', type: 'tool_call', details: { tool_name: 'search', arguments: { q: 'x' } } };
  await publish(url, failedRun('a'));
  await expect.poll(() => slack.accepted).toHaveLength(1);
  await publish(url, [started('b'), ...Array(5).fill(call)]);
  await expect
    .poll(() => slack.accepted.map(({ text }) => text))
    .toEqual([
      'A run matched the rule failed\nRequest: Do a\nError: It broke\nfailed · run a',
      expect.stringMatching(/^A run matched the rule runaway\nRequest: Do b\n/),
    ]);
  await expect
    .poll(() => query(url, '{ run(id: "b") { status } }'))
    .toEqual({ run: { status: 'CANCELLED' } });
});

test("the page's receiver takes a signed alert, and no other", async () => {
  const program = service.replace(
    /\.listen\(8080, (.*)\)/,
    '.listen(0, $1, function () { console.log(this.address().port); })',
  );
  const env = { ...process.env, WEBHOOK_SECRET: SECRET };
  const child = spawn(process.execPath, ['--input-type=module', '--eval', program], { cwd: ROOT, env });
  onTestFinished(() => void child.kill());
  const nextLine = async () => String((await once(child.stdout, 'data'))[0]).trim();
  const pager = `http://127.0.0.1:${await nextLine()}`;
  expect((await fetch(pager, { method: 'POST', body: '{}' })).status).toBe(401);

  const { url } = await serveWith(toService, { PAGER_URL: pager, WEBHOOK_SECRET: SECRET });
  const [line] = await Promise.all([nextLine(), publish(url, failedRun('a'))]);
  expect(line).toBe(`failed: Do a ${url}/#/runs?run=a`);
});

test("each filter in the page's table is a rule's", async () => {
  const filters = [...read(PAGE).matchAll(/\| `(\{.*\})` \|$/gm)].map(([, text]) =>
    new Function(`return ${text}`)(),
  );
  expect(filters).toHaveLength(6);
  await startServer({ rules: Object.fromEntries(filters.map((filter, index) => [index, { filter }])) });
});
