import { expect, test } from 'vitest';
import { DEFAULT_LIMITS } from '../../src/core/limits.js';
import { parseJson } from '../../src/core/parse-json.js';
import { parseJsonInSlices } from '../../src/core/sliced-json.js';

const inSlices = async (text, limits = DEFAULT_LIMITS) => parseJsonInSlices(Buffer.from(text), limits);
const LONG = JSON.stringify('é"\\,]}'.repeat(12_000));
const BIG = `[${LONG},${LONG},1]`;
/** Its period is odd, so the cuts between pieces fall on every byte of its escapes and characters. */
const HUGE = `"${'é😀\\ud83d\\ude00\\"\\\\,'.repeat(90_000)}"`;

test.each([
  ['huge strings as values and as keys', `{"a" : ${HUGE} ,${HUGE}:[1,${HUGE}]}`],
  ['one huge string', ` ${HUGE} `],
  ['runs of small members', `[${Array.from({ length: 30_000 }, (_, n) => `{"n":${n},"s":"a,\\"]"}`)}]`],
  ['large members among small', ` { "a":1, "b" : ${BIG} , "c":[2,${BIG},{"d":${BIG}},3], "e":{} } `],
  ['repeated and special keys', `{"a":${BIG},"__proto__":${BIG},"a":2,"b":1,"b":${BIG}}`],
  ['numbers that JSON.parse would lose', `[12345678901234567891,${BIG},NaN]`],
  ['one long string', LONG],
  ['an empty container of spaces', `[${' '.repeat(100_000)}]`],
])('gives what parseJson gives for %s', async (_, text) => {
  expect(JSON.stringify(await inSlices(`\ufeff${text}`))).toBe(
    JSON.stringify(parseJson(text, DEFAULT_LIMITS)),
  );
});

test.each([
  '[B,]',
  '[,B]',
  '[B,,1]',
  '[B B]',
  '[B 1]',
  '[1 B]',
  '[B}',
  '[B',
  'B]',
  'B B',
  'B,',
  'B x',
  '{B}',
  '{"a" B}',
  '{B:1}',
  '{"a":B,}',
  '[B,"]',
])('refuses %s, where B is large', async (shape) => {
  await expect(inSlices(shape.replaceAll('B', () => BIG))).rejects.toMatchObject({ code: 'BAD_USER_INPUT' });
});

test.each(['[H H]', '[1 H]', '{"a":H:1}', '{"a"::H}', 'H1', '[O', '[O\\u"]', '[O\n"]'])(
  'refuses %j, where H is a huge string and O lacks its closing quote',
  async (shape) => {
    const text = shape.replace(/[HO]/g, (letter) => (letter === 'H' ? HUGE : HUGE.slice(0, -1)));
    await expect(inSlices(text)).rejects.toMatchObject({ code: 'BAD_USER_INPUT' });
  },
);

test('counts depth and containers over all pieces', async () => {
  const many = `[${Array(50_000).fill('[]')}]`;
  await expect(inSlices(many, { ...DEFAULT_LIMITS, jsonContainers: 50_000 })).rejects.toMatchObject({
    limit: 'jsonContainers',
  });
  await expect(inSlices('['.repeat(200) + BIG + ']'.repeat(200))).rejects.toMatchObject({
    limit: 'jsonDepth',
  });
});
