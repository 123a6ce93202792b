import { expect, it } from 'vitest';
import { byStart } from '../../src/client/views/shapes.js';
import { fold, linesAround, without } from '../../src/viewer/runs/outline.js';
import { SpanTree } from '../../src/viewer/runs/span-tree.js';
import { ticks, timeScale } from '../../src/viewer/runs/time-scale.js';

/** Each span is `[run, id, parent, microsecond of its start, delegates]`. */
function treeOf(spans) {
  const live = spans.map(([runId, id, parent, start, delegates = []]) => ({
    id,
    runId,
    startedAt: `2026-01-01T00:00:00.${String(start).padStart(6, '0')}Z`,
    start: { cursor: id },
    parent: parent && { id: parent },
    childRuns: delegates.map((id) => ({ id })),
  }));
  return new SpanTree(live.sort(byStart));
}

const outline = (tree, delegates = []) =>
  tree.lines('r', delegates).map(({ id, depth }) => '.'.repeat(depth) + id);

it('orders spans and delegates by the microsecond, whatever order they came in', () => {
  const spans = [
    ['r', 'top', null, 0, ['d']],
    ['r', 'late', 'top', 3],
    ['d', 'delegate', null, 2],
    ['r', 'tie-b', 'top', 1],
    ['r', 'tie-a', 'top', 1],
  ];
  for (const order of [spans, spans.toReversed()])
    expect(outline(treeOf(order), ['d'])).toEqual(['top', '.tie-a', '.tie-b', '.delegate', '.late']);
});

it('shows each run once when delegations form a cycle, and delegates that no span called', () => {
  const tree = treeOf([
    ['r', 'a', null, 0, ['d']],
    ['d', 'b', null, 1, ['r']],
  ]);
  expect(outline(tree, ['d', 'loose'])).toEqual(['a', '.b', 'run loose']);
});

it('draws spans nested 20,000 deep', () => {
  const tree = treeOf(Array.from({ length: 20_000 }, (_, at) => ['r', `s${at}`, at && `s${at - 1}`, at]));
  expect(tree.lines('r', []).at(-1)).toMatchObject({ id: 's19999', depth: 19_999 });
});

it('stretches a running span to the present, unless it was recorded long ago', () => {
  const spans = [
    { startMs: 1000, durationMs: null, status: 'RUNNING' },
    { startMs: 1100, durationMs: 400, status: 'SUCCEEDED' },
  ];
  expect(timeScale(spans, undefined, 3000)).toEqual({ startMs: 1000, lengthMs: 2000 });
  expect(timeScale(spans, undefined, 1e9)).toEqual({ startMs: 1000, lengthMs: 500 });
  expect(timeScale(spans, spans[1], 3000)).toEqual({ startMs: 1100, lengthMs: 400 });
});

it('puts ticks at round times', () => {
  expect(ticks(3880)).toEqual([0, 1000, 2000, 3000]);
  expect(ticks(7 * 60_000)).toEqual([0, 120_000, 240_000]);
});

it('lifts what lies in a hidden line, and leaves out what lies in a folded one', () => {
  const lines = ['a', '.op', '..b', '...op', '..c', '.d'].map((text, index) => ({
    id: text.replaceAll('.', '').replace('op', `op${index}`),
    depth: text.lastIndexOf('.') + 1,
  }));
  const drawn = (some) =>
    some.map(({ id, depth, hasChildren }) => '.'.repeat(depth) + id + (hasChildren ? '+' : ''));
  expect(drawn(without(lines, ({ id }) => id.startsWith('op')))).toEqual(['a+', '.b', '.c', '.d']);
  expect(drawn(fold(lines, new Set(['op1'])))).toEqual(['a', '.op1', '.d']);
  expect([...linesAround(lines, 'c')]).toEqual(['op1', 'a']);
});
