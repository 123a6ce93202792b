import { expect, onTestFinished, test, vi } from 'vitest';
import { VisibilityReader } from '../../../src/event-system/readers/visibility-reader.js';
import { startApp } from '../../server/tokens/support.js';
import { seeded } from '../../support/random.js';
import { randomEvents } from '../../support/random-events.js';

const EVENTS = '{ events(first: 200) { nodes { id details } } }';
const GRANTS = [['METADATA'], ['METADATA', 'TOOL_DATA'], ['METADATA', 'PROMPTS']];

test.each([1, 2, 3, 4, 5, 6])(
  'events judged without spans are judged the same with them (seed %i)',
  async (seed) => {
    const random = seeded(seed);
    const app = await startApp();
    const events = randomEvents(random, 120, { runs: ['a'] }).map((event) => {
      const internal = seed % 2 === 0 && random.below(12) === 0;
      return { ...event, details: { ...event.details, message: 'asked', content: 'said', internal } };
    });
    await app.publish(events);
    const holders = await Promise.all(GRANTS.map((reveal) => app.holder({ runId: 'a' }, { reveal })));
    const readAll = () => Promise.all(holders.map((holder) => holder.query(EVENTS)));

    const shortcut = vi.spyOn(VisibilityReader.prototype, 'judgePlainly');
    onTestFinished(() => shortcut.mockRestore());
    const withShortcut = await readAll();
    expect(shortcut.mock.results.filter(({ value }) => value).length).toBeGreaterThan(10);
    shortcut.mockReturnValue(undefined);
    expect(await readAll()).toEqual(withShortcut);
  },
);
