import { expect, test } from 'vitest';
import { startApp } from './support.js';

// The client drops an event whose cursor does not sort after its last one.
test("the cursors of a run that joins late sort after the one before, though that one's event is erased", async () => {
  const app = await startApp();
  const holder = await app.holder({ labels: { user: 'ann' } });
  await app.publish([{ id: 'early', type: 'step', runId: 'late' }]);
  const earlyAt = Date.now();
  await expect.poll(() => Date.now()).toBeGreaterThan(earlyAt + 1);
  await app.publish([{ type: 'step', runId: 'other' }]);
  const { headCursor } = await holder.query('{ headCursor }');
  await app.publish([{ id: 'joins', type: 'step', runId: 'late', metadata: { user: 'ann' } }]);
  await app.query('mutation { deleteRun(id: "other") }');

  const resumed = holder.ws(`subscription { events(after: "${headCursor}") { id cursor } }`);
  await expect.poll(() => resumed.items.map(({ id }) => id)).toEqual(['early', 'joins']);
  const cursors = [headCursor, ...resumed.items.map(({ cursor }) => cursor)];
  expect(cursors.toSorted()).toEqual(cursors);
});
