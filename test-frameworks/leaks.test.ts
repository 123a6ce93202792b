import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { trace } from '@opentelemetry/api';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { connect, publish, query, subscribeWith } from '../test/support/clients.js';
import { answerOf, EXAMPLES, isBlocked, MARK, Player, programs, requestOf } from './support/programs.js';
import { exporterTo, startBoth, startTracing } from './support/rig.js';

const SEED = Number(process.env.LEAK_SEED ?? 1);
const PROGRAMS = Number(process.env.LEAK_PROGRAMS ?? 12);
const TOKEN = 'a-token-of-some-length';
const OWNER = { authorization: `Bearer ${TOKEN}` };

const MESSAGE = `role text parts {
  ... on TextPart { text } ... on ReasoningPart { text } ... on ToolCallPart { arguments } ... on ToolResultPart { result }
}`;
const EVENT =
  'id type agentName threadId details metadata summary formatted payload { ... on TextDeltaEvent { content } }';
const SPAN = `name agentName text error arguments result settings toolDefinitions omissions
  input { ${MESSAGE} } output { ${MESSAGE} } start { ${EVENT} } end { ${EVENT} }`;
const RUN = 'id status title request answer error labels threadId agentNames thread { title labels }';

/** Stands between an adapter and the server, and holds each request until `gate` has resolved. */
async function startGate(url) {
  const proxy = { gate: undefined, url: '' };
  const server = createServer(async (request, response) => {
    const body = await buffer(request);
    await proxy.gate;
    const headers = { ...OWNER, 'content-type': 'application/json' };
    response.end(await (await fetch(url + request.url, { method: 'POST', headers, body })).text());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  proxy.url = `http://127.0.0.1:${server.address().port}`;
  return proxy;
}

/** A user's page, which subscribes to all that its token allows. */
async function openPage({ server, url }, user) {
  const minting = 'mutation ($labels: Labels!) { createToken(scope: { labels: $labels }) { token } }';
  const { createToken } = await query(url, minting, { labels: { user } }, OWNER);
  const headers = { authorization: `Bearer ${createToken.token}` };
  const client = connect(url, { connectionParams: headers });
  const inboxes = [];
  async function subscribe(document) {
    const count = server.subscriptionCount;
    inboxes.push(subscribeWith(client, `subscription { ${document} }`));
    await expect.poll(() => server.subscriptionCount).toBeGreaterThan(count);
    return inboxes.at(-1).items;
  }
  const events = await subscribe(`events { ${EVENT} span { text } run { title answer } }`);
  const runs = await subscribe(`runUpdated { ${RUN} }`);

  /** Waits until all that is stored has been delivered, and reads it once more in a replay and by query. */
  async function close() {
    const id = `last-${user}`;
    await publish(url, [{ id, runId: id, type: 'step', metadata: { user } }], OWNER);
    const replay = subscribeWith(client, `subscription { events(from: BEGINNING) { ${EVENT} } }`);
    await expect
      .poll(() => [events, runs, replay.items].map((items) => items.at(-1)?.id))
      .toEqual([id, id, id]);
    const stored = `{ runs(first: 3) { nodes { ${RUN} spans(first: 100) { nodes { ${SPAN} } } } } }`;
    const found = (await query(url, stored, {}, headers)).runs.nodes.filter((run) => run.id !== id);
    const searching = `{ events(filter: { text: "${MARK}" }) { nodes { id } } runs(filter: { text: "${MARK}" }) { nodes { id } } }`;
    const hits = Object.values(await query(url, searching, {}, headers)).flatMap(({ nodes }) => nodes);
    expect(
      inboxes.flatMap(({ errors, results }) => errors ?? results.flatMap((each) => each.errors ?? [])),
    ).toEqual([]);
    await client.dispose();
    const live = events.map(({ span, run, ...event }) => event);
    return {
      live,
      replay: replay.items,
      runs: found,
      hits,
      all: [...inboxes.flatMap(({ items }) => items), ...replay.items, ...found],
    };
  }
  return { user, events, close, follow: (runId) => subscribe(`spanUpdated(runId: "${runId}") { ${SPAN} }`) };
}

const wordsIn = (events) =>
  events.flatMap(({ type, details }) => (type === 'text_delta' ? (details.content ?? '') : [])).join('');

/** Hiding everything would leak nothing. So this checks what a user must be shown. */
function expectSpeech({ main, withRun }, user, { live, runs }, guards) {
  expect(runs).toHaveLength(1);
  const isAlone = !withRun || [...withRun.before, ...withRun.after].every(({ internal }) => internal);
  const answers = !main.fails && !isBlocked(main);
  const succeeds = answers && isAlone && !withRun?.throws;
  const mayBeHeld = guards?.holdsStream && ['input', 'output'].includes(main.guard?.kind);
  const streams = answers && main.stream && !mayBeHeld;
  if (withRun?.request || streams || succeeds) expect(runs[0].request).toBe(requestOf(user));
  if (streams) expect(wordsIn(live)).toBe(answerOf(user));
  if (streams || succeeds || (answers && withRun?.answer && !withRun.throws))
    expect(runs[0].answer).toBe(answerOf(user));
}

async function start(stack, isTraced) {
  const both = await startBoth({ token: TOKEN });
  const proxy = await startGate(both.url);
  const provider = isTraced ? startTracing(both.url, [exporterTo(both.url, OWNER)]) : undefined;
  if (isTraced) await stack.trace();
  stack.instrument({ url: proxy.url });
  // An event that was left for a closed server would keep every later flush waiting.
  onTestFinished(() => stack.flush());
  return { ...both, proxy, provider, player: new Player(stack, both.model) };
}

// Instrumentation cannot be switched off again, so each stack is traced last.
describe.each(['ai-sdk-6', 'ai-sdk-7', 'openai-agents', 'langchain'])('%s', async (name) => {
  const stack = await import(`./stacks/${name}.mjs`);

  test.each([undefined, { before: [], after: [] }])(
    'a plain chat shows its words as they stream (withRun: %j)',
    async (withRun) => {
      const rig = await start(stack, false);
      const page = await openPage(rig, 'ann');
      const gate = Promise.withResolvers();
      rig.model.beforeWord = (index) => index === 2 && gate.promise;
      const turn = rig.player.turn({ main: { stream: true }, withRun }, 'ann', page.follow);
      await expect.poll(() => wordsIn(page.events)).toBe('The whole ');
      expect(page.events.at(-1).run).toEqual({ title: requestOf('ann'), answer: 'The whole ' });
      gate.resolve();
      await turn;
      await expect.poll(() => wordsIn(page.events)).toBe(answerOf('ann'));
    },
  );

  test.each([
    ['alone', false],
    ['beside an exporter', true],
  ])("%s, no token reads what is internal or another user's", { timeout: 600_000 }, async (_, isTraced) => {
    const rig = await start(stack, isTraced);
    let count = 0;

    async function play({ turns, together, oneTrace, tracesFirst }) {
      const users = [`ann-${++count}`, `bob-${count}`];
      await expect.poll(() => rig.server.subscriptionCount).toBe(0);
      const pages = [await openPage(rig, users[0]), await openPage(rig, users[1])];
      const gate = Promise.withResolvers();
      rig.proxy.gate = isTraced && tracesFirst ? gate.promise : undefined;
      const take = (at) => rig.player.turn(turns[at], users[at], pages[at].follow);
      const both = async () => (together ? Promise.all([take(0), take(1)]) : [await take(0), await take(1)]);
      if (!oneTrace) await both();
      else await trace.getTracer('app').startActiveSpan('job', (job) => both().finally(() => job.end()));
      await rig.provider?.forceFlush();
      gate.resolve();
      expect(await stack.flush({ timeoutMs: 20_000 })).toBe(true);
      await rig.provider?.forceFlush();

      // Two calls in one trace that no withRun sets apart are one run with two owners, which neither reads for long.
      const isShared = isTraced && oneTrace && turns.every(({ withRun }) => !withRun);
      for (const [at, page] of pages.entries()) {
        const read = await page.close();
        const leaks = read.all
          .map((item) => JSON.stringify(item))
          .flatMap((text) => text.match(`.{0,300}(${MARK}|${users[1 - at]})`)?.[0] ?? []);
        expect(leaks.slice(0, 1)).toEqual([]);
        expect(read.hits).toEqual([]);
        if (isShared) continue;
        expect(read.replay).toEqual(read.live);
        expectSpeech(turns[at], page.user, read, stack.guards);
      }
    }

    await fc.assert(fc.asyncProperty(programs(stack), play), {
      seed: SEED,
      numRuns: PROGRAMS + EXAMPLES.length,
      endOnFailure: true,
      examples: EXAMPLES,
    });
    // The marks are there to be leaked.
    const { events } = await query(
      rig.url,
      `{ events(filter: { text: "${MARK}" }) { totalCount } }`,
      {},
      OWNER,
    );
    expect(events.totalCount).toBeGreaterThan(PROGRAMS);
  });
});
