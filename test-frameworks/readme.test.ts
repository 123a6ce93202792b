// Carries out the README's three ways in, with the packed package. Only the port, the home folder and the store differ:
// SQLite's driver may have been compiled for another Node than the frameworks need. The tutorial's test uses it.
import { afterAll, expect, it, vi } from 'vitest';
import { installCommand, OFFLINE, terminal } from '../test/docs/terminal.js';
import { claudeSession, runsOf, writeFolder } from '../test/ingest/sessions/support.js';
import { NO_BROWSER, openPage } from '../test/support/browser.js';
import { blocks } from '../test/support/docs.js';
import { newFolder, serveChat, writeFiles } from './support/chat-app.js';
import { startModel } from './support/mock-model.mjs';

// The provider reads its address once, when it is imported.
const model = await startModel();
vi.stubEnv('OPENAI_BASE_URL', model.url);
afterAll(model.close);

const lines = blocks('README.md', 'sh').flatMap((text) => text.split('\n'));
const command = (start) => lines.find((line) => line.startsWith(`npx eventail ${start}`));

/** A project with the README's files, and its server running. */
async function start(env = {}) {
  const project = newFolder();
  await installCommand(project);
  const server = terminal(command('serve'), project, {
    ...OFFLINE,
    ...env,
    EVENTAIL_PORT: '0',
    EVENTAIL_STORE: 'memory',
  });
  await expect.poll(() => server.stdout + server.stderr).toMatch(/ready at \S+\n/);
  const [, url] = /ready at (\S+)\n/.exec(server.stdout);
  writeFiles(
    project,
    blocks('README.md', 'js').map((text) => text.replace('http://127.0.0.1:4000', url)),
  );
  async function run(line, more = {}) {
    const screen = terminal(line, project, { ...OFFLINE, ...more, EVENTAIL_URL: url });
    expect([await screen.exited, screen.stderr]).toEqual([0, '']);
  }
  return { project, url, run };
}

it.skipIf(NO_BROWSER)("shows a coding agent's sessions", async () => {
  const { url, run } = await start();
  await run(command('import'), {
    HOME: writeFolder({ '.claude/projects/shop/one.jsonl': claudeSession().lines }),
  });
  const [{ title, cost }] = await runsOf(url);
  expect(cost).toBeGreaterThan(0);
  const { page } = await openPage();
  await page.goto(url);
  await page.getByText(title).waitFor();
});

it("shows a framework's run", async () => {
  const { url, run } = await start();
  await run('node agent.mjs');
  expect(await runsOf(url)).toMatchObject([{ title: 'Say hello', answer: 'hello', status: 'SUCCEEDED' }]);
});

it.skipIf(NO_BROWSER)(
  'gives a chat that outlives a reload, on two devices',
  async () => {
    const { project, url } = await start({ EVENTAIL_TOKEN: 'a-secret-of-the-readme' });
    writeFiles(project, [
      `// app/auth.js
     export const currentUser = () => 'ann';`,
      `// app/page.jsx
     import { createRoot } from 'react-dom/client';
     import { useChat } from './use-chat.js';
     function Chat() {
       const { messages, sendMessage } = useChat({ id: 'chat' });
       return (
         <form action={(form) => void sendMessage({ text: form.get('text') })}>
           {messages.map(({ id, parts }) => <p key={id}>{parts.map((part) => part.text)}</p>)}
           <input name="text" aria-label="Message" />
         </form>
       );
     }
     createRoot(document.getElementById('root')).render(<Chat />);`,
    ]);
    vi.stubEnv('EVENTAIL_URL', url).stubEnv('EVENTAIL_TOKEN', 'a-secret-of-the-readme');
    const openDevice = await serveChat(project, 'app/page.jsx');
    const [phone, laptop] = [await openDevice(), await openDevice()];
    await phone.type('Message', 'Say one two');
    await laptop.texts().toEqual(['Say one two', 'one two']);
    await phone.reload();
    await phone.texts().toEqual(['Say one two', 'one two']);
    expect([phone.errors, laptop.errors]).toEqual([[], []]);
  },
  120_000,
);
