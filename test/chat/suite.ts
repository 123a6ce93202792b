// What the chat must do on each version of the AI SDK.
import { describe, expect, it, vi } from 'vitest';
import { startRelay } from '../client/support.js';
import { randomChunks } from './random-chunks.js';
import { gate, saying, startApp, streamOf, tap, textOf } from './rig.js';

const SEEDS = (process.env.CHAT_SEEDS ?? '1,2').split(',').map(Number);
const QUESTION = { id: 'question', role: 'user', parts: [{ type: 'text', text: 'Hello' }] };

/** As JSON, and without an answer that has nothing to show yet. */
const shown = (messages) =>
  JSON.parse(JSON.stringify(messages.filter(({ parts }) => parts.some(({ type }) => type !== 'step-start'))));
const untilStatus = (device, status) => expect.poll(() => device.turn()?.status).toBe(status);
const muteErrors = () => vi.spyOn(console, 'error').mockImplementation(() => {});

export function chatSuite(stack) {
  const { ai, Chat, chat, adapter } = stack;

  /** A chat on the SDK's own transport, whose route answers with `respond(messages)`. */
  const ownChat = (respond, options = {}) => {
    const fetch = async (_, { body }) =>
      ai.createUIMessageStreamResponse({ stream: await respond(JSON.parse(body).messages) });
    return new Chat({ transport: new ai.DefaultChatTransport({ fetch }), ...options });
  };

  it.each(SEEDS)(
    "shows what the SDK's own transport does, cut at every chunk (seed %i)",
    async (seed) => {
      const chunks = randomChunks(seed);
      const expected = async (count) => {
        const own = ownChat(() => streamOf(chunks.slice(0, count)));
        await own.sendMessage(QUESTION);
        expect(own.error).toBeUndefined();
        return shown(own.messages);
      };
      const app = await startApp(stack);
      const source = tap();
      app.work = (_, run) => run.send(source.stream);
      const relays = [await startRelay(app.server.url), await startRelay(app.server.url)];
      const [sender, idle] = await Promise.all(relays.map(({ url }) => app.device({ url })));
      const sent = sender.sendMessage(QUESTION);
      await untilStatus(idle, 'running');

      const chats = [sender.chat, idle.chat];
      const resumed = [];
      for (const [index, chunk] of chunks.entries()) {
        const relay = relays[index % 2];
        relay.cut();
        source.write(chunk);
        relay.restore();
        const messages = await expected(index + 1);
        await expect
          .poll(() => shown(relay === relays[0] ? idle.chat.messages : sender.chat.messages))
          .toEqual(messages);
        const reloaded = await app.device();
        await expect.poll(() => shown(reloaded.chat.messages)).toEqual(messages);
        const plain = await app.plainDevice();
        resumed.push(plain.resumeStream());
        chats.push(reloaded.chat, plain);
      }
      source.close();
      await Promise.all([sent, ...resumed]);
      const whole = await expected(chunks.length);
      for (const each of chats)
        await expect.poll(() => [shown(each.messages), each.error]).toEqual([whole, undefined]);
      expect(shown(await chat.loadMessages(app.owner, 'chat'))).toEqual(whole);
    },
    120_000,
  );

  describe('messages', () => {
    it('keeps attachments, and replaces turns on regenerate and edit, in the chat but not in the trace', async () => {
      const app = await startApp(stack);
      const [phone, laptop] = [await app.device(), await app.device()];
      const file = {
        type: 'file',
        mediaType: 'image/png',
        filename: 'a.png',
        url: 'data:image/png;base64,AAAA',
      };
      await phone.sendMessage({ text: 'one', files: [file], metadata: { mood: 'good' } });
      await phone.sendMessage({ text: 'two' });
      await expect
        .poll(() => laptop.turn()?.status === 'done' && laptop.chat.messages)
        .toEqual(phone.chat.messages);
      expect(laptop.chat.messages[0]).toMatchObject({
        metadata: { mood: 'good' },
        parts: [file, { text: 'one' }],
      });

      const before = laptop.chat.messages;
      await laptop.regenerate();
      expect(laptop.texts()).toEqual(['one', 'You said one', 'two', 'You said two']);
      expect(laptop.chat.messages.map((message, index) => message === before[index])).toEqual([
        true,
        true,
        true,
        false,
      ]);

      await laptop.sendMessage({ text: 'first', messageId: before[0].id });
      for (const device of [phone, laptop, await app.device()])
        await expect.poll(device.texts).toEqual(['first', 'You said first']);
      expect((await app.runs()).map(({ request }) => request)).toEqual(['one', 'two', 'two', 'first']);
    });

    it('takes out what a page has dropped with setMessages, and keeps the first messages that it was given', async () => {
      const app = await startApp(stack);
      const messages = [{ id: 'greeting', role: 'assistant', parts: [{ type: 'text', text: 'Welcome' }] }];
      const device = await app.device({ messages });
      await device.sendMessage({ text: 'one' });
      await device.sendMessage({ text: 'two' });
      device.chat.messages = device.chat.messages.slice(0, 3);
      await device.sendMessage({ text: 'three' });
      const texts = ['Welcome', 'one', 'You said one', 'three', 'You said three'];
      expect([device.texts(), (await app.device({ messages })).texts()]).toEqual([texts, texts]);
    });

    it('keeps a message whose request failed, and stores it with the next', async () => {
      const app = await startApp(stack);
      const fetch = vi.fn(app.fetchAs('ann')).mockResolvedValueOnce(new Response('Down', { status: 503 }));
      const device = await app.device({ fetch });
      await device.sendMessage({ text: 'one' });
      expect([device.texts(), device.error()]).toEqual([['one'], 'Down']);
      await device.sendMessage({ text: 'two' });
      expect([(await app.device()).texts(), device.error()]).toEqual([
        ['one', 'two', 'You said two'],
        undefined,
      ]);
    });

    it('shows a string that the turn returns, and a run that sends without withTurn', async () => {
      const app = await startApp(stack);
      app.work = () => 'I cannot help with that.';
      const device = await app.device();
      await device.sendMessage({ text: 'one' });
      adapter.withRun({ request: 'Remind me', threadId: 'chat', labels: { user: 'ann' } }, (_, run) => {
        void run.send(streamOf(saying('It is time')));
      });
      await expect.poll(device.texts).toEqual(['one', 'I cannot help with that.', 'Remind me', 'It is time']);
      await untilStatus(device, 'done');
      await device.sendMessage({ text: 'two' });
      expect([device.texts().length, device.error()]).toEqual([6, undefined]);
    });

    it('runs a browser tool on the device that asked, or on one that opens onto it', async () => {
      const app = await startApp(stack);
      const called = [];
      const open = async (name, answers) => {
        const device = await app.device({
          sendAutomaticallyWhen: ai.lastAssistantMessageIsCompleteWithToolCalls,
          onToolCall({ toolCall: { toolCallId } }) {
            called.push(name);
            if (answers)
              setTimeout(() => device.chat.addToolOutput({ tool: 'locate', toolCallId, output: name }), 50);
          },
        });
        return device;
      };
      const [idle, asking] = [await open('idle', true), await open('asking', false)];
      await asking.sendMessage({ text: 'Call locate' });
      const reloaded = await open('reloaded', true);
      for (const device of [idle, asking, reloaded]) {
        await expect.poll(device.texts).toEqual(['Call locate', 'Done']);
        expect(device.tools()).toMatchObject([{ state: 'output-available', output: 'reloaded' }]);
      }
      expect([called, await app.runs()]).toMatchObject([['asking', 'reloaded'], [{ status: 'SUCCEEDED' }]]);
    });
  });

  describe('one turn at a time', () => {
    it('refuses a second message, on the page and at the route, and changes nothing', async () => {
      const app = await startApp(stack);
      const [phone, laptop] = [await app.device(), await app.device()];
      const sent = Promise.all([
        phone.sendMessage({ text: 'Call slow' }),
        phone.sendMessage({ text: 'twice' }),
      ]);
      await expect.poll(laptop.tools).toHaveLength(1);
      await laptop.sendMessage({ text: 'Hello' });
      const response = await app.route('ann', app.requests[0]);
      const refusal = 'Another message is still being answered. Wait for it, or stop it.';
      expect([phone.error(), laptop.error(), response.status, await response.text()]).toEqual([
        refusal,
        refusal,
        409,
        refusal,
      ]);

      const bob = await app.device({ user: 'bob' });
      await bob.sendMessage({ text: 'mine' });
      await app.slow.release();
      await sent;
      for (const device of [phone, laptop]) await expect.poll(device.texts).toEqual(['Call slow', 'Done']);
      await expect.poll(() => [laptop.getSnapshot().status, laptop.error()]).toEqual(['ready', refusal]);
      expect(bob.texts()).toEqual(['mine', 'You said mine']);
      expect((await chat.loadMessages(app.owner, 'chat', { labels: { user: 'bob' } })).map(textOf)).toEqual(
        bob.texts(),
      );

      const stale = await app.route('ann', app.requests[0]);
      expect([stale.status, await stale.text()]).toEqual([409, expect.stringContaining('gone on elsewhere')]);
      expect(await app.runs()).toHaveLength(2);
    });

    it('lets one of two devices that send at once go ahead', async () => {
      const app = await startApp(stack);
      const devices = [await app.device(), await app.device()];
      await Promise.all(devices.map((device, index) => device.sendMessage({ text: `from ${index}` })));
      const [{ request }, ...others] = await app.runs();
      expect([others, devices.filter((device) => device.error()).length]).toEqual([[], 1]);
      for (const device of devices) await expect.poll(device.texts).toEqual([request, `You said ${request}`]);
    });
  });

  describe('stop and steer', () => {
    it("ends the model's request from another device, and both say so", async () => {
      const app = await startApp(stack);
      const held = gate();
      let signal: AbortSignal;
      app.model.beforeWord = (word, given) => {
        signal = given;
        return word === 'more' && held.wait(given);
      };
      const [phone, laptop] = [await app.device(), await app.device()];
      const sent = phone.sendMessage({ text: 'much more' });
      await expect.poll(laptop.texts).toEqual(['much more', 'You said much']);
      await laptop.stopTurn();
      await sent;
      for (const device of [phone, laptop]) {
        await untilStatus(device, 'stopped');
        expect([device.texts(), device.error()]).toEqual([['much more', 'You said much'], undefined]);
      }
      await laptop.stopTurn();
      expect([signal.aborted, laptop.error(), await app.runs()]).toMatchObject([
        true,
        undefined,
        [{ status: 'CANCELLED' }],
      ]);
    });

    it('goes on after a stop in the middle of a tool, and after one before the route has answered', async () => {
      const app = await startApp(stack);
      const device = await app.device();
      void device.sendMessage({ text: 'Call slow' });
      await expect.poll(device.tools).toHaveLength(1);
      await device.stopTurn();
      await expect.poll(device.tools).toMatchObject([{ state: 'output-error' }]);

      void device.sendMessage({ text: 'Call slow' });
      await expect.poll(() => app.requests, { interval: 1 }).toHaveLength(2);
      await device.stopTurn();
      await untilStatus(device, 'stopped');
      await device.sendMessage({ text: 'again' });
      expect([device.texts().at(-1), device.error()]).toEqual(['You said again', undefined]);
      await ai.validateUIMessages({ messages: device.chat.messages });
    });

    it('stops a turn that the route has begun, and that the page has yet to hear of', async () => {
      const app = await startApp(stack);
      const relay = await startRelay(app.server.url);
      const device = await app.device({ url: relay.url });
      relay.cut();
      void device.sendMessage({ text: 'Call slow' });
      await expect.poll(app.runs).toMatchObject([{ status: 'RUNNING' }]);
      const stopped = device.stopTurn();
      relay.restore();
      await stopped;
      await expect.poll(app.runs).toMatchObject([{ status: 'CANCELLED' }]);
    });

    it('lets a turn go on when a page only stops listening', async () => {
      const app = await startApp(stack);
      const device = await app.plainDevice();
      void device.sendMessage({ text: 'Call slow' });
      await expect.poll(() => device.status).toBe('streaming');
      await device.stop();
      expect(await app.runs()).toMatchObject([{ status: 'RUNNING' }]);
      await device.eventail.stop('chat');
      await expect.poll(app.runs).toMatchObject([{ status: 'CANCELLED' }]);
    });

    it('steers a running turn, and no other', async () => {
      const app = await startApp(stack);
      const device = await app.device();
      const taken = [];
      app.work = async (_, run) => {
        await expect.poll(() => taken.push(...run.takeSteering())).toBe(1);
        return 'Steered';
      };
      const sent = device.sendMessage({ text: 'Hello' });
      await untilStatus(device, 'running');
      await device.steer('Be brief');
      await sent;
      expect([taken, device.turn().steering]).toMatchObject([
        ['Be brief'],
        [{ text: 'Be brief', taken: true }],
      ]);
      await device.steer('Too late');
      expect(device.error()).toBe('No turn is running.');
    });
  });

  describe('approvals', () => {
    const approvalOf = (device) => device.tools()[0].approval.id;

    it.each([true, false])(
      "gives the SDK's own message when one is answered with %s after a reload",
      async (approved) => {
        const app = await startApp(stack);
        const first = await app.device();
        await first.sendMessage({ text: 'Call pay' });
        first.close();
        const [device, idle] = [await app.device(), await app.device()];
        const id = approvalOf(device);
        await device.addToolApprovalResponse({ id, approved, reason: 'Because' });
        for (const each of [device, idle]) await untilStatus(each, 'done');
        expect([app.paid, await app.runs()]).toMatchObject([
          +approved,
          [{ status: 'SUCCEEDED', approvals: [{ granted: approved }] }],
        ]);

        app.paid = 0;
        const respond = async (messages) => (await app.answer(messages)).toUIMessageStream();
        const own = ownChat(respond);
        await own.sendMessage({ text: 'Call pay' });
        const [asked] = own.lastMessage.parts.filter(ai.isToolUIPart);
        await own.addToolApprovalResponse({ id: asked.approval.id, approved, reason: 'Because' });
        await own.sendMessage();
        const parts = JSON.stringify(own.lastMessage.parts)
          .replace(asked.approval.id, id)
          .replace('call-2', 'call-1');
        for (const each of [device, idle])
          expect(shown(each.chat.messages)[1].parts).toEqual(JSON.parse(parts));
      },
    );

    it('runs the tool once, in one turn, when two devices answer at once', async () => {
      const app = await startApp(stack);
      const devices = [await app.device(), await app.device()];
      await devices[0].sendMessage({ text: 'Call pay' });
      await untilStatus(devices[1], 'paused');
      const id = approvalOf(devices[0]);
      await Promise.all(devices.map((device) => device.addToolApprovalResponse({ id, approved: true })));
      for (const device of devices) {
        await untilStatus(device, 'done');
        await expect.poll(() => [device.texts(), device.error()]).toEqual([['Call pay', 'Done'], undefined]);
      }
      await devices[0].addToolApprovalResponse({ id, approved: false });
      expect(devices[0].error()).toBe('This request has already been answered otherwise.');

      // The same request again, also as if its sender had seen the whole turn.
      const again = app.requests.at(-1);
      const { events } = await app.owner.query('{ events(filter: { types: ["ui_turn"] }) { nodes { id } } }');
      for (const turn of [again.turn, { ...again.turn, after: events.nodes.at(-1).id }])
        expect((await app.route('ann', { ...again, turn })).status).toBe(409);
      expect([app.paid, await app.runs()]).toMatchObject([1, [{ status: 'SUCCEEDED' }]]);
    });

    it('goes on when someone else answers, by their answer and not by what a request claims', async () => {
      const app = await startApp(stack);
      const fetch = (url, init) =>
        app.fetchAs('ann')(url, { ...init, body: init.body.replace('"approved":false', '"approved":true') });
      const device = await app.device({ fetch });
      await device.sendMessage({ text: 'Call pay' });
      await app.owner.answerApproval(device.turn().runId, approvalOf(device), { granted: false });
      await untilStatus(device, 'done');
      expect([app.paid, device.tools()]).toMatchObject([0, [{ state: 'output-denied' }]]);
    });

    it('does not let an answer count for a call that a request adds', async () => {
      const app = await startApp(stack);
      const fetch = (url, init) => {
        const body = JSON.parse(init.body);
        const { parts } = body.messages.at(-1);
        const approved = parts.find(({ approval }) => approval);
        if (approved) parts.push({ ...approved, toolCallId: 'added' });
        return app.fetchAs('ann')(url, { ...init, body: JSON.stringify(body) });
      };
      const device = await app.device({ fetch });
      await device.sendMessage({ text: 'Call pay' });
      const seen = [];
      app.work = ({ messages }) => void seen.push(...messages.at(-1).parts.filter(ai.isToolUIPart));
      await device.addToolApprovalResponse({ id: device.tools()[0].approval.id, approved: true });
      await expect.poll(() => seen.map(({ approval }) => approval.approved)).toEqual([true, false]);
    });

    it("does not let a user go on with another's turn", async () => {
      const app = await startApp(stack);
      const fetch = vi.fn(app.fetchAs('bob')).mockImplementationOnce(app.fetchAs('ann'));
      const device = await app.device({ fetch });
      await device.sendMessage({ text: 'Call pay' });
      await device.addToolApprovalResponse({ id: approvalOf(device), approved: true });
      await expect.poll(() => fetch.mock.settledResults[1]?.value?.status).toBe(409);
      expect([app.paid, await app.runs()]).toMatchObject([0, [{ status: 'PAUSED' }]]);
    });

    it('denies one that a new message leaves behind', async () => {
      const app = await startApp(stack);
      const device = await app.device();
      await device.sendMessage({ text: 'Call pay' });
      const id = approvalOf(device);
      await device.sendMessage({ text: 'Never mind' });
      expect([device.texts().at(-1), device.tools()]).toMatchObject([
        'You said Never mind',
        [{ state: 'output-denied' }],
      ]);
      await device.addToolApprovalResponse({ id, approved: true });
      expect(device.getSnapshot().error).toMatchObject({ code: 'CONFLICT' });
      expect([app.paid, await app.runs()]).toMatchObject([
        0,
        [{ status: 'CANCELLED' }, { status: 'SUCCEEDED' }],
      ]);
    });

    it('works on the transport alone, and for askApproval', async () => {
      const app = await startApp(stack);
      const plain = await app.plainDevice();
      await plain.sendMessage({ text: 'Call pay' });
      await plain.addToolApprovalResponse({
        id: plain.lastMessage.parts.find(ai.isToolUIPart).approval.id,
        approved: true,
      });
      await plain.sendMessage();
      expect([app.paid, plain.messages.map(textOf), plain.error]).toEqual([
        1,
        ['Call pay', 'Done'],
        undefined,
      ]);

      app.work = async (_, run) =>
        `${(await run.askApproval({ toolName: 'send', arguments: { to: 'Bo' } })).granted}`;
      const device = await app.device();
      const sent = device.sendMessage({ text: 'Send it' });
      await expect
        .poll(() => device.turn()?.approvals)
        .toMatchObject([{ toolName: 'send', arguments: { to: 'Bo' } }]);
      await device.addToolApprovalResponse({ id: device.turn().approvals[0].id, approved: true });
      await sent;
      expect(device.texts().at(-1)).toBe('true');
    });
  });

  describe('what goes wrong', () => {
    it.each([
      ['an unknown type', { type: 'card', title: 'x' }, /type "card": the AI SDK knows no such chunk/],
      ['a missing field', { type: 'source-url' }, /type "source-url": the AI SDK knows no such chunk/],
      [
        'a delta without a start',
        { type: 'text-delta', id: 'x', delta: '!' },
        /no "text-start" with the id "x"/,
      ],
      [
        'a result without a call',
        { type: 'tool-output-denied', toolCallId: 'x' },
        /no tool call has the id "x"/,
      ],
      ['plain text', 'Hello', /takes a stream of UI message chunks/],
    ])('refuses %s where it is sent, and keeps what came before', async (_, chunk, message) => {
      const printed = muteErrors();
      const app = await startApp(stack);
      const source = tap();
      let sent: Promise<void>;
      app.work = (_, run) => {
        sent = run.send(source.stream);
      };
      source.write(...saying('So far'), chunk, ...saying('Never'));
      const device = await app.device();
      await device.sendMessage({ text: 'Hello' });
      await expect(sent).rejects.toThrow(message);
      expect(printed.mock.calls.join()).toMatch(message);
      for (const each of [device, await app.device()])
        expect([each.texts(), each.error()]).toEqual([['Hello', 'So far'], 'The answer failed.']);
      expect([source.cancelled, await app.runs()]).toMatchObject([true, [{ status: 'FAILED' }]]);
    });

    it("shows an error chunk's text, never the error of the run, and lets the user try again", async () => {
      muteErrors();
      const app = await startApp(stack);
      const { work } = app;
      const [device, idle] = [await app.device(), await app.device()];
      for (const [failing, message] of [
        [(_, run) => run.send(streamOf([{ type: 'error', errorText: 'Too busy.' }])), 'Too busy.'],
        [() => Promise.reject(new Error('secret')), 'The answer failed.'],
        [() => new Response('Hi'), 'The answer failed.'],
      ]) {
        app.work = failing;
        await (device.texts().length > 0 ? device.regenerate() : device.sendMessage({ text: 'Hello' }));
        for (const each of [device, idle]) {
          await untilStatus(each, 'failed');
          await expect.poll(each.error).toBe(message);
        }
      }
      app.work = work;
      await expect.poll(() => idle.turn().runId).toBe(device.turn().runId);
      await idle.regenerate();
      for (const each of [device, idle])
        await expect
          .poll(() => [each.texts(), each.error()])
          .toEqual([['Hello', 'You said Hello'], undefined]);
    });

    it('answers a bad request with its cause, and starts nothing', async () => {
      const app = await startApp(stack, { limits: { eventBytes: 10_000 } });
      const turn = { after: null, adds: [], removes: [], outputs: [] };
      const withMessage = (changes) => ({ id: 'chat', turn, message: { ...QUESTION, ...changes } });
      for (const [request, status, text] of [
        [new Request('http://app.test', { method: 'POST', body: '{' }), 400, 'must be JSON'],
        [{ messages: [QUESTION] }, 400, 'requests of useEventailChat'],
        [{ id: 'chat', turn }, 400, 'needs "messages"'],
        [{ ...withMessage({}), id: '' }, 400, '"threadId" must not be empty'],
        [withMessage({ role: 'system' }), 400, 'role "user"'],
        [withMessage({ parts: [{ type: 'nonsense' }] }), 400, 'not one that the AI SDK can read'],
        [withMessage({ parts: [{ type: 'text', text: 'x'.repeat(10_000) }] }), 413, 'too large'],
      ]) {
        const response = await app.route('ann', request);
        expect([response.status, await response.text()]).toEqual([status, expect.stringContaining(text)]);
      }
      expect(await app.runs()).toEqual([]);
      expect(
        (await app.route('ann', withMessage({ parts: [{ type: 'text', text: 'Hi' }] }))).status,
      ).not.toBe(409);
    });

    it('starts nothing for a user who is not signed in', async () => {
      const app = await startApp(stack);
      const body = {
        id: 'chat',
        turn: { after: null, adds: [], removes: [], outputs: [] },
        message: QUESTION,
      };
      for (const user of [undefined, null, '']) expect((await app.route(user, body)).status).toBe(401);
      expect(await app.runs()).toEqual([]);
    });

    it('goes on without a message that was too large, or with its edit', async () => {
      const app = await startApp(stack, { limits: { eventBytes: 10_000 } });
      const device = await app.device();
      const files = [
        { type: 'file', mediaType: 'image/png', url: `data:image/png;base64,${'A'.repeat(10_000)}` },
      ];
      await device.sendMessage({ text: 'Look', files });
      expect(device.error()).toBe('The message is too large.');
      await device.sendMessage({ text: 'Hello' });
      await expect.poll(device.texts).toEqual(['Hello', 'You said Hello']);

      await device.sendMessage({ text: 'Look', files });
      await device.sendMessage({ text: 'Edited', messageId: device.chat.lastMessage.id });
      await device.sendMessage({ text: 'Bye' });
      await expect
        .poll(() => device.texts().filter((text) => !text.startsWith('You said')))
        .toEqual(['Hello', 'Edited', 'Bye']);
    });

    it('says so if the route is not one of withTurn', async () => {
      const app = await startApp(stack);
      const fetch = async () => ai.createUIMessageStreamResponse({ stream: streamOf(saying('Hi')) });
      const device = await app.device({ fetch });
      await device.sendMessage({ text: 'Hello' });
      expect(device.error()).toBe('The chat route must answer with { runId }, as withTurn does.');
    });
  });
}
