import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { post } from '../support/clients.js';
import { blocks, commands } from '../support/docs.js';
import { tempDir } from '../support/servers.js';
import { installCommand, OFFLINE, terminal } from './terminal.js';

const PAGE = 'docs/tutorial.md';
const PAGE_URL = 'http://127.0.0.1:4000';

const withoutDurations = (text) => text.replace(/^ *[\d.]+ m?s /gm, '');

test('the tutorial does what it says, with the packed package', async () => {
  const project = tempDir();
  await installCommand(project);

  // The only departure from the page is the port.
  const env = { EVENTAIL_PORT: '0', ...OFFLINE };
  const steps = commands(PAGE);
  const type = (start) => {
    const { command, output } = steps.shift();
    expect(command).toContain(start);
    return Object.assign(terminal(command, project, env), { shown: output });
  };

  const server = type('serve');
  await expect.poll(() => server.stdout).toMatch(/ready at \S+\n/);
  const [, url] = /ready at (\S+)\n/.exec(server.stdout);
  const here = (text) => text.replaceAll(PAGE_URL, url);
  Object.assign(env, { EVENTAIL_URL: url, EVENTAIL_PORT: new URL(url).port });
  await expect.poll(() => server.stdout).toBe(here(server.shown));
  for (const source of blocks(PAGE, 'js'))
    writeFileSync(join(project, /^\/\/ (\S+)/.exec(source)[1]), here(source));

  const first = type('agent.mjs');
  expect([await first.exited, first.stdout, first.stderr]).toEqual([0, first.shown, '']);

  const trace = type('trace');
  expect([await trace.exited, withoutDurations(trace.stdout)]).toEqual([0, withoutDurations(trace.shown)]);

  const watcher = type('watch.mjs');
  await expect.poll(() => watcher.stdout).toBe(watcher.shown);

  await server.pressCtrlC();
  const second = type('agent.mjs');
  await expect.poll(() => second.stderr).toContain(new URL(url).host);
  expect(second.stdout).toBe(second.shown);

  const restarted = type('serve');
  await expect.poll(() => restarted.stdout).toBe(here(restarted.shown));
  expect([await second.exited, second.stdout]).toEqual([0, 'Stored run-2\n']);
  await expect.poll(() => watcher.stdout).toBe(watcher.shown + blocks(PAGE, 'text')[0]);

  const answer = await post(url, blocks(PAGE, 'graphql')[0]);
  expect(answer).toEqual({ status: 200, ...JSON.parse(blocks(PAGE, 'json')[0]) });
  expect(steps).toEqual([]);
}, 180_000);
