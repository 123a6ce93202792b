import { expect, test } from 'vitest';
import { delegatingEvent } from '../../../src/event-system/hot/runs/delegation.js';
import { listed } from '../../../src/event-system/hot/runs/table-run.js';
import { SpanPass } from '../../../src/event-system/hot/spans/span-pass.js';
import { viewSpan } from '../../../src/event-system/hot/spans/span-view.js';
import { Tables } from '../../../src/event-system/hot/tables.js';
import { viewRun } from '../../../src/event-system/query/runs.js';
import { addEvent } from '../../support/models.js';
import { seeded } from '../../support/random.js';
import { randomEvents } from '../../support/random-events.js';
import { T0 } from '../../support/samples.js';

/** All that the fold derives, by ids. */
function snapshot(tables) {
  const { events, spans } = tables;
  const id = (row) => (row ? events.ids.get(row) : null);
  const runs = [...tables.runs.values()].sort((a, b) => String(a.id).localeCompare(String(b.id)));
  return runs.map((run) => {
    tables.updater.update(run);
    return JSON.stringify({
      run: { ...(run.id && viewRun(listed(tables, run))), firstPosition: id(delegatingEvent(tables, run)) },
      spans: spans.descendantsOf(run.root).map((span) => {
        const { start, end, ...view } = viewSpan(tables, span);
        return { ...view, start: start.id, end: end?.id, events: spans.eventsIn(span).length };
      }),
      events: run.byTime
        .toArray()
        .map((row) => [id(spans.start.get(spans.spanOf.get(row))), id(Math.max(0, spans.failure.get(row)))]),
    });
  });
}

function modelOf(events) {
  const tables = new Tables(() => null);
  for (const event of events) addEvent(tables, event);
  return tables;
}

test.each([
  { count: 60, reach: 600, seeds: 60 },
  { count: 500, reach: 12, seeds: 25 },
  { count: 3000, reach: 40, seeds: 2, runs: ['r1'] },
])(
  'reading between late arrivals changes nothing: $count events that move $reach places',
  ({ count, reach, seeds, runs }) => {
    for (let seed = 1; seed <= seeds; seed++) {
      const random = seeded(seed);
      const events = randomEvents(random, count, { runs });
      const tables = new Tables(() => null);
      for (const event of random.shuffle(events, reach)) {
        addEvent(tables, event);
        if (random.chance(0.5))
          tables.updater.update(tables.runs.get(event.runId), random.pick([1, 3, Infinity]));
      }
      expect(snapshot(tables), `seed ${seed}`).toEqual(snapshot(modelOf(events)));
    }
  },
);

test('erasing leaves what never having had the events would, also once their rows are reused', () => {
  for (let seed = 1; seed <= 30; seed++) {
    const events = randomEvents(seeded(seed), 300);
    const tables = modelOf(events.slice(0, 200));
    snapshot(tables);
    tables.eraseRun(tables.runs.get('r2'));
    tables.dropped.clear(Infinity);
    tables.eraseRunless(100, []);
    for (const event of events.slice(200)) addEvent(tables, event);
    const kept = events.filter(
      ({ runId }, index) => index >= 200 || (runId !== 'r2' && (runId !== null || index >= 100)),
    );
    expect(snapshot(tables), `seed ${seed}`).toEqual(snapshot(modelOf(kept)));
    for (const run of [...tables.runs.values()]) tables.eraseRun(run);
    tables.dropped.clear(Infinity);
    expect(tables.memory.bytes).toBe(0);
  }
});

test('appending to a long run, in order or a little late, folds only the last few events again', () => {
  const tables = new Tables(() => null);
  const step = (id, second) => {
    addEvent(tables, { id, type: 'step', runId: 'r', timestamp: T0 + second });
    tables.updater.update(tables.runs.get('r'));
  };
  for (let second = 0; second < 5000; second++) step(`a${second}`, second);
  step('first late', 4990.5);
  const { pass } = tables.runs.get('r');
  expect(pass).toBeInstanceOf(SpanPass);
  for (let second = 5000; second < 5100; second++) {
    step(`b${second}`, second);
    step(`late${second}`, second - 20.5);
  }
  expect(tables.runs.get('r').pass).toBe(pass);
  expect(pass.passed).toBe(5201);
});

test('a reader gets through a long run although very late events keep coming', () => {
  const tables = new Tables(() => null);
  const step = (second) => addEvent(tables, { type: 'step', runId: 'r', timestamp: T0 + second });
  for (let second = 1; second <= 20_000; second++) step(second);
  const task = tables.updater.updateInSlices(tables.runs.get('r'));
  for (let pauses = 0; pauses < 100 && !task.next().done; pauses++) step(0);
  expect(tables.runs.get('r').upToDate).toBe(true);
});
