import { setImmediate as tick } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { EventSystem } from '../../src/index.js';
import { bedrockEvents, readJson, script, T0 } from '../support/samples.js';

const ids = (events) => events.map((event) => event.id);

function systemWith(events) {
  const system = new EventSystem({ timeZone: 'UTC' });
  for (const event of events) system.createEvent(event);
  return system;
}

describe("gives Bedrock Swarm's own answers", () => {
  const expected = readJson('bedrock/expected.json');
  const system = systemWith(bedrockEvents());

  test('for chains', () => {
    for (const { id, chain } of [...expected.events, expected.unknown_id])
      expect(ids(system.getEventChain(id))).toEqual(chain);
  });

  test('for filters', () => {
    for (const { filter, ids: wanted } of expected.filters) {
      const { run_id: runId, thread_id: threadId, agent_name: agentName, event_type: type } = filter;
      expect(ids(system.getEvents({ runId, threadId, agentName, type }))).toEqual(wanted);
    }
  });

  test("for text without Python's spelling of values", () => {
    const plain = expected.events.filter(
      (event) => !/\['|True|False|None|1e-07/.test(event.format_event_chain),
    );
    expect(plain).toHaveLength(48);
    for (const { id, format_event, format_event_chain } of plain) {
      expect(system.formatEvent(system.getEvent(id))).toBe(format_event);
      expect(system.formatEventChain(id)).toBe(format_event_chain);
    }
  });

  test('for success rates', () => {
    expect(system.calculateSuccessRate('coordinator')).toBe(3 / 4);
    expect(system.calculateSuccessRate({ agentName: 'calculator', kind: ['TOOL'] })).toBe(6 / 7);
    expect(system.calculateSuccessRate('nobody')).toBeNull();
  });
});

test('formats other values as JSON, with metadata, in its zone', () => {
  const system = new EventSystem({ timeZone: 'Asia/Kolkata' });
  const id = system.createEvent({
    type: 'x',
    timestamp: T0,
    details: { a: [true, null] },
    metadata: { env: 'dev' },
  });
  expect(system.formatEvent(id)).toBe('[05:30:00.000] X\n  a: [true,null]\n  Metadata:\n    env: dev');
});

test('scopes nest, and an explicit parent wins', () => {
  const system = new EventSystem();
  const parentOfNew = (input) =>
    system.getEvent(system.createEvent({ type: 'step', ...input })).parentEventId;
  system.startEventScope('outer');
  system.startEventScope('inner');
  expect([
    parentOfNew({}),
    parentOfNew({ parentEventId: 'own' }),
    parentOfNew({ parentEventId: null }),
  ]).toEqual(['inner', 'own', null]);
  system.endEventScope();
  expect(parentOfNew({})).toBe('outer');
  system.endEventScope();
  expect(parentOfNew({})).toBeNull();
});

test('concurrent tasks keep their own scopes', async () => {
  const system = new EventSystem();
  const task = (name) =>
    system.withEventScope(name, async () => {
      await tick();
      system.startEventScope(`${name}-nested`);
      await tick();
      return system.getEvent(system.createEvent({ type: 'step' })).parentEventId;
    });
  expect(await Promise.all([task('a'), task('b')])).toEqual(['a-nested', 'b-nested']);
  expect(system.currentEventId).toBeNull();
});

test('traces are chronological, and ranges, tools and durations work', () => {
  const events = script([
    ['tool_call', { tool_name: 'ls', call_id: 'c' }],
    ['tool_result', { call_id: 'c' }],
    ['step', {}, { agentName: 'a' }],
  ]);
  const system = systemWith([events[2], events[0], events[1]]);
  expect(ids(system.getTrace('r'))).toEqual(['e0', 'e1', 'e2']);
  expect(ids(system.getAgentTrace('a'))).toEqual(['e2']);
  expect(ids(system.getEvents({ since: '2026-01-01 00:00:01', until: new Date((T0 + 2) * 1000) }))).toEqual([
    'e1',
  ]);
  expect(ids(system.getEvents({ toolName: 'ls' }))).toEqual(['e0', 'e1']);
  expect([system.calculateDuration('e0', 'e2'), system.calculateDuration('e0', 'none')]).toEqual([
    2000,
    null,
  ]);
  expect(() => system.getEvents({ run_id: 'r' })).toThrow(/no filter "run_id"/);
});

test('operations without a run have a success rate', () => {
  const system = new EventSystem();
  for (const type of ['operation_complete', 'error']) {
    const start = system.createEvent({ type: 'operation_start', details: { operation: 'sum' } });
    system.createEvent({ type, parentEventId: start });
  }
  expect(system.calculateSuccessRate({ kind: ['OPERATION'] })).toBe(0.5);
});

test('keeps its record whatever callers do with their objects', () => {
  const details = { n: 1 };
  const system = systemWith([{ type: 'x', id: 'a', details }]);
  details.n = 2;
  system.getEvent('a').details.n = 3;
  expect(system.getEvent('a').details).toEqual({ n: 1 });
  expect(() => system.createEvent({ type: 'x', id: 'a' })).toThrow(/exists already/);
});
