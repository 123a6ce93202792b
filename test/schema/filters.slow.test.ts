import { expect, test } from 'vitest';
import { connect, query, subscribeSse, subscribeWith } from '../support/clients.js';
import { seeded } from '../support/random.js';
import { randomEvents } from '../support/random-events.js';
import { startServer } from '../support/servers.js';

const iso = (seconds) => new Date(seconds * 1000).toISOString();

function randomFilter(random, events) {
  const choices = {
    types: () => random.pick([['*'], ['tool_*'], ['*_error', 'step'], ['*_*'], ['my_own'], ['none'], []]),
    excludeTypes: () => random.pick([['*_start'], ['tool_call', 'error']]),
    agentName: () => random.pick(['ada', 'bob', 'nobody', '']),
    runId: () => random.pick(['r1', 'r2', 'none']),
    threadId: () => random.pick(['t1', 't2']),
    toolName: () => random.pick(['ls', 'cat', 'small']),
    since: () => iso(random.pick(events).timestamp),
    until: () => iso(random.pick(events).timestamp),
    metadata: () => ({ env: random.pick(['dev', 'prod']) }),
    text: () => random.pick(['ALPHA', 'bet', 'timeout']),
  };
  return Object.fromEntries(
    Object.entries(choices).flatMap(([key, choose]) => (random.chance(0.18) ? [[key, choose()]] : [])),
  );
}

/** Each event's tool: its own, else that of the earlier call that it answers. */
function naiveTools(log) {
  const [tools, unanswered] = [new Map(), []];
  for (const { id, type, runId, agentName, parentEventId, details } of log) {
    if (!type.startsWith('tool')) continue;
    const key = details.call_id && `${runId} ${details.call_id}`;
    if (type === 'tool_call' || type === 'tool_start') {
      tools.set(id, details.tool_name);
      if (key) unanswered.push({ id, key, agentName });
      continue;
    }
    const calls = unanswered.filter((call) => call.key === key);
    const call = calls.findLast((each) => each.agentName === agentName) ?? (runId ? calls.at(-1) : undefined);
    if (call) unanswered.splice(unanswered.indexOf(call), 1);
    tools.set(id, details.tool_name ?? tools.get(call?.id ?? parentEventId));
  }
  return tools;
}

/** An event that names no thread is in the first that its run names, and is due no sooner than the event that does. */
function withThreads(log) {
  const namers = new Map();
  for (const [at, { runId, threadId }] of log.entries())
    if (runId && threadId && !namers.has(runId)) namers.set(runId, { threadId, at });
  return log.map((event, at) => {
    const namer = event.threadId ? undefined : namers.get(event.runId);
    return { ...event, at, threadId: event.threadId ?? namer?.threadId, dueAt: Math.max(at, namer?.at ?? 0) };
  });
}

/** @param skip How many events of the log lie before the reader's cursor. */
function naiveMatches(log, filter, orderBy = 'RECEIVED', skip = 0) {
  const tools = naiveTools(log);
  const dueAt = (event) => (filter.threadId ? event.dueAt : event.at);
  const fits = (globs, type) =>
    globs.some((glob) => new RegExp(`^${glob.replaceAll('*', '.*')}$`).test(type));
  const found = withThreads(log).filter(
    (event) =>
      dueAt(event) >= skip &&
      (!filter.types?.length || fits(filter.types, event.type)) &&
      !fits(filter.excludeTypes ?? [], event.type) &&
      ['agentName', 'runId', 'threadId'].every((key) => !filter[key] || filter[key] === event[key]) &&
      (!filter.toolName || tools.get(event.id) === filter.toolName) &&
      (!filter.since || event.timestamp * 1000 >= Date.parse(filter.since)) &&
      (!filter.until || event.timestamp * 1000 < Date.parse(filter.until)) &&
      (!filter.metadata || filter.metadata.env === event.metadata.env) &&
      (!filter.text ||
        Object.values(event.details).some((value) =>
          String(value).toLowerCase().includes(filter.text.toLowerCase()),
        )),
  );
  found.sort((a, b) => (orderBy === 'TIMESTAMP' ? a.timestamp - b.timestamp : dueAt(a) - dueAt(b)));
  return found.map((event) => event.id);
}

const PAGE = `query ($filter: EventFilter, $orderBy: EventOrder, $first: Int, $after: Cursor, $last: Int, $before: Cursor) {
  events(filter: $filter, orderBy: $orderBy, first: $first, after: $after, last: $last, before: $before) {
    totalCount edges { node { id } } pageInfo { hasNextPage hasPreviousPage startCursor endCursor }
  }
}`;

async function checkPages(url, variables, expected, size, backward) {
  let cursor = null;
  for (
    let passed = 0, pages = 0;
    pages < 4 && (passed < expected.length || pages === 0);
    passed += size, pages++
  ) {
    const page = backward ? { last: size, before: cursor } : { first: size, after: cursor };
    const { events } = await query(url, PAGE, { ...variables, ...page });
    const [from, to] = backward
      ? [Math.max(0, expected.length - passed - size), expected.length - passed]
      : [passed, passed + size];
    expect(
      { ...events, edges: events.edges.map(({ node }) => node.id) },
      JSON.stringify([variables, page]),
    ).toMatchObject({
      edges: expected.slice(from, to),
      totalCount: expected.length,
      pageInfo: { hasPreviousPage: from > 0, hasNextPage: to < expected.length },
    });
    cursor = backward ? events.pageInfo.startCursor : events.pageInfo.endCursor;
  }
}

// The large log is past the size at which the planner stops sorting candidates on the spot.
test.each([
  { seed: 1, count: 60, filters: 40 },
  { seed: 2, count: 400, filters: 40 },
  { seed: 3, count: 45_000, filters: 20 },
])(
  'filters and pages in both directions agree with a naive model: $count events',
  async ({ seed, count, filters }) => {
    const random = seeded(seed);
    const log = random.shuffle(randomEvents(random, count, { ties: true }), 3000);
    const server = await startServer();
    for (let at = 0; at < count; at += 5000) await server.publish(log.slice(at, at + 5000));
    for (let round = 0; round < filters; round++) {
      const variables = {
        filter: randomFilter(random, log),
        orderBy: random.pick(['RECEIVED', 'TIMESTAMP']),
      };
      const expected = naiveMatches(log, variables.filter, variables.orderBy);
      const size = Math.min(1000, 1 + random.below(expected.length / 2));
      for (const backward of [false, true]) await checkPages(server.url, variables, expected, size, backward);
    }
  },
);

test.each([4, 5, 6])(
  'live, resumed and replayed delivery all agree with the naive model: seed %i',
  async (seed) => {
    const random = seeded(seed);
    const log = random.shuffle(randomEvents(random, 700, { ties: true }), 30);
    const server = await startServer();
    const client = connect(server.url);
    const document =
      'subscription ($filter: EventFilter, $after: Cursor, $from: StartAt) { events(filter: $filter, after: $after, from: $from) { id } }';
    const filters = Array.from({ length: 12 }, () => randomFilter(random, log));
    const readers = filters.map((filter) => ({
      filter,
      skip: 0,
      inbox: subscribeWith(client, document, { filter }),
    }));
    await expect.poll(() => server.subscriptionCount).toBe(filters.length);
    const cursors = [];
    while (cursors.length < log.length) {
      const results = await server.publish(log.slice(cursors.length, cursors.length + 1 + random.below(60)));
      cursors.push(...results.map(({ cursor }) => cursor));
      const [filter, skip] = [random.pick(filters), random.below(cursors.length)];
      const variables = { filter, from: 'BEGINNING', after: cursors[skip - 1] };
      const inbox = random.chance(0.3)
        ? subscribeSse(server.url, document, variables)
        : subscribeWith(client, document, variables);
      readers.push({ filter, skip, inbox });
    }
    for (const { filter, skip, inbox } of readers) {
      const expected = naiveMatches(log, filter, 'RECEIVED', skip);
      await expect
        .poll(() => inbox.items.map(({ id }) => id), { message: JSON.stringify(filter) })
        .toEqual(expected);
    }
  },
);
