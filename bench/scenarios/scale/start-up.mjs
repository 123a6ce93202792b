import assert from 'node:assert/strict';
import { interleave, medians } from '../../harness/measure.mjs';
import { atMost, duration, figure, heading, reported, table, times, whole } from '../../harness/report.mjs';
import { measureScan, measureStart } from '../../stores/stores.mjs';

export async function startUp(store, shortRuns) {
  const measures = [
    () => measureStart(store),
    () => measureScan(store, { parse: false }),
    () => measureScan(store, { parse: true }),
  ];
  const [start, select, parse] = (await interleave(measures, (run) => run(), { warmUp: false })).map(medians);
  assert.equal(start.events, select.events);
  const short = await measureStart(shortRuns);

  heading(
    'Memory',
    `Heap and array buffers per event, with all spans worked out. An event is about ${figure(store.eventBytes)} bytes of JSON.`,
  );
  table(
    ['runs', 'events', "the read model's estimate", 'bytes per event'],
    [
      [
        'of 28 events on average',
        whole(store.events),
        figure(start.estimate),
        ...atMost(start.bytes, 300, figure),
      ],
      ['of 4 events', whole(shortRuns.events), figure(short.estimate), ...reported(short.bytes, figure)],
    ],
  );

  heading(
    'Start-up',
    `${whole(store.events)} events. A bare SELECT of their headers takes ${duration(select.ms)}, and ${duration(parse.ms)} with \`JSON.parse\` of each.`,
  );
  const cells = (ms) => [duration(ms), times(ms / parse.ms)];
  table(
    ['until', 'time', 'against SELECT and parse', 'against SELECT'],
    [
      ['ready for requests', ...cells(start.readyMs), ...atMost(start.readyMs / select.ms, 3)],
      ['all spans are worked out', ...cells(start.settledMs), ...reported(start.settledMs / select.ms)],
    ],
  );
}
