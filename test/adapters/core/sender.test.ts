import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';

const RECORDER = new URL('../../../dist/adapters/core/recorder.js', import.meta.url);

test('a script whose server stays down says what it gave up on, and ends well', async () => {
  const server = createServer((socket) => socket.once('data', () => socket.destroy()));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const script = `import { Recorder } from '${RECORDER}';
    const recorder = new Recorder({ url: 'http://127.0.0.1:${server.address().port}', graceMs: 200 });
    recorder.start({ kind: 'agent', name: 'planner' }).end();`;
  const { stderr } = await promisify(execFile)(process.execPath, ['--input-type=module', '--eval', script]);
  expect(stderr.trim().split('\n')).toEqual([
    expect.stringMatching('events are waiting to be published'),
    'Eventail: gave up on 2 unsent events, since the server cannot be reached.',
  ]);
});
