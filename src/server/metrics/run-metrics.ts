import { setTimeout as sleep } from 'node:timers/promises';
import type { Metric, Registry } from 'prom-client';
import { DURATION_BOUNDS, emptyLedger, type RunLedger } from '../../event-system/index.js';
import type { Store } from '../../store/store.js';

const KEY = 'metrics/runs';
/** A scrape waits this long for a project's latest totals, and then gives those that it has. */
const PATIENCE_MS = 2000;

interface Sample {
  value: number;
  labels?: Record<string, string | number>;
  /** If it is not the metric's own. */
  metricName?: string;
}

/**
 * Brings the stored ledger up to the head. It lies in the meta store, so a restart loses nothing of it, and all the
 * store's servers report the same totals. Of two that advance it at once, the first to save counts.
 */
async function advance(store: Store): Promise<RunLedger> {
  const [text = null] = await store.meta.read([KEY]);
  const stored: RunLedger = text === null ? emptyLedger() : JSON.parse(text);
  await store.follower.catchUp();
  let ledger = await store.run(store.model.advanceLedger(stored));
  if (ledger === stored) return stored;
  await store.meta.update([KEY], ([current]) => {
    if (!current || current === text) return [{ key: KEY, value: JSON.stringify(ledger) }];
    ledger = JSON.parse(current);
    return [];
  });
  return ledger;
}

/** Gives the latest totals, or undefined while a store has never given any. All who ask at once share one count. */
function totalsOf(store: Store): () => Promise<RunLedger | undefined> {
  let totals: RunLedger | undefined;
  let counting: Promise<unknown> | undefined;
  const recount = async () => {
    // An outage shows in `eventail_store_up`, and the next count makes up for this one.
    const ledger = await advance(store).catch(() => undefined);
    if (ledger) totals = { ...ledger, entries: [] };
    counting = undefined;
  };
  return async () => {
    counting ??= Promise.race([recount(), sleep(PATIENCE_MS, undefined, { ref: false })]);
    await counting;
    return totals;
  };
}

function histogramOf(name: string, { durations, seconds }: RunLedger): Sample[] {
  let count = 0;
  const buckets = durations.map((inBucket, at) => {
    count += inBucket;
    return { metricName: `${name}_bucket`, labels: { le: DURATION_BOUNDS[at] ?? '+Inf' }, value: count };
  });
  return [
    ...buckets,
    { metricName: `${name}_sum`, value: seconds },
    { metricName: `${name}_count`, value: count },
  ];
}

/** What a project's agents have done. It is counted only when asked for, and has the same few series whatever the events say. */
export function addRunMetrics(registry: Registry, store: Store): void {
  const latestTotals = totalsOf(store);
  // prom-client's own classes count from zero in each process, and its histogram cannot be set.
  const add = (name: string, type: string, help: string, read: (totals: RunLedger) => Sample[]) => {
    const get = async () => {
      const totals = await latestTotals();
      const samples = totals ? read(totals) : [];
      const values = samples.map((sample) => ({
        ...sample,
        labels: { project: store.project, ...sample.labels },
      }));
      return { name, type, help, values, aggregator: 'sum' };
    };
    registry.registerMetric({ name, get } as unknown as Metric);
  };

  add('eventail_agent_runs_total', 'counter', 'Runs that have ended, delegates aside.', ({ outcomes }) =>
    Object.entries(outcomes).map(([outcome, value]) => ({
      labels: { outcome: outcome.toLowerCase() },
      value,
    })),
  );
  const duration = 'eventail_agent_run_duration_seconds';
  add(duration, 'histogram', 'How long those took. An abandoned run has no duration.', (totals) =>
    histogramOf(duration, totals),
  );
  add('eventail_agent_tokens_total', 'counter', 'Tokens of all runs.', ({ spent: [input, output] }) => [
    { labels: { type: 'input' }, value: input },
    { labels: { type: 'output' }, value: output },
  ]);
  add(
    'eventail_agent_cached_tokens_total',
    'counter',
    'The input tokens that came from a cache.',
    ({ spent: [, , cached] }) => [{ value: cached }],
  );
  add(
    'eventail_agent_cost_total',
    'counter',
    'Cost of all runs, reported or estimated.',
    ({ spent: [, , , cost] }) => [{ value: cost }],
  );
  add(
    'eventail_agent_unpriced_calls_total',
    'counter',
    'Model calls whose cost is not known.',
    ({ spent: [, , , , unpriced] }) => [{ value: unpriced }],
  );
}
