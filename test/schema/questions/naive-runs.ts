// The answers about runs, worked out the slow way from a list of events. It shares no code with src/.
import { PRICES } from './random-runs.js';

export const sum = (values) => values.reduce((total, value) => total + value, 0);
const sumOrNull = (values) =>
  values.every((value) => value == null) ? null : sum(values.map((v) => v ?? 0));
const byName = (a, b) => a.name.localeCompare(b.name);

export function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) groups.set(keyOf(item), [...(groups.get(keyOf(item)) ?? []), item]);
  return [...groups.values()];
}

/** Of several objects, the first that has a key gives its value. */
const firstOfEachKey = (objects) => Object.assign({}, ...objects.toReversed());

function labelsIn({ metadata }) {
  const scalars = Object.entries(metadata).filter(([, value]) => typeof value !== 'object');
  return Object.fromEntries(scalars.map(([key, value]) => [key, String(value)]));
}

function callOf(request, { input_tokens, output_tokens, cached_input_tokens, cost }) {
  const rates = PRICES[request.details.model];
  const cached = cached_input_tokens ?? 0;
  const listed =
    rates &&
    (input_tokens - cached) * rates.input + cached * rates.cachedInput + output_tokens * rates.output;
  const estimatedCost = cost === undefined && rates ? listed / 1e6 : null;
  const totalTokens = input_tokens + output_tokens;
  return { totalTokens, cachedInputTokens: cached_input_tokens, cost: cost ?? estimatedCost, estimatedCost };
}

export function usageOf(calls) {
  const measures = ['totalTokens', 'cachedInputTokens', 'cost', 'estimatedCost'];
  return Object.fromEntries(
    measures.map((measure) => [measure, sumOrNull(calls.map((call) => call[measure]))]),
  );
}

function statusOf(end) {
  if (!end) return 'RUNNING';
  if (end.type === 'tool_error' || end.details.success === false) return 'FAILED';
  return end.details.outcome?.toUpperCase() ?? 'SUCCEEDED';
}

function spanOf(start, events) {
  const kind = start.type.split('_')[0].toUpperCase();
  const ends = new RegExp(`^${kind}_(complete|error|response)$`, 'i');
  const end = events.find(({ type, parentEventId }) => parentEventId === start.id && ends.test(type));
  const deltas = events.filter(
    ({ type, parentEventId }) => parentEventId === start.id && type === 'text_delta',
  );
  return {
    kind,
    start,
    status: statusOf(end),
    durationMs: end ? end.timestamp - start.timestamp : null,
    calls: kind === 'MODEL' ? [callOf(start, end.details)] : [],
    streamed: deltas.map(({ details }) => details.content).join(''),
  };
}

function runOf(events) {
  const spans = events
    .filter(({ type }) => /_(start|request)$/.test(type))
    .map((start) => spanOf(start, events));
  const [{ start, status, durationMs }] = spans;
  const sameCall = ({ start: { details } }) =>
    `${details.tool_name} ${Object.entries(details.arguments).sort()}`;
  const repeats = groupBy(
    spans.filter(({ kind }) => kind === 'TOOL'),
    sameCall,
  );
  const scores = groupBy(
    events.filter(({ type }) => type === 'run_score'),
    ({ details }) => details.name,
  );
  const texts = [...events.flatMap(({ details }) => Object.values(details)), ...spans.map((s) => s.streamed)];
  return {
    id: start.runId,
    title: start.details.message,
    threadId: start.threadId ?? null,
    agentName: start.agentName,
    startedAt: start.timestamp,
    status,
    durationMs,
    errorCount: spans.filter((span) => span.status === 'FAILED').length,
    scores: scores.map((same) => same.at(-1).details).sort(byName),
    ownLabels: firstOfEachKey(events.map(labelsIn)),
    ownCalls: spans.flatMap(({ calls }) => calls),
    mostRepeats: Math.max(0, ...repeats.map(({ length }) => length)),
    text: texts.join('\n').toLowerCase(),
    spans,
    events,
  };
}

/** All runs, oldest first. `family` is a run with its delegates at any depth. */
export function runsOf(events) {
  const inOrder = events.toSorted((a, b) => a.timestamp - b.timestamp);
  const runs = groupBy(inOrder, ({ runId }) => runId).map(runOf);
  for (const run of runs) {
    const link = run.events[0].parentEventId;
    run.parentRun = runs.find((other) => other.events.some(({ id }) => id === link)) ?? null;
    run.labels = { ...run.parentRun?.labels, ...run.ownLabels };
  }
  for (const run of runs.toReversed()) {
    run.family = [run, ...runs.filter(({ parentRun }) => parentRun === run).flatMap(({ family }) => family)];
    run.calls = run.family.flatMap(({ ownCalls }) => ownCalls);
    run.totalUsage = usageOf(run.calls);
  }
  return runs;
}

const CONDITIONS = {
  labels: (run, labels) => Object.entries(labels).every(([key, value]) => run.labels[key] === value),
  threadId: (run, id) => run.threadId === id,
  agentName: (run, name) => run.agentName === name,
  status: (run, statuses) => statuses.includes(run.status),
  hasErrors: (run, wanted) => run.errorCount > 0 === wanted,
  isRoot: (run, wanted) => (run.parentRun === null) === wanted,
  since: (run, time) => run.startedAt >= Date.parse(time),
  until: (run, time) => run.startedAt < Date.parse(time),
  text: (run, text) => run.text.includes(text.toLowerCase()),
  score: (run, { name, min = -Infinity, max = Infinity }) =>
    run.scores.some((score) => score.name === name && score.value >= min && score.value <= max),
  minCost: (run, cost) => run.totalUsage.cost !== null && run.totalUsage.cost >= cost,
  minDurationMs: (run, ms) => (run.durationMs ?? Date.now() - run.startedAt) >= ms,
  minRepeatedCalls: (run, count) => run.mostRepeats >= count,
};

export const matches = (run, filter) =>
  Object.entries(filter).every(([name, value]) => CONDITIONS[name](run, value));

/** The figures that statistics of runs and of spans share. */
export function statsOf(items) {
  const count = (status) => items.filter((item) => item.status === status).length;
  const durations = items.flatMap(({ durationMs }) => durationMs ?? []).sort((a, b) => a - b);
  const rank = (share) => durations[Math.ceil(share * durations.length) - 1];
  const calls = items.flatMap((item) => item.calls);
  const [succeeded, failed] = [count('SUCCEEDED'), count('FAILED')];
  return {
    count: items.length,
    succeeded,
    failed,
    cancelled: count('CANCELLED'),
    paused: count('PAUSED'),
    running: count('RUNNING'),
    successRate: succeeded + failed > 0 ? succeeded / (succeeded + failed) : null,
    durationMs: durations.length > 0 ? { p50: rank(0.5), p95: rank(0.95), max: rank(1) } : null,
    usage: usageOf(calls),
    unpriced: calls.filter(({ cost }) => cost === null).length,
  };
}

export function runStatsOf(runs) {
  const scores = groupBy(
    runs.flatMap((run) => run.scores),
    ({ name }) => name,
  ).map((same) => ({
    name: same[0].name,
    count: same.length,
    mean: sum(same.map(({ value }) => value)) / same.length,
  }));
  return { ...statsOf(runs), scores: scores.sort(byName) };
}

/** The threads that have a matching run, latest activity first. */
export function threadsOf(runs, filter) {
  return groupBy(
    runs.filter(({ threadId }) => threadId),
    ({ threadId }) => threadId,
  )
    .filter((members) => members.some((run) => matches(run, filter)))
    .map((members) => {
      const roots = members.filter(({ parentRun }) => !parentRun);
      const family = roots.flatMap((run) => run.family);
      // Agents all fail with one message, so one whose delegate failed only passes that failure on.
      const passesOn = (run) =>
        run.status === 'FAILED' && family.some((each) => each.parentRun === run && each.status === 'FAILED');
      const activity = members.flatMap(({ events }) => events).filter(({ type }) => type !== 'run_score');
      return {
        id: roots[0].threadId,
        title: roots[0].title,
        labels: firstOfEachKey(roots.map(({ labels }) => labels)),
        startedAt: roots[0].startedAt,
        lastActivityAt: Math.max(...activity.map(({ timestamp }) => timestamp)),
        runCount: roots.length,
        errorCount: sum(family.map(({ errorCount }) => errorCount)) - family.filter(passesOn).length,
        usage: usageOf(roots.flatMap(({ calls }) => calls)),
        runs: { nodes: roots.map(({ id }) => ({ id })) },
      };
    })
    .sort((a, b) => b.lastActivityAt - a.lastActivityAt);
}
