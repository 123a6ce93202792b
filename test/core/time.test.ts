import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { EventailError } from '../../src/core/errors.js';
import { formatTime, monotonicReading, parseTime } from '../../src/core/time.js';
import { EventBus } from '../../src/index.js';

const read = (value, zone = 'UTC') => formatTime(parseTime(value, zone));

test.each([
  '2026-12-31T18:25:25.046585',
  '2026-12-31 18:25:25,046585',
  '2026-12-31t18:25:25.046585999z',
  '2026-12-31T19:25:25.046585+01:00',
  '2026-12-31T12:55:25.046585-0530',
  '20261231T182525.046585Z',
  '2026/12/31 18:25:25.046585',
  '31.12.2026 18:25:25.046585',
  '31/12/2026 18:25:25.046585',
  '12/31/2026, 6:25:25.046585 PM',
  '31 Dec 2026 18:25:25.046585',
  'December 31, 2026 6:25:25.046585 pm',
  'Thu, 31 Dec 2026 18:25:25.046585 GMT',
  'Thu Dec 31 2026 19:25:25.046585 GMT+0100 (Central European Standard Time)',
  '2026-12-31 19:25:25.046585 +0100 CET',
  '2026-12-31T19:25:25.046585+01:00[Europe/Paris]',
  1798741525.046585,
  '1798741525046.585',
  1798741525046585,
  '1798741525046585999',
])('reads %s', (value) => {
  expect(read(value)).toBe('2026-12-31T18:25:25.046585Z');
});

test.each([
  ['2026-1-12', '2026-01-12T00:00:00.000000Z'],
  ['3.4.2026', '2026-04-03T00:00:00.000000Z'],
  ['4/4/2026 12:05 AM', '2026-04-04T00:05:00.000000Z'],
  ['4/4/2026 12:05 PM', '2026-04-04T12:05:00.000000Z'],
  ['20261231', '2026-12-31T00:00:00.000000Z'],
])('reads %s as %s', (value, expected) => {
  expect(read(value)).toBe(expected);
});

test('refuses a date whose day and month could be swapped', () => {
  expect(() => read('03/04/2026 10:00')).toThrow(
    /"03\/04\/2026 10:00", which may have the day or the month first/,
  );
});

test.each([
  '2026-02-30',
  '2026-13-01',
  '31 Foo 2026',
  '13/13/2026',
  '2026-12-31T24:00',
  '2026-12-31 13:00 PM',
  '2026-12-31 10:00 EST',
  '9999-01-01',
  'yesterday',
  'NaN',
  -1,
  true,
])('refuses %s', (value) => {
  expect(() => read(value)).toThrow(/"timestamp" must be a time/);
});

test('reads times without a zone in the given one, also around clock changes', () => {
  expect(read('2026-07-01T12:00', 'America/New_York')).toBe('2026-07-01T16:00:00.000000Z');
  expect(read('2026-11-01T01:30', 'America/New_York')).toBe('2026-11-01T05:30:00.000000Z');
  expect(read('2026-03-08T02:30', 'America/New_York')).toBe('2026-03-08T07:30:00.000000Z');
  expect(read('2026-07-01T12:00Z', 'America/New_York')).toBe('2026-07-01T12:00:00.000000Z');
  expect(() => read('2026-07-01T12:00', 'Mars/Olympus')).toThrow(/is not a time zone/);
});

test.each([
  ['05:30', '05:30'],
  ['06:10', '05:30'],
  ['06:29', '06:30'],
  ['07:20', '06:30'],
  ['09:00', '05:30'],
])(
  'an event of 01:30 on the night that clocks go back, arriving at %s UTC, is of %s',
  async (arrival, meant) => {
    vi.setSystemTime(`2026-11-01T${arrival}Z`);
    onTestFinished(() => void vi.useRealTimers());
    const bus = new EventBus({ timeZone: 'America/New_York' });
    const event = await bus.publish({ type: 'step', timestamp: '2026-11-01T01:30' });
    expect(formatTime(event.timestamp)).toBe(`2026-11-01T${meant}:00.000000Z`);
  },
);

test('takes only small numbers for clock readings', () => {
  expect([0, 386.998377639, '12.5', 1e9, '20261231'].map(monotonicReading)).toEqual([
    0,
    386_998_378,
    12_500_000,
    undefined,
    undefined,
  ]);
});

test('reads back every time that it writes', () => {
  fc.assert(
    fc.property(fc.maxSafeInteger(), (micros) => parseTime(formatTime(micros), 'Asia/Tokyo') === micros),
    { seed: 1, numRuns: 2000 },
  );
});

test('gives whole microseconds or a clear error for any text', () => {
  const piece = fc.constantFrom(
    ...'2026 12 31 1 00 60 - / . : , T Z + e PM Dec Thu GMT [ ( ) ]'.split(' '),
    ' ',
  );
  const text = fc.array(piece, { maxLength: 14 }).map((pieces) => pieces.join(''));
  const values = fc.oneof(
    text,
    text.map((rest) => `2026-12-31${rest}`),
    fc.string(),
    fc.double(),
  );
  fc.assert(
    fc.property(values, (value) => {
      try {
        return Number.isSafeInteger(parseTime(value, 'Europe/Paris'));
      } catch (error) {
        return error instanceof EventailError;
      }
    }),
    { seed: 2, numRuns: 5000 },
  );
});

// A pattern that backtracks would need hours for these.
test.each(['1', ' ', '1.', '+01', 'a'])('refuses megabytes of %j', (unit) => {
  for (const prefix of ['', '2026-12-31T10:00:00.', 'Thu']) {
    expect(() => read(`${prefix}${unit.repeat(2_000_000)}x`)).toThrow(EventailError);
  }
});

test('reads the usual form as it reads the same time with an offset', () => {
  const outcome = (text) => {
    try {
      return parseTime(text);
    } catch {
      return 'refused';
    }
  };
  const digits = (min, max) => fc.integer({ min, max }).map((number) => String(number).padStart(2, '0'));
  const parts = [
    digits(1600, 2300),
    digits(0, 13),
    digits(0, 32),
    digits(0, 24),
    digits(0, 60),
    digits(0, 61),
  ];
  const fraction = fc.stringMatching(/^(?:\.\d{1,9})?$/);
  const property = fc.property(fc.tuple(...parts), fraction, ([year, month, day, ...time], rest) => {
    const text = `${year}-${month}-${day}T${time.join(':')}${rest}`;
    expect(outcome(`${text}Z`)).toBe(outcome(`${text}+00:00`));
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});
