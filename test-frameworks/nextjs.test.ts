import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { runsOn, startBoth } from './support/rig.js';

const pathTo = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const NEXT = pathTo('node_modules/next/dist/bin/next');

/** The page's files, each named by the comment on its first line. */
const page = readFileSync(pathTo('../docs/frameworks/nextjs.md'), 'utf8');
const documented = Object.fromEntries(
  [...page.matchAll(/^```js\n\/\/ (\S+)\n(.*?)^```/gms)].map(([, file, text]) => [file, text]),
);

const FILES = {
  ...documented,
  'app/api/edge/route.js': `${documented['app/api/chat/route.js']}\nexport const runtime = 'edge';`,
  'middleware.js': `import { NextResponse } from 'next/server';
    export const middleware = () => NextResponse.next({ headers: { 'x-middleware': 'ran' } });`,
  'app/layout.js': 'export default ({ children }) => <html><body>{children}</body></html>;',
  'app/page.js': 'export default () => <p>Welcome</p>;',
  'package.json': '{ "private": true }',
};

/** Writes the app below this folder, whose packages it finds. The built package is copied in, as an install would. */
function writeApp(name) {
  const app = pathTo(`.programs/next-${name}`);
  rmSync(app, { recursive: true, force: true });
  for (const [file, text] of Object.entries(FILES)) {
    mkdirSync(dirname(join(app, file)), { recursive: true });
    writeFileSync(join(app, file), text);
  }
  const client = 'node_modules/eventail-client';
  cpSync(pathTo(client), join(app, client), { recursive: true });
  return app;
}

/** It resolves to the output, and has the process as `child`. */
function runNext(cwd, args, more) {
  const env = { ...process.env, NODE_ENV: 'production', ...more };
  const running = promisify(execFile)(process.execPath, [NEXT, ...args], { cwd, env });
  onTestFinished(() => void running.child.kill('SIGKILL'));
  return running;
}

test.each([
  ['turbopack', []],
  ['webpack', ['--webpack']],
])(
  'an app with middleware, built with %s, serves its pages and records its turns',
  async (name, flags) => {
    const { url, model } = await startBoth();
    const app = writeApp(name);
    const env = {
      EVENTAIL_URL: url,
      OPENAI_BASE_URL: model.url,
      NEXT_TELEMETRY_DISABLED: '1',
      // Or Next asks the registry for the compilers of other platforms.
      NEXT_IGNORE_INCORRECT_LOCKFILE: '1',
    };
    const built = await runNext(app, ['build', ...flags], env);
    // Next names the file of each Node.js API that it finds in code for the Edge runtime.
    expect(built.stdout + built.stderr).not.toMatch(/node_modules\/eventail/);

    const serving = runNext(app, ['start', '--hostname', '127.0.0.1', '--port', '0'], env);
    serving.catch(() => {});
    let output = '';
    for (const stream of [serving.child.stdout, serving.child.stderr])
      stream.on('data', (data) => {
        output += data;
      });
    await expect.poll(() => output).toMatch('Ready');
    const [origin] = /http:\/\/127\.0\.0\.1:\d+/.exec(output);

    const home = await fetch(origin);
    expect([home.status, home.headers.get('x-middleware')]).toEqual([200, 'ran']);
    expect(await home.text()).toMatch('Welcome');
    for (const route of ['chat', 'edge']) {
      const body = JSON.stringify({ chatId: route, text: 'Say hello' });
      const response = await fetch(`${origin}/api/${route}`, { method: 'POST', body });
      expect(await response.text()).toMatch('"delta":"hello"');
      const id = response.headers.get('x-run-id');
      const run = async () => (await runsOn(url)).find((each) => each.id === id);
      const turn = { title: 'Say hello', answer: 'hello', threadId: route, labels: { user: 'alice' } };
      await expect.poll(run).toMatchObject({ ...turn, status: 'SUCCEEDED' });
      expect((await run()).spans.map(({ kind }) => kind)).toEqual([
        'RUN',
        'AGENT',
        'MODEL',
        'AGENT',
        'MODEL',
      ]);
    }
    expect(await runsOn(url)).toHaveLength(2);
    expect(output).not.toMatch(/Eventail|Error/);
  },
  600_000,
);
