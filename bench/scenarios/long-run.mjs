import { randomUUID } from 'node:crypto';
import { interleave, median, timed } from '../harness/measure.mjs';
import { startEventail } from '../harness/processes.mjs';
import { atMost, duration, heading, table, whole } from '../harness/report.mjs';
import { size } from '../harness/settings.mjs';
import { agentRun, simulatedClock, take } from '../load/agent-runs.mjs';
import { untilSubscriptions } from '../load/audience.mjs';
import { publishBatch, publishOne } from '../load/publish.mjs';
import { Subscriber } from '../load/subscriber.mjs';
import { Tally } from '../load/tally.mjs';

const RUN_UPDATED = `subscription ($id: ID) {
  runUpdated(filter: { id: $id }) {
    eventCount status errorCount durationMs agentNames usage { totalTokens cost } totalUsage { cost }
  }
}`;
const SHORT = 100;
const APPENDS = 48;
const ORDERS = {
  'in order': (events) => events,
  'each four reversed': (events) => events.map((_, index) => events[index ^ 3]),
};

/** Publishes an unfinished run that has a `runUpdated` subscriber. Returns the function that times appends. */
async function openRun(server, length) {
  const runId = randomUUID();
  const events = agentRun(simulatedClock(), { runId, turns: Number.POSITIVE_INFINITY });
  const next = (count) => take(events, count).map((event) => JSON.stringify(event));
  const seen = new Tally();
  const before = await server.call('subscriptions');
  await new Subscriber(
    server,
    { query: RUN_UPDATED, variables: { id: runId } },
    {
      onResult: ({ runUpdated }) => seen.add(runUpdated.eventCount - seen.count),
      onError: (error) => seen.fail(error),
    },
  ).sent;
  await untilSubscriptions(server, before + 1);
  for (let left = length; left > 0; left -= 1000) await publishBatch(server, next(Math.min(left, 1000)));
  await seen.reach(length);

  let count = length;
  return async (reorder) => {
    const times = [];
    for (const event of reorder(next(APPENDS))) {
      times.push(await timed(() => Promise.all([publishOne(server, [event]), seen.reach(++count)])));
    }
    return times;
  };
}

const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;

export default async function longRun() {
  const long = size(100_000, 5000);
  const server = await startEventail('server');
  const appendToLong = await openRun(server, long);
  // The short run is a new one each round, or it would not stay short.
  const appendToShort = async (reorder) => (await openRun(server, SHORT))(reorder);
  const rows = [];
  for (const [name, reorder] of Object.entries(ORDERS)) {
    // Only short runs warm the server, so that what the long run pays once is seen.
    for (let left = size(10, 2); left > 0; left--) await appendToShort(reorder);
    const samples = await interleave([appendToShort, appendToLong], (append) => append(reorder), {
      rounds: 9,
      warmUp: false,
    });
    const means = samples.map((rounds) => median(rounds.map(mean)));
    const cells = samples.flatMap((rounds, index) => [means[index], Math.max(...rounds.flat())]);
    rows.push([name, ...cells.map(duration), ...atMost(means[1] / means[0], 1.5)]);
  }

  heading(
    'Appending to a long run',
    'From publishing one event until a `runUpdated` subscriber has the run with it.',
  );
  table(['arrival', `run of ${SHORT}`, 'slowest', `run of ${whole(long)}`, 'slowest', 'ratio'], rows);
}
