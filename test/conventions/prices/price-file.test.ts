import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { readPriceFile } from '../../../src/conventions/prices/price-file.js';
import { tempDir } from '../../support/servers.js';

function read(text) {
  const file = join(tempDir(), 'prices.json');
  writeFileSync(file, text);
  return readPriceFile(file);
}

const CLEAN = '{\n  "modèle": {\n    "input": 0.5,\n    "output": 2\n  }\n}\n';

it.each([
  ['clean', CLEAN],
  ['with a byte order mark and CRLF', `\ufeff${CLEAN.replaceAll('\n', '\r\n')}`],
  ['with comments and trailing commas', '// ours\n{ /* 2026 */ "modèle": {"input": 0.5, "output": 2,},}'],
  ['with a name in capitals and spaces', CLEAN.replace('modèle', ' Modèle ')],
])('reads a file %s', async (_, text) => {
  expect([...(await read(text))]).toEqual([['modèle', { input: 0.5, output: 2 }]]);
});

it.each([
  ['', 'line 1: it is not JSON'],
  ['\n[]', 'line 2: it must be an object'],
  [CLEAN.replace('0.5,', '0.5'), 'line 4: it is not JSON (comma expected)'],
  [CLEAN.replace('0.5', '0,5'), 'line 3: it is not JSON'],
  [CLEAN.replace('0.5', '"$0.50"'), 'line 3: "input" must be US dollars per million tokens'],
  [CLEAN.replace('2\n', '-2\n').replaceAll('\n', '\r\n'), 'line 4: "output" must be'],
  [CLEAN.replace('2\n', '1e999\n'), 'line 4: "output" must be'],
  [CLEAN.replace('output', 'ouput'), 'line 4: "ouput" is not one of input, output'],
  [CLEAN.replace('output', 'input'), 'line 4: "input" is given twice'],
  [CLEAN.replace('output', 'cachedInput'), 'line 2: "modèle" has no "output"'],
  ['{"a": {"input": 1, "output": 1},\n"A": {}}', 'line 2: "A" is given twice'],
  ['{\n"a": 3}', 'line 2: "a" needs prices such as'],
  ['{\n" ": {}}', 'line 2: a model needs a name'],
])('refuses %j', async (text, problem) => {
  await expect(read(text)).rejects.toThrow(`prices.json is wrong on ${problem}`);
});

it('names a file that is missing', async () => {
  await expect(readPriceFile('no-such.json')).rejects.toThrow('price file no-such.json (ENOENT)');
});
