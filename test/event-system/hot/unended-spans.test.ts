import { expect, test } from 'vitest';
import { addTo, removeFrom } from '../../../src/event-system/hot/spans/span-list.js';
import { Tables } from '../../../src/event-system/hot/tables.js';
import { addEvent } from '../../support/models.js';
import { seeded } from '../../support/random.js';
import { T0 } from '../../support/samples.js';

const tool = (type, details, agentName) => ({ type, details, agentName });

/** For the nth of many spans that are open at once: its events up to its start, and its end. */
const SHAPES = {
  'tools with a name each': (n) => [
    [tool('tool_start', { tool_name: `t${n}` })],
    tool('tool_complete', { tool_name: `t${n}` }),
  ],
  'one tool of many agents': (n) => [
    [tool('tool_start', { tool_name: 't' }, `a${n}`)],
    tool('tool_complete', { tool_name: 't' }, `a${n}`),
  ],
  'agents that share a call id': (n) => [
    [tool('tool_start', { tool_name: 't', call_id: '0' }, `a${n}`)],
    tool('tool_complete', { tool_name: 't', call_id: '0' }, `a${n}`),
  ],
  'agents in a turn each': (n) => [
    [
      { type: 'agent_start', agentName: `a${n}` },
      { type: 'turn_start', agentName: `a${n}` },
    ],
    { type: 'turn_end', agentName: `a${n}` },
  ],
};

/** Opens `count` spans and ends them oldest first. Returns how many cells of the tables the pass read. */
function pair(shape, count) {
  const tables = new Tables(() => null);
  const { events, spans } = tables;
  const all = Array.from({ length: count }, (_, n) => shape(n));
  const inputs = [
    ...all.flatMap(([starts], n) =>
      starts.map((each) => (each === starts.at(-1) ? { ...each, id: `start ${n}` } : each)),
    ),
    ...all.map(([, end], n) => ({ ...end, id: `end ${n}` })),
  ];
  for (const [at, input] of inputs.entries()) addEvent(tables, { ...input, runId: 'r', timestamp: T0 + at });
  let reads = 0;
  for (const column of [spans.start, spans.agent]) {
    const get = column.get.bind(column);
    column.get = (row) => {
      reads++;
      return get(row);
    };
  }
  const run = tables.runs.get('r');
  tables.updater.update(run);
  const passReads = reads;
  const pairs = spans
    .descendantsOf(run.root)
    .filter((span) => spans.end.get(span))
    .map((span) => [spans.start, spans.end].map((column) => events.ids.get(column.get(span))).join());
  expect(pairs.sort()).toEqual(all.map((_, n) => `start ${n},end ${n}`).sort());
  return passReads;
}

test.each(Object.keys(SHAPES))('ten times the open spans take ten times the work to pair: %s', (name) => {
  expect(pair(SHAPES[name], 2000) / pair(SHAPES[name], 200)).toBeLessThan(12);
});

test('a list finds what a search of an array finds, while spans come, go and are put back', () => {
  const traits = [97, 5].map((modulus) => ({ name: `${modulus}`, of: (span) => span % modulus }));
  for (let seed = 1; seed <= 10; seed++) {
    const random = seeded(seed);
    const [lists, removed] = [new Map(), []];
    let [held, last] = [[], 0];
    for (let step = 0; step < 2000; step++) {
      const isGrowing = step % 500 < 300;
      if (held.length > 0 && random.chance(isGrowing ? 0.2 : 0.9)) {
        const [span] = held.splice(random.below(held.length), 1);
        removeFrom(lists, 0, span, span);
        removed.push(span);
      } else {
        const span = (random.chance(0.3) && removed.splice(random.below(removed.length), 1)[0]) || ++last;
        addTo(lists, 0, span, span);
        held = [...held, span].sort((a, b) => a - b);
      }
      const conditions = traits
        .filter(() => random.chance(0.7))
        .map((trait) => [trait, [trait.of(random.below(1000)), 0]]);
      const accepts = (span) => span % 7 !== 0;
      const fits = (span) => accepts(span) && conditions.every(([{ of }, some]) => some.includes(of(span)));
      expect(lists.get(0)?.findLast(conditions, accepts) ?? 0).toBe(held.findLast(fits) ?? 0);
      expect(lists.get(0)?.latest(3) ?? []).toEqual(held.slice(-3));
    }
  }
});
