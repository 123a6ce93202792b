import { randomUUID } from 'node:crypto';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { drawDiff } from '../../src/render/run-diff.js';
import { align } from '../../src/trace/align.js';
import { diffRuns, isSame } from '../../src/trace/diff.js';
import { diffText } from '../../src/trace/diff-text.js';
import { readTrace } from '../../src/trace/read-trace.js';
import { sendRecording } from '../mcp/support.js';
import { query } from '../support/clients.js';
import { T0 } from '../support/samples.js';
import { startServer } from '../support/servers.js';
import { failing, model, runOf, store, tool } from './runs.js';

async function rowsOf({ url }, id, options = {}) {
  return readTrace((document, variables) => query(url, String(document), variables), id, {
    full: true,
    ...options,
  });
}

/** The diff of two lists of steps. B runs a day after A. */
async function diffOf(a, b, { exact, ...ofB } = {}) {
  const server = await startServer();
  await store(server, runOf('a', a), runOf('b', b, { start: T0 + 86_400, ...ofB }));
  return diffRuns((await rowsOf(server, 'a')).rows, (await rowsOf(server, 'b')).rows, { exact });
}

/** Each step that is not the same, in a few words. */
function summary({ steps }) {
  return steps
    .filter((each) => !isSame(each))
    .map(({ a, b, step, changes, figures }) => {
      if (!a || !b) return `${a ? '-' : '+'} ${step.row.name}`;
      return `${step.row.name}: ${[...changes.map(({ field }) => field), ...figures.map(({ name }) => name)].join(', ')}`;
    });
}

const user = (content) => ({ role: 'user', content });

describe('noise', () => {
  const noisy = (seconds) =>
    tool(
      'save',
      { id: randomUUID(), at: new Date(seconds * 1000).toISOString() },
      `saved as ${randomUUID().replaceAll('-', 'a')} at ${seconds * 1000}`,
    );

  it('leaves out ids, readings of the clock, small changes of time and the spelling of JSON', async () => {
    const a = [noisy(T0), tool('find', '{"a":1, "b":2}', 'ok', { seconds: 0.1 })];
    const b = [noisy(T0 + 86_400), tool('find', { b: 2, a: 1 }, 'ok', { seconds: 0.9 })];
    const diff = await diffOf(a, b);
    expect(summary(diff)).toEqual([]);
    expect(diff.parting).toBeUndefined();
    expect(summary(await diffOf(a, b, { exact: true }))).toEqual(['save: arguments, result']);
  });

  it('keeps other times, long numbers, and large changes of time', async () => {
    const steps = (time, account, seconds) => [
      tool('book', { time }),
      tool('pay', `{"account":${account}}`),
      tool('wait', {}, 'ok', { seconds }),
    ];
    const diff = await diffOf(
      steps('2026-03-01T19:00:00Z', '12345678901234567890', 1),
      steps('2026-03-01T20:00:00Z', '12345678901234567891', 9),
    );
    expect(summary(diff)).toEqual(['book: arguments', 'pay: arguments', 'wait: duration']);
  });

  it('ignores the order of calls that ran at the same time, but not of others', async () => {
    const together = (...names) =>
      names.map((name, index) => tool(name, {}, 'ok', { at: 1 + index / 100, seconds: 1 }));
    expect(summary(await diffOf(together('x', 'y', 'z'), together('z', 'x', 'y')))).toEqual([]);
    expect(
      summary(await diffOf([tool('x', {}), tool('y', {})], [tool('y', {}), tool('x', {})])),
    ).toHaveLength(2);
  });
});

it('tells two files of one size apart', async () => {
  const shot = (letter) => [tool('shot', {}, `data:image/png;base64,${`${letter}aB`.repeat(400)}`)];
  expect(summary(await diffOf(shot('X'), shot('Y')))).toEqual(['shot: result']);
  expect(summary(await diffOf(shot('X'), shot('X')))).toEqual([]);
});

it('calls two runs the same only as far as it has compared them', async () => {
  const verdict = async (steps) =>
    [...drawDiff(await diffOf(steps(), steps()))].find((line) => line.includes('same steps'));
  expect(await verdict(() => [tool('x', { id: 1 })])).toBe(
    'The runs take the same steps, with the same content.',
  );
  expect(await verdict(() => [tool('x', { id: randomUUID() })])).toBe(
    'The runs take the same steps, with the same content apart from ids and times.',
  );
  expect(await verdict(() => [tool('x', { id: 1 }), tool('y', undefined, null)])).toBe(
    'The runs take the same steps. There is no content to compare in 1 of 2 calls: it was not recorded, or is hidden from you.',
  );
});

it('pairs the calls of a loop by their arguments', async () => {
  const read = (path) => tool('read', { path });
  const diff = await diffOf(['a', 'b', 'c'].map(read), [
    read('a'),
    read('new'),
    read('b'),
    failing('read', { path: 'c' }, 'Gone'),
  ]);
  expect(summary(diff)).toEqual(['+ read', 'read: result, status, error']);
  expect(diff.parting.b.row.arguments).toEqual({ path: 'new' });
});

it('tells a new prompt, model or name of an agent once', async () => {
  const steps = (content, name) =>
    [[user('Hi')], [user('Hi'), user('More')]].map((messages) =>
      model([{ role: 'system', content }, ...messages], 'Yes', { model: name }),
    );
  const diff = await diffOf(steps('Be brief.', 'small'), steps('Be kind.', 'large'), { agentName: 'guide' });
  expect(summary(diff)).toEqual(['guide: name', 'large: model, system prompt']);
});

it('notices a history that was cut', async () => {
  const first = model([user('One')], 'Yes');
  const diff = await diffOf(
    [first, model([user('One'), user('Two')], 'No')],
    [first, model([user('Two')], 'No')],
  );
  expect(summary(diff)).toEqual(['small: earlier messages in the prompt']);
});

it('gives no verdict on a cost that leaves out calls, or on a run that is under way', async () => {
  const costOf = async (b, options) =>
    (await diffOf([model([], 'Yes', { cost: 2 })], b, options)).totals.find(({ name }) => name === 'cost');
  const cheap = model([], 'Yes', { cost: 1 });
  expect(await costOf([cheap])).toMatchObject({ a: 2, b: 1, change: -0.5 });
  expect(await costOf([cheap, model([], 'No')])).toMatchObject({ a: 2, b: 1, change: null });
  expect(await costOf([cheap], { ends: false, start: Date.now() / 1000 })).toMatchObject({ change: null });
});

it('gives no verdict on the cost of a run whose delegate is under way', async () => {
  const server = await startServer();
  const start = Date.now() / 1000;
  const [first] = runOf('helper', [], { start: start + 0.015 });
  await store(
    server,
    runOf('a', [model([], 'Yes', { cost: 2 })]),
    runOf('b', [tool('ask', {}), model([], 'Yes', { cost: 1 })], { start }),
    [{ ...first, parentEventId: 'b-0' }],
  );
  const { b, totals } = await diffRuns((await rowsOf(server, 'a')).rows, (await rowsOf(server, 'b')).rows);
  expect(b.status).toBe('SUCCEEDED');
  expect(totals).toContainEqual({ name: 'cost', a: 2, b: 1, change: null });
});

describe.each(['ai7', 'langgraph', 'mastra', 'openai-agents', 'otel-openai', 'traceloop'])(
  "in %s's recording",
  (name) => {
    async function firstRun(edit) {
      const server = await startServer();
      await sendRecording(server.url, name, edit);
      const { runs } = await query(server.url, '{ runs(filter: { isRoot: true }) { nodes { id } } }');
      return (await rowsOf(server, runs.nodes.at(-1).id)).rows;
    }

    it('shows an edited prompt once, and a tool that answers otherwise where it does', async () => {
      const original = await firstRun();
      const newIds = (text) => text.replaceAll(/call_(\d+)/g, 'call_9$1');
      const prompted = await diffRuns(
        original,
        await firstRun((text) => newIds(text).replaceAll('PROMPT v2', 'PROMPT v3')),
      );
      expect(summary(prompted)).toEqual([expect.stringMatching(/: system prompt$/)]);
      const warmer = await diffRuns(
        original,
        await firstRun((text) => text.replaceAll(/(celsius\\*":)21/g, '$135')),
      );
      expect(summary(warmer)).toEqual([
        expect.stringMatching(/^get_weather: result$|: tool results in the prompt$/),
      ]);
    });
  },
);

it("parts at the step that went wrong, and not at the run's end around it", async () => {
  const server = await startServer();
  const failed = runOf('b', [tool('x', {}), failing('y', {}, 'No')]);
  Object.assign(failed.at(-1), { type: 'agent_error', details: { error: 'Gave up' } });
  await store(server, runOf('a', [tool('x', {}), tool('y', {})]), failed);
  const diff = await diffRuns((await rowsOf(server, 'a')).rows, (await rowsOf(server, 'b')).rows);
  expect([...drawDiff(diff)]).toContain('They first part at step 3, tool y: result, status, error.');
});

it('stops reading a run at a size', async () => {
  const server = await startServer();
  await store(server, runOf('a', Array(100).fill(tool('x', {}, 'word '.repeat(200)))));
  const { rows, isCut } = await rowsOf(server, 'a', { maxCharacters: 20_000 });
  expect(isCut).toBe(true);
  expect(rows.length).toBeLessThan(25);
});

it('aligns any two lists, with each item once and in its order', async () => {
  const list = fc.array(fc.record({ key: fc.constantFrom('aa', 'ab', 'ba', 'c') }), { maxLength: 30 });
  const property = fc.asyncProperty(list, list, async (a, b) => {
    const { pairs } = await align(a, b, [({ key }) => key, ({ key }) => key[0]], () => {});
    expect(pairs.flatMap((pair) => pair.a ?? [])).toEqual(a);
    expect(pairs.flatMap((pair) => pair.b ?? [])).toEqual(b);
    expect(pairs.filter((pair) => pair.a && pair.b && pair.a.key[0] !== pair.b.key[0])).toEqual([]);
  });
  await fc.assert(property, { seed: 1 });
});

it('says so if lists are too long and unlike to align', async () => {
  const list = (length, kinds) => Array.from({ length }, (_, n) => ({ key: `${n % kinds}` }));
  const { pairs, isRough } = await align(list(6000, 7), list(6000, 500), [({ key }) => key], () => {});
  expect(isRough).toBe(true);
  expect(pairs.filter(({ a }) => a)).toHaveLength(6000);
  expect(pairs.filter(({ b }) => b)).toHaveLength(6000);
});

it('gives back both texts from the lines of their diff', () => {
  const text = fc.array(fc.string({ unit: fc.constantFrom('a', 'b', ' ', '😀'), maxLength: 6 }), {
    minLength: 1,
    maxLength: 3,
  });
  const same = (each) => each;
  const property = fc.property(text, text, (a, b) => {
    const lines = diffText(a.join('\n'), b.join('\n'), same, same);
    fc.pre(lines.every(({ pieces }) => pieces[0]?.is !== 'skipped'));
    const without = (other) =>
      lines
        .filter(({ mark }) => mark !== other)
        .map(({ pieces }) => pieces.map((piece) => piece.text).join(''));
    expect([without('+'), without('-')]).toEqual([a, b]);
  });
  fc.assert(property, { seed: 1 });
});
