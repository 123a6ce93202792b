// Carries out docs/guides/durable-chat.md, and the part of docs/chat.md on assistant-ui, with AI SDK 7 in Chromium.
import { afterAll, expect, it, vi } from 'vitest';
import { gate, TOKEN } from '../test/chat/rig.js';
import { NO_BROWSER } from '../test/support/browser.js';
import { query } from '../test/support/clients.js';
import { blocks } from '../test/support/docs.js';
import { startServer } from '../test/support/servers.js';
import { newFolder, serveChat, writeFiles } from './support/chat-app.js';
import { startModel } from './support/mock-model.mjs';

// The provider reads its address once, when it is imported.
const model = await startModel();
vi.stubEnv('OPENAI_BASE_URL', model.url);
afterAll(model.close);

const diffs = blocks('docs/guides/durable-chat.md', 'diff').map((text) => text.split('\n'));
const changed = diffs.map((lines) =>
  lines.flatMap((line) => (line[0] === '-' ? [] : line.slice(1))).join('\n'),
);

const OTHER_FILES = [
  `// app/auth.js
   export const currentUser = () => 'ann';`,
  `// app/guide.jsx
   import { createRoot } from 'react-dom/client';
   import { Chat } from './chat.jsx';
   createRoot(document.getElementById('root')).render(<Chat id="chat" />);`,
  `// app/assistant-ui.jsx
   import { ActionBarPrimitive as Bar, ComposerPrimitive as Composer, MessagePrimitive as Message, ThreadPrimitive as Thread } from '@assistant-ui/react';
   import { createClient } from 'eventail-client';
   import { createRoot } from 'react-dom/client';
   import { Assistant } from './assistant.jsx';
   const client = createClient({ url: 'https://events.example.com', token: async () => (await fetch('/api/chat')).json() });
   const components = {
     UserMessage: () => <Message.Root><Message.Parts /><Bar.Edit>Edit</Bar.Edit></Message.Root>,
     AssistantMessage: () => <Message.Root><Message.Parts /><Bar.Reload>Again</Bar.Reload></Message.Root>,
     EditComposer: () => <Composer.Root><Composer.Input aria-label="Edited" /></Composer.Root>,
   };
   createRoot(document.getElementById('root')).render(
     <Assistant client={client} threadId="chat">
       <Thread.Messages components={components} />
       <Composer.Root><Composer.Input aria-label="Message" /><Composer.Cancel>Stop</Composer.Cancel></Composer.Root>
     </Assistant>,
   );`,
];

/** Serves the guide's route, and one of the pages. The model waits before its third word. */
async function startApp(entry) {
  const { url } = await startServer({ token: TOKEN });
  const folder = newFolder();
  const files = [...changed, ...blocks('docs/chat.md', 'jsx'), ...OTHER_FILES];
  writeFiles(
    folder,
    files.map((text) => text.replace('https://events.example.com', url)),
  );
  vi.stubEnv('EVENTAIL_URL', url).stubEnv('EVENTAIL_TOKEN', TOKEN);
  const openDevice = await serveChat(folder, entry);
  const statuses = async () => {
    const { runs } = await query(
      url,
      '{ runs { nodes { status } } }',
      {},
      { authorization: `Bearer ${TOKEN}` },
    );
    return runs.nodes.map(({ status }) => status).reverse();
  };
  const held = gate();
  model.beforeWord = (index) => index === 2 && held.wait();
  return { openDevice, statuses, held };
}

it('changes at most 15 lines, and says how many', () => {
  const count = (sign) => diffs.flat().filter((line) => line[0] === sign).length;
  expect([count('+'), count('-')]).toEqual([14, 6]);
});

it.skipIf(NO_BROWSER)(
  'gives a chat that outlives a reload, and that a second device follows and stops',
  async () => {
    const { openDevice, statuses, held } = await startApp('app/guide.jsx');
    const [phone, laptop] = [await openDevice(), await openDevice()];
    await phone.type('Message', 'Say one two three');
    await phone.texts().toEqual(['Say one two three', 'one two']);
    await phone.reload();
    await phone.texts().toEqual(['Say one two three', 'one two']);
    await held.release();
    for (const page of [phone, laptop]) await page.texts().toEqual(['Say one two three', 'one two three']);

    await phone.getByText('Stop').waitFor({ state: 'detached' });
    await phone.type('Message', 'Say four five six');
    await laptop.getByText('four five', { exact: true }).waitFor();
    await laptop.getByText('Stop').click();
    await phone.getByText('Stop').waitFor({ state: 'detached' });
    expect([await statuses(), phone.errors, laptop.errors]).toEqual([['SUCCEEDED', 'CANCELLED'], [], []]);
  },
  120_000,
);

it.skipIf(NO_BROWSER)(
  'runs assistant-ui, with its edit, regenerate and stop',
  async () => {
    const { openDevice, statuses } = await startApp('app/assistant-ui.jsx');
    const [phone, laptop] = [await openDevice(), await openDevice()];
    const bothShow = async (texts, runs) => {
      await expect.poll(statuses).toEqual(runs);
      for (const page of [phone, laptop]) {
        await page.texts().toEqual(texts);
        await page.getByRole('button', { name: 'Stop', disabled: true }).waitFor();
      }
    };
    await phone.type('Message', 'Say one');
    await bothShow(['Say one', 'one'], ['SUCCEEDED']);
    await laptop.getByText('Again').click();
    await bothShow(['Say one', 'one'], Array(2).fill('SUCCEEDED'));
    await phone.getByText('Edit').click();
    await phone.type('Edited', 'Say two');
    await bothShow(['Say two', 'two'], Array(3).fill('SUCCEEDED'));

    await phone.type('Message', 'Say four five six');
    await laptop.texts().toEqual(['Say two', 'two', 'Say four five six', 'four five']);
    await laptop.getByText('Stop').click();
    await phone.reload();
    await bothShow(
      ['Say two', 'two', 'Say four five six', 'four five'],
      [...Array(3).fill('SUCCEEDED'), 'CANCELLED'],
    );
    expect([phone.errors, laptop.errors]).toEqual([[], []]);
  },
  120_000,
);
