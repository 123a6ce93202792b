import { expect, test } from 'vitest';
import { CATALOG, FIELDS } from '../../src/events/catalog.js';
import { readJson } from '../support/samples.js';

test('has 51 types, and no field that none of them uses', () => {
  expect(Object.keys(CATALOG)).toHaveLength(51);
  const used = new Set(Object.values(CATALOG).flatMap((entry) => entry.fields));
  expect([...used].sort()).toEqual(Object.keys(FIELDS).sort());
});

test("has each of Chimera's fields, with a kind that holds its Python type", () => {
  const kinds = { str: ['text', 'json'], int: ['int', 'tokens'], float: ['float'], bool: ['boolean'] };
  for (const [type, fields] of Object.entries(readJson('chimera/catalog.json'))) {
    for (const [name, python] of Object.entries(fields)) {
      expect(CATALOG[type].fields).toContain(name);
      expect(kinds[python.split(' ')[0]] ?? ['json']).toContain(FIELDS[name][0]);
    }
  }
});
