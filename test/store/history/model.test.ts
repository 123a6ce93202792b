import { join } from 'node:path';
import { expect, test } from 'vitest';
import { post, query, subscribeWs } from '../../support/clients.js';
import { DURABLE_STORES } from '../../support/postgres.js';
import { seeded } from '../../support/random.js';
import { tempDir } from '../../support/servers.js';
import { families, SMALL, serverWithStore, stopClock } from './support.js';

const TOKEN = 'write-token';
const FULL = { authorization: `Bearer ${TOKEN}` };
const NEVER = { ...SMALL, leastBytes: Infinity, segmentPositions: Infinity, segmentRawBytes: Infinity };
const FAMILIES = 70;
const RUNS = Array.from({ length: FAMILIES }, (_, at) => `r${at}a`);
const TEXTS = [
  'ALPHABET',
  'rare 3 ',
  'rare 11 ',
  'rare 17 ',
  'Grüße "7"\n',
  'abab',
  'said 5',
  'al',
  'nowhere',
];

const EVENT = 'id cursor type timestamp runId threadId agentName parentEventId details metadata';
const SPAN =
  'id kind name status durationMs error arguments result usage { inputTokens } input { role text }';
const RUN = 'id title answer status error eventCount labels threadId scores { name value } usage { cost }';
const PAGE = `query ($filter: EventFilter, $orderBy: EventOrder!, $after: Cursor, $before: Cursor, $first: Int, $last: Int) {
  events(filter: $filter, orderBy: $orderBy, after: $after, before: $before, first: $first, last: $last) {
    totalCount nodes { ${EVENT} } pageInfo { hasNextPage hasPreviousPage startCursor endCursor } } }`;
const QUESTIONS = [
  `{ runs { totalCount nodes { ${RUN} spans { nodes { ${SPAN} } } } } }`,
  '{ runs(filter: { text: $text }) { nodes { id } } }',
  '{ runs(filter: { metadata: { env: "prod" } }) { nodes { id } } }',
  `{ event(id: $event) { ${EVENT} } chain(eventId: $event) { formatted } span(id: $event) { ${SPAN} } }`,
  `{ spans(orderBy: SLOWEST) { totalCount nodes { ${SPAN} } } }`,
  '{ threads { nodes { id runs { nodes { id title } } } } }',
  '{ errorPatterns { pattern count } }',
  '{ eventTypes { type count } agents { name eventCount } labelKeys labelValues(key: "user") { value } }',
  '{ runStats { count } spanStatsBy(groupBy: [NAME]) { name stats { count } } }',
];

const PLAIN_CURSOR = /[\da-f]{8}-([\da-f]{12}(?:\.[\da-f]{12})?)(\*[\da-f]{12})?(-[\da-z]+)?/g;
const OPAQUE_CURSOR = /[\da-f]{8}-s[\w*-]*\.[\w-]{54}(?:~[\w.]+)?/g;

/** Cursors keep only their place, since the two stores have other ids, secrets and clocks. */
function comparable(answer, { servers: [{ store }] }) {
  const placeOf = (cursor) => {
    const { list, value } = store.cursors.opaque.parse(cursor);
    return [value.position, value.backlog, value.score, list].join();
  };
  return JSON.parse(JSON.stringify(answer).replace(OPAQUE_CURSOR, placeOf).replace(PLAIN_CURSOR, '$1'));
}

/** Unruly events, many of them late, with prompts that repeat and words that few of them have. */
function eventsFor(random) {
  const said = new Map();
  return families(random, FAMILIES).map((event, at) => {
    const details = { ...event.details };
    if (random.chance(0.03)) details.odd = `rare ${random.below(20)} grüße "${random.below(9)}"\n`;
    if (event.type === 'model_request') {
      const content = `said ${at} ${Array.from({ length: 60 }, () => random.below(1e6)).join(' ')}`;
      details.messages = [...(said.get(event.runId) ?? []), { role: 'user', content }];
      said.set(event.runId, details.messages);
    }
    const user = RUNS.indexOf(event.runId) % 2 ? 'ann' : 'bo';
    return { ...event, details, metadata: { ...event.metadata, user } };
  });
}

/** One store, through one of its servers or through two in turn. */
async function launch(store, sizes, count) {
  const servers = [];
  while (servers.length < count)
    servers.push(await serverWithStore({ store, token: TOKEN, limits: { tokenRate: 100_000 } }, sizes));
  const [{ url }] = servers;
  const mint = `mutation { createToken(scope: { labels: { user: "ann" } }, reveal: [PROMPTS, TOOL_DATA, ERRORS, USAGE], expiresInSeconds: 86400) { token } }`;
  const scoped = { authorization: `Bearer ${(await query(url, mint, {}, FULL)).createToken.token}` };
  const { headCursor } = await query(url, '{ headCursor }', {}, FULL);
  const tail = `subscription ($after: Cursor) { events(after: $after) { ${EVENT} } }`;
  const live = subscribeWs(servers.at(-1).url, tail, { after: headCursor }, FULL);
  const close = () => Promise.all(servers.map((server) => server.close()));
  return { servers, scoped, live, close };
}

async function pageThrough(url, headers, { filter, orderBy, backward }, between) {
  const pages = [];
  for (let cursor: string | undefined; pages.length < 6; await between()) {
    const range = backward ? { last: 45, before: cursor } : { first: 45, after: cursor };
    const { data, errors } = await post(url, PAGE, { filter, orderBy, ...range }, headers);
    pages.push(errors ?? data);
    const info = data?.events.pageInfo;
    if (!(backward ? info?.hasPreviousPage : info?.hasNextPage)) break;
    cursor = backward ? info.startCursor : info.endCursor;
  }
  return pages;
}

for (const { name, skip, create } of DURABLE_STORES) {
  test.skipIf(skip).each([1, 2])(
    `a ${name} store that seals answers as one that never does (seed %i)`,
    { timeout: 240_000 },
    async (seed) => {
      const random = seeded(seed + name.length);
      const passTime = stopClock();
      const [subject, reference] = [await create(), join(tempDir(), 'never.db')];
      const launchBoth = async () => [
        await launch(subject, SMALL, name === 'SQLite' ? 1 : 2),
        await launch(reference, NEVER, 1),
      ];
      let sides = await launchBoth();
      const waiting = eventsFor(random);
      const sent = [];
      let [mostSealed, mostEvicted] = [0, 0];

      const seal = () => {
        const { store } = random.pick(sides[0].servers);
        return Promise.all([store.seal(), store.evictor.evict()]);
      };
      /** Does the same on both stores, while the first may be sealing, and expects the same. */
      const both = async (action) => {
        const [which, sealing] = [random.below(2), random.chance(0.3) && seal()];
        const answers = [];
        for (const side of sides) {
          answers.push(comparable(await action(side.servers.at(-which), side), side));
          for (const { store } of side.servers) await store.follower.catchUp();
        }
        await sealing;
        expect(answers[0]).toEqual(answers[1]);
        return answers[0];
      };
      const mutate = (field) => both(({ url }) => post(url, `mutation { ${field} }`, {}, FULL));
      const publish = (events) => both((server) => server.publish(events));
      /** Waits until subscribers have had all that there is, so that no erasure overtakes them. */
      const settle = async (boxes) => {
        const id = `mark ${sent.length}`;
        const details = { all: TEXTS.join(' '), messages: [{ role: 'user', content: TEXTS.join(' ') }] };
        sent.push({
          id,
          type: 'model_request',
          runId: id,
          timestamp: 1.8e9,
          details,
          metadata: { user: 'ann' },
        });
        await publish(sent.slice(-1));
        for (const box of boxes)
          await expect.poll(() => box.errors ?? box.items.at(-1)?.id === id).toBeTruthy();
        const [ours, theirs] = boxes.map(({ items, errors }, at) => comparable({ items, errors }, sides[at]));
        expect(ours).toEqual(theirs);
      };
      const settleLive = () => settle(sides.map(({ live }) => live));
      const headersOf = (isScoped, side) => (isScoped ? side.scoped : FULL);

      const actions = {
        async publish() {
          const events = waiting.splice(0, 1 + random.below(120));
          await publish(events);
          sent.push(...events);
        },
        retry: () => publish([random.pick(sent), { ...random.pick(sent), agentName: 'another' }]),
        score: () =>
          publish([
            {
              id: `s${sent.length}`,
              type: 'run_score',
              runId: random.pick(RUNS),
              timestamp: 1.8e9,
              details: { name: 'good', value: 1 },
            },
          ]),
        seal,
        wait: () => passTime(1.01 * 3600_000),
        async erase() {
          await settleLive();
          if (random.chance(0.8)) await mutate(`deleteRun(id: "${random.pick(RUNS)}")`);
          else await mutate('eraseRuns(filter: { threadId: "t1", labels: { user: "bo" } }) { runs events }');
        },
        async expire() {
          await settleLive();
          const through = random.below(
            sides[1].servers[0].store.model.head * (random.chance(0.15) ? 1 : 0.4),
          );
          await both(({ store }) => store.expire(through));
        },
        async restart() {
          await settleLive();
          for (const side of sides) await side.close();
          sides = await launchBoth();
        },
        async ask() {
          const [text, event] = [random.pick(TEXTS), random.pick(sent).id].map((each) =>
            JSON.stringify(each),
          );
          const isScoped = random.chance(0.3);
          for (const question of QUESTIONS) {
            const document = question.replaceAll('$text', text).replaceAll('$event', event);
            const { errors } = await both(({ url }, side) =>
              post(url, document, {}, headersOf(isScoped, side)),
            );
            if (!isScoped) expect(errors).toBeUndefined();
          }
        },
        async page() {
          const filter = random.pick([
            {},
            { text: random.pick(TEXTS) },
            { text: random.pick(TEXTS) },
            { metadata: { env: 'dev' } },
          ]);
          const request = {
            filter,
            orderBy: random.pick(['RECEIVED', 'TIMESTAMP']),
            backward: random.chance(0.5),
          };
          const isScoped = random.chance(0.3);
          await both(({ url, store }, side) =>
            pageThrough(url, headersOf(isScoped, side), request, () => store.seal()),
          );
        },
        async search() {
          for (const text of TEXTS) {
            const variables = { filter: { text }, orderBy: 'RECEIVED', [random.pick(['first', 'last'])]: 3 };
            expect((await both(({ url }) => post(url, PAGE, variables, FULL))).errors).toBeUndefined();
          }
        },
        async replay() {
          const [filter, isScoped] = [random.pick([{}, { text: random.pick(TEXTS) }]), random.chance(0.3)];
          const document = `subscription ($filter: EventFilter) { events(from: BEGINNING, filter: $filter) { ${EVENT} } }`;
          const boxes = sides.map((side) =>
            subscribeWs(side.servers.at(-1).url, document, { filter }, headersOf(isScoped, side)),
          );
          await seal();
          await settle(boxes);
          for (const box of boxes) box.stop();
        },
        async watch() {
          const runId = random.pick(RUNS);
          await both(async ({ url }) => {
            const { run } = await query(
              url,
              `{ run(id: "${runId}") { spans(first: 1000) { totalCount } } }`,
              {},
              FULL,
            );
            const box = subscribeWs(
              url,
              `subscription { spanUpdated(runId: "${runId}") { ${SPAN} } }`,
              {},
              FULL,
            );
            await expect.poll(() => box.items.length).toBeGreaterThanOrEqual(run?.spans.totalCount ?? 0);
            box.stop();
            return box.items;
          });
        },
      };

      await actions.publish();
      while (waiting.length > 0) {
        for (const action of ['publish', ...random.shuffle(Object.keys(actions)).slice(0, 4)])
          await actions[action]();
        const { history, model } = sides[0].servers[0].store;
        mostSealed = Math.max(mostSealed, history.catalog.through);
        mostEvicted = Math.max(mostEvicted, model.size.events - model.size.hotEvents);
      }
      await actions.restart();
      for (const action of ['seal', 'ask', 'search', 'replay']) await actions[action]();
      expect(mostSealed).toBeGreaterThan(1000);
      expect(mostEvicted).toBeGreaterThan(100);
      expect(sides[1].servers[0].store.history.catalog.through).toBe(0);
    },
  );
}
