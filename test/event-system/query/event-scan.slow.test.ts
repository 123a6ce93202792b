import { expect, test } from 'vitest';
import { compileSearch } from '../../../src/conventions/index.js';
import { Parts } from '../../../src/event-system/cold/parts.js';
import { findEvents } from '../../../src/event-system/query/event-search.js';
import { bodiesWanted } from '../../../src/event-system/task.js';
import { addEvent } from '../../support/models.js';
import { T0 } from '../../support/samples.js';

const BODY = { details: { content: 'needle' }, metadata: {} };

test.each(['RECEIVED', 'TIMESTAMP'])(
  'a scan by %s finds all its events whatever changes while it pauses',
  (order) => {
    const changes = [
      (tables) => {
        for (let n = 0; n < 3000; n++)
          addEvent(tables, { type: 'step', runId: 'r', timestamp: T0 + n * 2 + 0.5 });
      },
      (tables) => {
        tables.eraseRun(tables.runs.get('other'));
        tables.dropped.clear(Infinity);
        for (let n = 0; n < 6000; n++) addEvent(tables, { type: 'step', runId: 'r' });
      },
    ];
    for (const change of changes) {
      const parts = new Parts(() => null);
      const { tables } = parts;
      const ids = Array.from({ length: 6000 }, (_, n) => `e${n}`);
      for (const [n, id] of ids.entries()) {
        addEvent(tables, { id, type: 'step', runId: 'r', timestamp: T0 + n });
        addEvent(tables, { type: 'step', runId: 'other' });
      }
      const selection = { filter: compileSearch({ runId: 'r', text: 'needle' }), order, head: tables.head };
      const task = findEvents(parts, selection, {}, Infinity);
      let step = task.next();
      change(tables);
      while (!step.done) step = task.next(bodiesWanted(step.value)?.map(() => BODY));
      expect(step.value.map(({ id }) => id)).toEqual(ids);
    }
  },
);
