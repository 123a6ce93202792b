import { expect, test } from 'vitest';
import { Wait } from '../../../src/event-system/index.js';
import { seeded } from '../../support/random.js';
import { comparable, sharedLog } from './comparing.js';
import { QUESTIONS, question } from './questions.js';
import { drain, families, openStore, SMALL, stopClock } from './support.js';

const SEEDS = Array.from({ length: Number(process.env.EVENTAIL_TEST_SEEDS ?? 4) }, (_, at) => at + 1);
const WATCHED = [
  {},
  { status: ['FAILED'] },
  { hasErrors: false, text: 'alphabet' },
  { hasErrors: false },
  { labels: { user: 'ann' } },
  { threadId: 't1' },
];

const prices = Object.assign(({ model, input }) => (model === 'large' ? input / 1024 : null), { id: 'test' });

const lastOfEach = (items, idOf) => Object.fromEntries(items.map((item) => [idOf(item), item]));

test.each(SEEDS)(
  'a store that evicts answers as one that never does (seed %i)',
  { timeout: 240_000 },
  async (seed) => {
    const random = seeded(seed);
    const passTime = stopClock();
    const logs = [await sharedLog(), await sharedLog()];
    const waiting = families(random, 90);
    const sent = [];
    let seen = null;
    let [subjects, reference, watches, mostEvicted, hasErased] = [[], undefined, [], 0, false];

    async function start() {
      const open = (log) => openStore('', SMALL, log, { prices });
      [reference, ...subjects] = [await open(logs[1]), await open(logs[0]), await open(logs[0])];
      for (const store of [reference, ...subjects]) await store.eraser.remover.finish();
      seen = null;
      watches = [reference, subjects[0]].map(({ model }) =>
        WATCHED.map((filter) => model.runs.watch(filter, null, () => {})),
      );
      await compareWatches();
    }
    /** The second server may fall far behind. */
    const subject = async () => {
      const store = random.chance(0.8) ? subjects[0] : subjects[1];
      await store.follower.catchUp();
      return store;
    };
    const both = async (action, what = '') => {
      const answer = comparable(await action(await subject()));
      expect(answer, what).toEqual(comparable(await action(reference)));
      await subjects[0].follower.catchUp();
    };
    const publish = (events) =>
      both(async (store) =>
        (await store.publish(events)).map(({ status, event }) => [status, event?.position]),
      );
    const evict = async () => {
      const store = await subject();
      await store.evictor.evict();
      mostEvicted = Math.max(mostEvicted, store.model.size.events - store.model.size.hotEvents);
    };
    /** A watch owes each run that has changed and matches, or did. It may also send one that is as it was. */
    async function compareWatches() {
      const { runs } = reference.model;
      const list = async (filter) =>
        (await reference.run(runs.rank(filter, 'NEWEST', 1000, null))).items.map(({ item }) => item);
      const before = seen;
      seen = { states: {}, matches: [] };
      for (const run of await list({}))
        seen.states[run.id] = JSON.stringify([run, await reference.run(runs.labels(run))]);
      const changed = (all) =>
        all.filter(({ id }) => seen.states[id] !== before?.states[id] && seen.states[id]);
      for (const [index, filter] of WATCHED.entries()) {
        seen.matches[index] = await list(filter);
        const [theirs, ours] = [
          await drain(reference, watches[0][index]),
          await drain(subjects[0], watches[1][index]),
        ];
        if (!before) continue;
        const due = new Set(changed([...before.matches[index], ...seen.matches[index]]).map(({ id }) => id));
        const sent = lastOfEach(changed(ours), ({ id }) => id);
        for (const id of due)
          expect(comparable(sent[id]), JSON.stringify(filter)).toEqual(
            comparable(JSON.parse(seen.states[id])[0]),
          );
        // A run that comes back may get its text and leave the filter at once, and is then sent as if it had matched.
        const others = Object.keys(sent).filter(
          (id) => !filter.text && !due.has(id) && !theirs.some((run) => run.id === id),
        );
        expect(others, JSON.stringify(filter)).toEqual([]);
      }
    }

    const actions = {
      async publish() {
        const events = waiting.splice(0, 1 + random.below(70));
        await publish(events);
        sent.push(...events);
        // A subscriber may be slow, and its runs in the cold index by the time that it reads.
        if (random.chance(0.3)) await evict();
        await compareWatches();
      },
      retry: () => publish([random.pick(sent), { ...random.pick(sent), agentName: 'another' }]),
      score: () =>
        publish([
          {
            type: 'run_score',
            id: `s${random.below(1e9)}`,
            timestamp: 1.8e9,
            runId: random.pick(sent).runId,
            details: { name: 'good', value: random.below(2) },
          },
        ]),
      async evict() {
        passTime();
        for (const store of [reference, subjects[0]]) await store.run(store.model.passTime());
        await evict();
      },
      seal: async () => (await subject()).seal(),
      async erase() {
        await compareWatches();
        const filter = random.pick([
          { id: random.pick(sent).runId ?? 'none' },
          { labels: { user: `user ${random.below(90)}` } },
        ]);
        const through = random.below(reference.model.head * 0.2);
        const erase = random.pick([
          (store) => store.deleteRun(filter.id ?? 'r3a'),
          (store) => store.eraseRuns(filter, false),
          (store) => store.expire(through),
        ]);
        await both(erase);
        hasErased = true;
        await compareWatches();
      },
      async restart() {
        if (random.chance(0.5)) return;
        for (const store of [reference, ...subjects]) await store.close();
        await start();
      },
      async ask() {
        for (const name of Object.keys(QUESTIONS)) {
          const ask = question(random, name, sent, reference.model.head);
          await both((store) => store.run(ask(store.model)), ask.text);
        }
        const position = random.below(reference.model.head);
        await both(({ model, cursors }) => [
          model.size.events,
          model.size.runs,
          cursors.encode(position).slice(8),
        ]);
      },
      /** Runs leave for the cold index and come back between the steps of a question. */
      async askWhileMoving() {
        const [store] = subjects;
        const ask = question(
          random,
          random.pick(['events', 'events', 'spanStats', 'errorPatterns']),
          sent,
          store.model.head,
        );
        // An event that is a run of its own, and so changes no other, still brings its parent's family back.
        const late = Array.from({ length: random.below(7) }, () => ({
          id: `l${random.below(1e9)}`,
          type: 'late',
          runId: `late ${random.below(1e9)}`,
          timestamp: 1.8e9,
          parentEventId: random.pick(sent).id,
        }));
        // How many steps a question takes depends on timing, which must not change what the seed does next.
        const [left, eviction, moments] = [[...late], [], seeded(random.below(1e9))];
        const move = async () => {
          await store.publish([left.shift()]);
          eviction.push(store.evictor.evict());
          await new Promise((resolve) => setTimeout(resolve, 5));
        };
        function* disturbed(task) {
          for (let step = task.next(); ; step = task.next(yield step.value)) {
            if (step.done) return step.value;
            if (left.length > 0 && moments.chance(0.4)) yield new Wait(move);
          }
        }
        passTime();
        const expected = comparable(await reference.run(ask(reference.model)));
        expect(comparable(await store.run(disturbed(ask(store.model)))), ask.text).toEqual(expected);
        while (left.length > 0) await move();
        await Promise.all(eviction);
        for (const event of late) await reference.publish([event]);
        for (const each of [reference, store]) await each.run(each.model.passTime());
      },
      async resume() {
        const [filter, after] = [random.pick(WATCHED), random.below(reference.model.head)];
        const [theirs, ours] = await Promise.all(
          [reference, subjects[0]].map(async (store) => {
            const watch = store.model.runs.watch(filter, after, () => {});
            const runs = await drain(store, watch);
            watch.close();
            return comparable(lastOfEach(runs, ({ id }) => id));
          }),
        );
        // After an erasure, all the rest of a family counts as changed.
        expect(ours, JSON.stringify(filter))[hasErased ? 'toMatchObject' : 'toEqual'](theirs);
      },
      async watchSpans() {
        const { runId } = random.pick(sent);
        const pair = [reference, subjects[0]].map((store) => ({
          store,
          watch: store.model.spans.watch(runId ?? '', () => {}),
          spans: [],
        }));
        const step = { id: `w${random.below(1e9)}`, type: 'tool_call', runId, timestamp: 1.8e9 };
        for (const change of [actions.evict, () => publish([step]), () => {}]) {
          for (const each of pair) each.spans.push(...(await drain(each.store, each.watch)));
          await change();
        }
        const [theirs, ours] = pair.map(({ spans }) =>
          comparable(lastOfEach(spans, ({ start }) => start.id)),
        );
        expect(ours).toEqual(theirs);
        for (const { watch } of pair) watch.close();
      },
    };

    await start();
    await actions.publish();
    while (waiting.length > 0)
      for (const name of ['publish', ...random.shuffle(Object.keys(actions)).slice(0, 5)])
        await actions[name]();
    expect(mostEvicted).toBeGreaterThan(300);
    expect(reference.model.eviction.segments).toEqual([]);
  },
);
