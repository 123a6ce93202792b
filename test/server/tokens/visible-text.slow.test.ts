import { expect, test } from 'vitest';
import { seeded } from '../../support/random.js';
import { randomEvents } from '../../support/random-events.js';
import { idsOf, startApp } from './support.js';
import {
  ALL_TEXT,
  agent,
  chat,
  GUARDRAIL,
  INTERNAL,
  LIVE_EVENTS,
  RUN_TEXT,
  SPAN_TEXT,
  STREAMED,
  send,
  spansOf,
  tool,
} from './traced-calls.js';

const SEEDS = Array.from({ length: Number(process.env.EVENTAIL_TEST_SEEDS ?? 12) }, (_, index) => index + 1);
const USERS = ['ann', 'bob'];
const S = 'SECRET';

/**
 * The calls that a program makes for one user's request. All that is internal says SECRET.
 * @param unmarked Whether side calls may look like any agent. Only a root that comes last can then tell how many there are.
 */
function program(random, user, unmarked) {
  const streams = (is = random.chance(0.5)) => (is ? STREAMED : {});
  const some = (make) => Array.from({ length: random.below(3) }, make);
  const secretCall = (depth) => {
    if (depth === 0 || random.chance(0.4)) return [chat(S, S, streams())];
    const inner = some(() =>
      random.chance(0.3) ? [tool('ask'), secretCall(depth - 1)] : secretCall(depth - 1),
    );
    return [agent(S, S, { ...streams(), fails: random.chance(0.2) }), ...inner];
  };
  const aside = () => [random.pick([GUARDRAIL, INTERNAL]), secretCall(2)];
  const side = () => (unmarked && random.chance(0.5) ? [agent(S, S), [chat(S, S)]] : aside());

  const [isStreamed, fails] = [random.chance(0.5), random.chance(0.2)];
  const [request, answer] = [`question of ${user}`, fails && !isStreamed ? S : `answer for ${user}`];
  const steps = some(() => random.pick([aside(), [tool('ask'), secretCall(2)], [agent(S, S), [chat(S, S)]]]));
  const own = [
    agent(request, fails ? null : answer, { 'user.id': user, fails }),
    ...steps,
    [chat(`${S}, and try again`, answer, streams(isStreamed))],
  ];
  const calls = [...some(side), own, ...some(side)];
  const isAlone = calls.every((call) => call === own || !call[0]['gen_ai.operation.name']);
  return { calls, answer: isStreamed || (isAlone && !fails) ? answer : null };
}

test.each(SEEDS)(
  'no token reads what is internal to random traces, in any order of arrival (seed %i)',
  async (seed) => {
    const random = seeded(seed);
    const app = await startApp();
    const [isShared, rootsLast] = [seed % 4 === 0, seed % 2 === 1];
    const programs = USERS.map((user) => program(random, user, rootsLast));
    const traceIds = isShared ? ['a'.repeat(32), 'a'.repeat(32)] : ['a'.repeat(32), 'b'.repeat(32)];
    const traces = isShared
      ? [spansOf(traceIds[0], [{}, ...programs.flatMap(({ calls }) => calls)])]
      : programs.map(({ calls }, at) => spansOf(traceIds[at], [{}, ...calls]));
    const spans = rootsLast
      ? [...random.shuffle(traces.flatMap((each) => each.slice(0, -1))), ...traces.map((each) => each.at(-1))]
      : random.shuffle(traces.flat());

    const readers = await Promise.all(
      USERS.map(async (user, at) => {
        const holder = await app.holder({ labels: { user } });
        const live = [
          holder.ws(LIVE_EVENTS),
          holder.sse(`subscription { runUpdated { ${RUN_TEXT} } }`),
          holder.ws(`subscription { spanUpdated(runId: "${traceIds[at]}") { ${SPAN_TEXT} } }`),
        ];
        return { holder, live, forbidden: new RegExp(`${S}|(?:of|for) ${USERS[1 - at]}`) };
      }),
    );
    while (spans.length > 0) {
      await send(app, spans.splice(0, 1 + random.below(4)));
      for (const { holder, forbidden } of readers)
        expect(JSON.stringify(await holder.query(ALL_TEXT))).not.toMatch(forbidden);
    }

    for (const [at, { holder, live, forbidden }] of readers.entries()) {
      const { runs, events, byTime } = await holder.query(ALL_TEXT);
      if (isShared) expect(runs.nodes).toEqual([]);
      else {
        expect(runs.nodes).toMatchObject([{ answer: programs[at].answer }]);
        expect(events.nodes).toHaveLength(byTime.nodes.length);
        await expect.poll(() => live[0].items).toEqual(events.nodes);
        await expect.poll(() => live[1].items.at(-1)).toEqual(runs.nodes[0]);
      }
      expect(JSON.stringify(live.map(({ items }) => items))).not.toMatch(forbidden);
    }
  },
);

test.each(SEEDS)(
  'a replay has the events of a live subscription, however untidy they are (seed %i)',
  async (seed) => {
    const random = seeded(seed);
    const app = await startApp();
    const texts = { message: 'asked', response: 'answered', content: 'said' };
    const events = random.shuffle(randomEvents(random, 80, { runs: ['r'] }), 6).map((event) => ({
      ...event,
      details: { ...texts, ...event.details, ...(random.chance(0.05) && { internal: true }) },
    }));
    const holders = await Promise.all(
      [[], ['PROMPTS'], ['TOOL_DATA']].map((reveal) => app.holder({ runId: 'r' }, { reveal })),
    );
    const live = holders.map((holder) => holder.ws(LIVE_EVENTS));
    while (events.length > 0) {
      await app.publish(events.splice(0, 1 + random.below(5)));
      for (const [at, holder] of holders.entries()) {
        const replay = await holder.query('{ events(first: 1000) { nodes { id } } }');
        await expect.poll(() => idsOf(live[at].items)).toEqual(idsOf(replay.events.nodes));
      }
    }
    expect(live[0].items.length).toBeGreaterThan(20);
  },
);
