import { expect, test } from 'vitest';
import { FloatColumn } from '../../src/event-system/columns/column.js';
import { IdTable } from '../../src/event-system/columns/id-table.js';
import { Order } from '../../src/event-system/columns/order.js';
import { RowList } from '../../src/event-system/columns/row-list.js';
import { seeded } from '../support/random.js';

test('a row list stays equal to a sorted array across many blocks', () => {
  const random = seeded(1);
  const [positions, times] = [new FloatColumn(), new FloatColumn()];
  const order = new Order(positions, times);
  const list = new RowList();
  let rows = [];
  for (let round = 0; round < 12; round++) {
    for (let row = round * 1000 + 1; row <= round * 1000 + 1000; row++) {
      positions.set(row, row);
      times.set(row, round % 3 ? row : random.below(row));
      list.insert(row, order);
      rows.push(row);
    }
    const removed = new Set(rows.filter(() => random.chance(round === 8 ? 0.95 : 0.1)));
    for (const row of removed) list.remove(row, order);
    rows = rows.filter((row) => !removed.has(row)).sort(order.compare);
    expect([list.size, list.first, list.last]).toEqual([rows.length, rows[0], rows.at(-1)]);
    expect(list.toArray()).toEqual(rows);
    expect(list.slice(null, order, 1500, true)).toEqual(rows.toReversed().slice(0, 1500));
    const at = random.below(rows.length);
    expect(list.slice(order.keyOf(rows[at]), order, 1500)).toEqual(rows.slice(at + 1, at + 1501));
    expect(list.slice(order.keyOf(rows[at]), order, 1500, true)).toEqual(
      rows.slice(0, at).reverse().slice(0, 1500),
    );
  }
});

test('an id table stays equal to a map', () => {
  const random = seeded(2);
  const uuid = (n) => `ffffffff-0000-4000-8000-${n.toString(16).padStart(12, 'a')}`;
  const idOf = (n) => [uuid(n), uuid(n).toUpperCase(), `event\0${n}`][n % 3];
  const table = new IdTable();
  const rows = new Map();
  for (let step = 0; step < 60_000; step++) {
    const id = idOf(random.below(15_000));
    if (!rows.has(id)) rows.set(id, table.add(id));
    else if (random.chance(0.5)) {
      table.remove(rows.get(id));
      rows.delete(id);
    }
  }
  expect(table.count).toBe(rows.size);
  const all = Array.from({ length: 15_000 }, (_, n) => idOf(n));
  expect(all.map((id) => table.find(id))).toEqual(all.map((id) => rows.get(id) ?? 0));
  expect([...rows.values()].map((row) => table.get(row))).toEqual([...rows.keys()]);
});
