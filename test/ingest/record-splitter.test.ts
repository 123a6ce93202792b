import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { DEFAULT_LIMITS } from '../../src/core/limits.js';
import { RecordSplitter } from '../../src/ingest/jsonl/record-splitter.js';

function split(text, size = text.length, limits = DEFAULT_LIMITS) {
  const splitter = new RecordSplitter(limits);
  const records = [];
  for (let at = 0; at < text.length; at += size) {
    for (const record of splitter.push(text.slice(at, at + size))) records.push(record);
  }
  return [...records, ...splitter.end()];
}

/** Each record's line, with its `n` or the word "bad". */
function outline(...args) {
  return split(...args)
    .map(({ line, value, error }) => `${line}:${error ? 'bad' : (value.n ?? value)}`)
    .join(' ');
}

describe('a bad record costs only itself', () => {
  test.each([
    ['cut in a string', '{"n":1}\n{"n":"tw\n{"n":3}', '1:1 2:bad 3:3'],
    ['cut after a colon', '{"n":\n{"n":2}\n{"n":3}', '1:bad 2:2 3:3'],
    ['cut in an array', '{"n":[\n{"n":2}', '1:bad 2:2'],
    ['cut twice', '{"n":{\n{"n":[1,\n{"n":3}', '1:bad 2:bad 3:3'],
    ['the last line cut', '{"n":1}\n\n{"n":2', '1:1 3:bad'],
    ['log output', 'Starting {\n{"n":2}\nit\'s "odd\n{"n":4}', '1:bad 2:2 3:bad 4:4'],
    ['log output after a cut line', '{"n":1,\nTraceback\n{"n":3}', '1:bad 2:bad 3:3'],
    ["Python's repr", '{\'n\': 1}\r\n{"n":2}\r\n', '1:bad 2:2'],
    ['lines that end in CR', '{"n":1}\r{"n":\r{"n":3}\r', '1:1 2:bad 3:3'],
    ['an item on a shared line', '[{"n":1}, oops, {"n":x}, {"n":4}]', '1:1 1:bad 1:bad 1:4'],
    ['an item cut in an array', '[\n{"n":1},\n{"n":[\n{"n":3},\n{"n":4}\n]', '2:1 3:bad 4:3 5:4'],
    ['a lost quote, pretty', '[\n  {\n    "n": "1,\n    "d": {}\n  },\n  {\n    "n": 2\n  }\n]', '2:bad 6:2'],
    ['a lost brace, pretty', '{\n  "d": {\n    "a": 1\n}\n{\n  "n": 2\n}', '1:bad 5:2'],
    ['a cut line of arrays', '[{"n":1},{"n":"t\n[{"n":3}]', '1:1 1:bad 2:3'],
    ['items aligned behind the bracket', '[{"n":"1},\n {"n":2}]', '1:bad 2:2'],
    ['braces that share a line', '[ {\n  "n": "1\n}, {\n  "n": 2\n} ]', '1:bad 3:2'],
    ['an array that is not closed', '[\n{"n":1},\n', '2:1 1:bad'],
  ])('%s', (_, text, expected) => {
    expect(outline(text)).toBe(expected);
    expect(outline(text, 1)).toBe(expected);
  });

  test('too large or too deep', () => {
    const text = `{"n":"${'x'.repeat(2000)}"}\n{"n":${'['.repeat(200)}${']'.repeat(200)}}\n{"n":3}`;
    const records = split(text, 64, { ...DEFAULT_LIMITS, requestBytes: 1000 });
    expect(records).toMatchObject([
      { line: 1, error: expect.stringContaining('"requestBytes" is 1000') },
      { line: 2, error: expect.stringContaining('"jsonDepth"') },
      { line: 3, value: { n: 3 } },
    ]);
  });
});

test("names the file's line of a fault within a pretty-printed record", () => {
  const [, { error }] = split('{"n":1}\n{\n  "a": 1\n  "b": 2\n}');
  expect(error).toMatch(/not valid JSON.* on line 4\.$/);
});

test('keeps large integers and NaN, and passes over the marks of joined files', () => {
  const values = split('{"a":107505301260286111}\n\uFEFF[{"b":NaN}]\n[{"c":1}]').map(({ value }) => value);
  expect(values).toEqual([{ a: '107505301260286111' }, { b: 'NaN' }, { c: 1 }]);
});

const text = fc.string({ unit: fc.constantFrom(...'a"\\{}[],:\n é😀'), maxLength: 6 });
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(text, fc.integer(), fc.constant(null)),
    fc.array(tie('value'), { maxLength: 3 }),
    fc.dictionary(text, tie('value'), { maxKeys: 3, noNullPrototype: true }),
  ),
}));
const objects = fc.array(fc.record({ type: text, value }, { noNullPrototype: true }), {
  minLength: 1,
  maxLength: 5,
});
const chunkSize = fc.integer({ min: 1, max: 200 });

test('reads valid JSON in any layout and chunks of any size', () => {
  const layouts = [
    (all) => all.map((each) => JSON.stringify(each)).join('\n'),
    (all) => all.map((each) => JSON.stringify(each)).join(''),
    (all) => all.map((each) => JSON.stringify(each, null, '\t')).join('\n'),
    (all) => JSON.stringify(all),
    (all) => JSON.stringify(all, null, 2).replaceAll('\n', '\r\n'),
    (all) => JSON.stringify(all, null, 1).replace(/^ +/gm, ''),
  ];
  fc.assert(
    fc.property(objects, fc.constantFrom(...layouts), chunkSize, (all, layout, size) => {
      expect(split(layout(all), size).map((record) => record.value)).toEqual(all);
    }),
    { seed: 3, numRuns: 1000 },
  );
});

test('keeps every whole line, wherever the others are cut', () => {
  const cuts = fc.array(fc.option(fc.nat(), { freq: 2 }), { minLength: 5, maxLength: 5 });
  fc.assert(
    fc.property(objects, cuts, chunkSize, (all, cutAt, size) => {
      const lines = all.map((each, index) => {
        const line = JSON.stringify(each);
        return cutAt[index] === null ? line : line.slice(0, 1 + (cutAt[index] % (line.length - 1)));
      });
      expect(split(lines.join('\n'), size).map((record) => [record.line, record.value])).toEqual(
        all.map((each, index) => [index + 1, cutAt[index] === null ? each : undefined]),
      );
    }),
    { seed: 4, numRuns: 2000 },
  );
});

test('gives the same records for any text, however it is chunked', () => {
  const noise = fc.string({
    unit: fc.constantFrom(...'{}[]",:\\\n\r a1', '{"a":', '\n{}'),
    maxLength: 40,
    size: 'max',
  });
  fc.assert(
    fc.property(noise, fc.integer({ min: 1, max: 9 }), (input, size) => {
      expect(split(input, size)).toEqual(split(input));
    }),
    { seed: 5, numRuns: 3000 },
  );
});

// Going back once for each bad line would take minutes on these.
test.each([
  ['{"a":\n', 100_000],
  ['{"a":[\n', 100_000],
  ['{\n', 100_000],
  ['{', 1],
  ['\\"', 1],
])('takes one more pass at most over many of %j', (unit, count) => {
  const records = split(unit.repeat(100_000), 4096);
  expect(records.filter((record) => record.error).length).toBe(count);
});
