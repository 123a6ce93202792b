import { expect, test } from 'vitest';
import { query } from '../../support/clients.js';
import { imported, langSmithRuns, RUN } from './support.js';

const WHOLE = {
  ...RUN,
  cost: 0.5,
  spans: ['OPERATION clerk', ...RUN.spans.slice(1)],
  scores: [{ name: 'helpful', value: 0.8 }],
};

const FORMS = {
  'one by one': (runs) => runs.toReversed(),
  "in the API's list": (runs) => [{ runs, cursors: { next: null } }],
  'inside their parent': ([root, ...children]) => [
    { ...root, child_runs: children.map(({ trace_id: _, parent_run_id: __, ...run }) => run) },
  ],
  'as the SDK uploads them': (runs) => [
    {
      post: runs.map(({ end_time: _, outputs: __, ...run }) => run),
      patch: runs.map(({ id, end_time, outputs }) => ({ id, end_time, outputs, parent_run_id: null })),
    },
  ],
  'with JSON text, as in a bulk export': (runs) =>
    runs.map((run) => ({
      ...run,
      inputs: JSON.stringify(run.inputs),
      outputs: JSON.stringify(run.outputs),
      extra: JSON.stringify(run.extra),
    })),
};

test.each(Object.entries(FORMS))("reads runs %s, and counts a parent's sums once", async (_, form) => {
  expect((await imported(...form(langSmithRuns()))).runs).toMatchObject([WHOLE]);
});

test('reads feedback as scores', async () => {
  const runs = langSmithRuns();
  const feedback = {
    id: 'f',
    run_id: runs[0].id,
    key: 'correct',
    score: true,
    comment: 'Yes',
    feedback_source: null,
    created_at: runs[0].end_time,
  };
  expect((await imported(...runs, feedback)).runs[0].scores).toContainEqual({
    name: 'correct',
    value: 1,
    comment: 'Yes',
  });
});

test("a root by itself has its trace's tokens and cost", async () => {
  expect((await imported(langSmithRuns()[0])).runs).toMatchObject([{ tokens: [100, 10], cost: 0.5 }]);
});

test('a run has its cached tokens, the feedback on its steps, and a failure that only its status tells', async () => {
  const [root, call, tool] = langSmithRuns();
  const { url, runs } = await imported(
    root,
    { ...call, prompt_token_details: { cache_read: 40 }, feedback_stats: { fluent: { n: 1, avg: 0.5 } } },
    { ...tool, error: undefined, status: 'error' },
  );
  expect(runs[0].spans.at(-1)).toBe(' TOOL lookup FAILED');
  expect(runs[0].scores).toContainEqual({ name: 'fluent', value: 0.5, comment: null });
  expect(
    (await query(url, '{ runs { nodes { usage { inputTokens cachedInputTokens } } } }')).runs.nodes,
  ).toEqual([{ usage: { inputTokens: 100, cachedInputTokens: 40 } }]);
});
