import { compileSearch } from '../../../src/conventions/index.js';
import { ScopedView } from '../../../src/event-system/index.js';
import { T0 } from '../../support/samples.js';

// Random questions to the read model. Each is a function from a model to a task.

const REVEAL = ['PROMPTS', 'ERRORS', 'USAGE', 'METADATA'];

function choices(random, sent) {
  const event = random.pick(sent);
  const time = () => Math.round((T0 + random.below(sent.length / 10)) * 1e6);
  const some = (all) => Object.fromEntries(Object.entries(all).filter(() => random.chance(0.13)));
  const common = { agentName: 'bob', threadId: `t${random.below(7)}`, since: time(), until: time() };
  const labels = random.pick([
    { user: 'ann' },
    { env: 'dev', user: 'bo' },
    { user: `user ${random.below(30)}` },
  ]);
  const status = [
    random.pick(['FAILED', 'ABANDONED', 'RUNNING', 'CANCELLED']),
    random.pick(['FAILED', 'SUCCEEDED']),
  ];
  const { runId } = event;
  return {
    event,
    events: some({
      ...common,
      types: [random.pick(['tool_*', 'error', 'my_own'])],
      excludeTypes: ['step'],
      runId,
      toolName: 'ls',
      metadata: { env: 'dev' },
      text: random.pick(['alphabet', 'denied']),
    }),
    runs: some({
      ...common,
      labels,
      status,
      ...random.pick([
        { id: runId, hasErrors: random.chance(0.5), isRoot: random.chance(0.5), metadata: { env: 'dev' } },
        { text: random.pick(['ab', 'denied']), search: 'my_own', score: { name: 'good', min: 0.5 } },
        { minCost: 0.1, minDurationMs: 1500, minRepeatedCalls: 1 },
      ]),
    }),
    spans: some({
      ...common,
      labels,
      status,
      kind: ['TOOL', 'MODEL'],
      name: 'ls',
      [random.pick(['runId', 'rootRunId'])]: runId,
    }),
    grouping: some({ labels: ['user'], bucketSeconds: 10 }),
    dimensions: ['KIND', 'NAME', 'AGENT'].filter(() => random.chance(0.4)),
    ranking: random.pick(['NEWEST', 'NEWEST', 'SLOWEST', 'COSTLIEST', 'COSTLIEST_IN_TOTAL']),
    order: random.pick(['RECEIVED', 'TIMESTAMP']),
    backward: random.chance(0.5),
    size: random.pick([1, 7, 40]),
  };
}

function* threePages(pageAfter) {
  const pages = [];
  for (let after = null; pages.length < 3; ) {
    const { items, hasNext, hasPrevious, total } = yield* pageAfter(after);
    pages.push({ items, hasNext, hasPrevious: yield* hasPrevious(), total: yield* total() });
    if (!hasNext) break;
    after = items.at(-1);
  }
  return pages;
}

function* aboutSpan({ spans }, span) {
  const page = { filter: null, size: 5, after: null };
  return [
    yield* spans.children(span, page),
    yield* spans.parent(span),
    yield* spans.childRuns(span),
    yield* spans.error(span),
    yield* spans.text(span),
    yield* spans.content(span),
    yield* spans.firstTokenMs(span),
  ];
}

/** Each takes the reader, the head and the choices. */
export const QUESTIONS = {
  *events({ events }, head, { events: filter, order, backward, size }) {
    const selection = { filter: compileSearch(filter), order, head };
    const first = yield* events.find(selection, { backward }, size);
    const { timestamp = 0, position = 0 } = first.at(-1) ?? {};
    const from = { time: order === 'TIMESTAMP' ? timestamp : 0, position };
    return [first, yield* events.find(selection, { from, backward }, 300), yield* events.count(selection)];
  },
  *event({ events, spans }, head, { event: { id }, order }) {
    const event = yield* events.get(id);
    if (!event) return null;
    const chain = yield* events.chain(event);
    const answers = [
      event,
      chain,
      yield* events.at(chain.positions),
      yield* spans.of(event),
      yield* spans.get(id),
    ];
    const positions = [3, event.position, head - 50, head].filter(
      (each, at, all) => all.indexOf(each) === at,
    );
    for (const within of [{ childrenOf: event }, { descendantsOf: event }, { span: event }, { positions }])
      answers.push(yield* events.find({ filter: compileSearch({}), order, head, within }, {}, 50));
    return answers;
  },
  *run(reader, _, { event: { runId }, spans: filter }) {
    const { runs, spans } = reader;
    const run = yield* runs.get(runId);
    if (!run) return null;
    const answers = [run, yield* spans.inRun(run, { filter, size: 50, after: null })];
    for (const name of [
      'labels',
      'scores',
      'answer',
      'title',
      'error',
      'totalErrorCount',
      'totalSpending',
      'parent',
      'parentSpan',
      'children',
    ])
      answers.push(yield* runs[name](run));
    for (const span of (yield* spans.inRun(run, { filter: null, size: 4, after: null })).spans)
      answers.push(span, yield* aboutSpan(reader, span));
    return answers;
  },
  runs: ({ runs }, _, { runs: filter, ranking, size }) =>
    threePages((after) => runs.rank(filter, ranking, size, after)),
  runStats: ({ runs }, _, { runs: filter, grouping }) => runs.statsBy(filter, grouping),
  spans: ({ spans }, _, { spans: filter, ranking, size }) =>
    threePages((after) => spans.rank(filter, ranking, size, after)),
  spanStats: ({ spans }, _, { spans: filter, grouping, dimensions }) =>
    spans.statsBy(filter, {
      ...grouping,
      dimensions: [...dimensions, ...(grouping.bucketSeconds ? ['TIME'] : [])],
    }),
  threads: ({ threads }, _, { runs: filter }) => threePages((after) => threads.rank(filter, 2, after)),
  *thread({ threads }, _, { event: { threadId }, backward, size }) {
    const thread = yield* threads.get(threadId ?? 'none');
    return (
      thread && [thread, yield* threads.totals(thread), yield* threads.runs(thread, null, backward, size)]
    );
  },
  *errorPatterns({ events }, head, { events: filter, runs, backward }) {
    const patterns = yield* events.errorPatterns(compileSearch(filter), backward ? runs : null, head);
    return patterns.map(({ positions, agentNames, toolNames, ...pattern }) => ({
      ...pattern,
      lists: [positions, agentNames, toolNames].map((list) => [...list].sort()),
    }));
  },
  *inventory({ events, runs }) {
    return [
      yield* events.types(),
      yield* events.agents(),
      yield* runs.labelKeys(),
      yield* runs.labelValues('user', '', 5),
    ];
  },
};

/** @param sent The events that have been published. */
export function question(random, name, sent, head) {
  const chosen = choices(random, sent);
  const scope = random.chance(0.25) && random.pick([{ labels: { user: 'ann' } }, { threadId: 't2' }]);
  const ask = (model) =>
    QUESTIONS[name](scope ? new ScopedView(model, { scope, reveal: REVEAL }) : model, head, chosen);
  return Object.assign(ask, { text: JSON.stringify({ name, scope, chosen }) });
}
