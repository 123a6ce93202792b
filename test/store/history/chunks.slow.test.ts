import { expect, test } from 'vitest';
import { compileSearch } from '../../../src/conventions/index.js';
import { ScopedView } from '../../../src/event-system/index.js';
import { DURABLE_STORES } from '../../support/postgres.js';
import { seeded } from '../../support/random.js';
import { comparable, firstDifference, sharedLog } from './comparing.js';
import { CUT_SMALL, longWork } from './long-work.js';
import { QUESTIONS, question } from './questions.js';
import { drain, openStore, stopClock } from './support.js';

const FIRST_SEED = Number(process.env.EVENTAIL_TEST_FIRST_SEED ?? 1);
const SEEDS = Array.from(
  { length: Number(process.env.EVENTAIL_TEST_SEEDS ?? 2) },
  (_, at) => at + FIRST_SEED,
);
const RUNS = ['declared', 'plain'];
const prices = Object.assign(({ model, input }) => (model === 'large' ? input / 1024 : null), { id: 'test' });

/** Whether a call without links has streamed is guessed from the open calls around it, and a chunk has fewer of those. */
function withoutGuess(event) {
  const isGuessed = ['model_response', 'step'].includes(event.type) && !event.parentEventId;
  return isGuessed ? { id: event.id, dueAt: event.dueAt } : event;
}

/** Every event after a position, a page at a time, as a subscriber reads them. */
function* replay({ events }, head, filter, position) {
  const found = [];
  for (let from = { time: 0, position }; ; ) {
    const page = yield* events.find({ filter: compileSearch(filter), order: 'RECEIVED', head }, { from }, 70);
    found.push(...page.map(withoutGuess));
    if (page.length < 70) return found;
    const last = page.at(-1);
    from = last.dueAt
      ? { time: last.position, position: last.dueAt - 1 }
      : { time: 0, position: last.position };
  }
}

function* allSpans({ spans }) {
  const { items, total } = yield* spans.rank({}, 'NEWEST', 10_000, null);
  return [Object.fromEntries(items.map(({ item }) => [item.start.id, item])), items.length, yield* total()];
}

function* secondPage({ runs, spans }, id) {
  const run = yield* runs.get(id);
  const first = run && (yield* spans.inRun(run, { filter: null, size: 30, after: null }));
  const after = first?.spans.at(-1)?.start.position;
  return after && (yield* spans.inRun(run, { filter: null, size: 1000, after }));
}

const cases = DURABLE_STORES.flatMap((kind, at) =>
  SEEDS.map((seed) => ({ ...kind, seed: seed + at * 1000 })),
);

for (const { name: kind, skip, create, seed } of cases) {
  test.skipIf(skip)(
    `on ${kind}, endless runs and events without a run answer as in memory (seed ${seed})`,
    { timeout: 120_000 },
    async () => {
      const random = seeded(seed);
      const passTime = stopClock();
      const [path, memory] = [await create(), await sharedLog()];
      const waiting = longWork(random, 1600);
      const sent = [];
      let [reference, subjects, mostEvicted] = [undefined, [], 0];

      async function start() {
        reference = await openStore('', CUT_SMALL, memory, { prices });
        subjects = [];
        for (let count = kind === 'PostgreSQL' ? 2 : 1; count > 0; count--)
          subjects.push(await openStore(path, CUT_SMALL, undefined, { prices }));
      }
      const subject = async () => {
        const store = random.pick(subjects);
        await store.follower.catchUp();
        return store;
      };
      const both = async (action, what = '') => {
        const answer = comparable(await action(await subject()));
        const difference = firstDifference(answer, comparable(await action(reference)));
        expect(difference, `${difference} in ${what}`).toBeNull();
      };
      const ask = (task, what) => both((store) => store.run(task(store.model)), what);
      const publish = (events) =>
        both(async (store) =>
          (await store.publish(events)).map(({ status, event }) => [status, event?.position]),
        );

      const actions = {
        async publish() {
          const events = waiting.splice(0, 1 + random.below(160));
          await publish(events);
          sent.push(...events);
        },
        retry: () => publish([random.pick(sent), sent[0]]),
        async evict() {
          const store = await subject();
          await store.evictor.evict();
          mostEvicted = Math.max(mostEvicted, store.model.size.events - store.model.size.hotEvents);
        },
        passTime: () => random.chance(0.2) && passTime(),
        seal: async () => (await subject()).seal(),
        /** An erasure does not pair the spans of other chunks anew, so this leaves no late start without its end. */
        async erase() {
          const { events } = reference.model;
          const stored = await reference.run(events.withIds(sent.map(({ id }) => id)));
          const isLateStart = (through) => (start) =>
            /_(start|request)$/.test(start.type) &&
            start.position > through &&
            stored.some(({ position, timestamp }) => position <= through && timestamp > start.timestamp);
          let through = random.below(reference.model.head * 0.2);
          while (stored.some(isLateStart(through))) through--;
          const filter = compileSearch({ types: ['my_own', 'text_delta'] });
          await both(
            random.pick([(store) => store.expire(through), (store) => store.eraseEvents(filter, false)]),
          );
        },
        async restart() {
          if (random.chance(0.6)) return;
          for (const store of [reference, ...subjects]) await store.close();
          await start();
        },
        async ask() {
          await ask(allSpans, 'all spans');
          for (const name of Object.keys(QUESTIONS)) {
            const asked = question(random, name, sent, reference.model.head);
            await ask(asked, asked.text);
          }
          const id = random.pick(RUNS);
          await ask((model) => secondPage(model, id), 'a second page');
          await both(({ model }) => [model.size.events, model.size.runs]);
        },
        async replay() {
          const { head } = reference.model;
          const [after, runId] = [random.below(head), random.pick([null, ...RUNS])];
          await ask((model) => replay(model, head, { runId }, after), 'a replay');
          const grant = { scope: { threadId: 't2' }, reveal: [] };
          await ask(
            (model) => replay(new ScopedView(model, grant), head, { runId }, after),
            'a scoped replay',
          );
        },
        /** A slow subscriber's spans may leave memory before it reads them. */
        async watchSpans() {
          const runId = random.pick(RUNS);
          const pair = [reference, await subject()].map((store) => ({
            store,
            watch: store.model.spans.watch(runId, () => {}),
            spans: {},
          }));
          for (const change of [actions.publish, async () => {}]) {
            for (const { store, watch, spans } of pair) {
              await store.follower.catchUp();
              for (const span of await drain(store, watch)) spans[span.start.id] = span;
            }
            await change();
            await pair[1].store.evictor.evict();
          }
          for (const { watch } of pair) watch.close();
          expect(firstDifference(comparable(pair[1].spans), comparable(pair[0].spans))).toBeNull();
        },
      };

      await start();
      await actions.publish();
      while (waiting.length > 0)
        for (const name of ['publish', 'evict', ...random.shuffle(Object.keys(actions)).slice(0, 4)])
          await actions[name]();
      await publish([{ id: 'end', type: 'run_complete', runId: 'declared', timestamp: 1.8e9 }]);
      for (const name of ['evict', 'ask', 'replay']) await actions[name]();
      await both((store) => store.deleteRun('plain'));
      await actions.ask();
      expect(mostEvicted).toBeGreaterThan(800);
      expect(reference.model.eviction.segments).toEqual([]);
    },
  );
}
