import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { connect, subscribeWith } from '../../support/clients.js';
import { fixture } from '../../support/servers.js';
import { SYSTEM_PROMPT, TURNS } from '../../support/two-turns.js';
import { marksOf, publishOthers, publishOwn } from './marked-runs.js';
import { ALL, codeOf, startApp, WRITER } from './support.js';
import { schemaOf, Walk } from './walk.js';

const SCOPE = { labels: { user: 'ann' } };
const MARKS = marksOf('');
const LIMITS = { tokenSubscriptions: 1000, socketSubscriptions: 1000 };
/** Each of these is tried wherever a text, an id or a label can be given. */
const PROBES = ['own', 'outside', 'outside.0', 'own.0', 'shared', ...Object.values(MARKS)];

/** Each store has its own key for cursors, so only their length and list can be compared. */
const comparable = (answer) =>
  JSON.stringify(answer)
    .replace(/\b[\da-f]{8}-s[\w*-]*\.[\w-]{54}/g, ({ length }) => `cursor of ${length}`)
    .replace(/"receivedAt":"[^"]*"/g, '');

async function answersTo(holder, documents) {
  const answers = [];
  for (let at = 0; at < documents.length; at += 20)
    answers.push(...(await Promise.all(documents.slice(at, at + 20).map((each) => holder.post(each)))));
  return answers;
}

/** The marks in an answer. An error may quote what the document itself said. */
function marksIn({ data, errors }, document) {
  const [shown, said] = [JSON.stringify(data ?? null), JSON.stringify(errors ?? null)];
  return Object.keys(MARKS).filter(
    (kind) => shown.includes(MARKS[kind]) || (said.includes(MARKS[kind]) && !document.includes(MARKS[kind])),
  );
}

test('no field, filter, order, count, cursor or error depends on what is hidden or outside', async () => {
  // The two stores differ in all that is hidden, and in whether there are other users.
  const [app, twin] = [await startApp(), await startApp()];
  await publishOthers(app, MARKS);
  await publishOwn(app, MARKS, 100);
  await publishOwn(
    twin,
    Object.fromEntries(Object.keys(MARKS).map((kind) => [kind, 'something else'.repeat(9)])),
    900,
  );
  const [holder, twinHolder] = [await app.holder(SCOPE), await twin.holder(SCOPE)];
  const documents = (await Walk.for(holder, await schemaOf(app))).queries(PROBES);
  const [answers, twinAnswers] = [await answersTo(holder, documents), await answersTo(twinHolder, documents)];
  for (const [index, document] of documents.entries()) {
    expect(marksIn(answers[index], document), document).toEqual([]);
    expect(comparable(answers[index]), document).toBe(comparable(twinAnswers[index]));
    expect(['FORBIDDEN', 'BAD_USER_INPUT', undefined], document).toContain(codeOf(answers[index]));
  }
  expect(answers.filter(({ data }) => JSON.stringify(data ?? 0).includes('hello')).length).toBeGreaterThan(
    15,
  );
}, 180_000);

test.each([
  ...ALL.map((kind) => [[kind]]),
  ...ALL.map((kind) => [ALL.filter((each) => each !== kind)]),
  [ALL],
])('with %j a token sees that and no more', async (reveal) => {
  const app = await startApp();
  await publishOwn(app, MARKS, 100);
  await publishOthers(app, MARKS);
  const holder = await app.holder(SCOPE, { reveal });
  const walk = await Walk.for(holder, await schemaOf(app));
  const hidden = Object.keys(MARKS).filter((kind) => !reveal.includes(kind));
  const documents = walk.queries(['own']).filter((document) => !/: (?!COSTLIEST|NAME|"own")/.test(document));
  const seen = (await answersTo(holder, documents)).flatMap((answer, index) =>
    marksIn(answer, documents[index]),
  );
  expect([...new Set(seen)].sort()).toEqual(reveal.toSorted());
  for (const kind of hidden) {
    const text = MARKS[kind];
    const search = `{ events(filter: { text: "${text}" }) { totalCount } runs(filter: { search: "${text}" }) { totalCount }
        spans(filter: { name: "${text}" }) { totalCount } }`;
    expect(Object.values(await holder.query(search)), kind).toEqual(Array(3).fill({ totalCount: 0 }));
  }
});

test("no mutation of a token stops, answers, steers or tells of another's run", async () => {
  const [app, twin] = [await startApp(), await startApp()];
  const waiting = (runId, user, said, parentEventId) => [
    {
      id: `${runId}.0`,
      type: 'run_start',
      runId,
      threadId: 'shared',
      parentEventId,
      details: { lease_id: user },
      metadata: { user },
    },
    { type: 'approval_request', runId, details: { approval_id: 'a', tool_name: 'pay', arguments: said } },
    { type: 'approval_request', runId, details: { approval_id: 'done', arguments: said } },
    { type: 'approval_response', runId, details: { approval_id: 'done', granted: true, comment: said } },
  ];
  const others = ['outside', 'below'];
  await app.publish([
    ...waiting('outside', 'bob', MARKS.OUTSIDE),
    ...waiting('own', 'ann', 'hello', 'outside.0'),
    ...waiting('below', 'bob', MARKS.OUTSIDE, 'own.0'),
  ]);
  const rights = { canControl: true, canScore: true, reveal: ALL };
  const [holder, twinHolder] = [await app.holder(SCOPE, rights), await twin.holder(SCOPE, rights)];
  const walk = await Walk.for(holder, await schemaOf(app));
  const head = () => app.query('{ headCursor }');
  const before = await head();

  // To a token, a run of another is as one that was never stored.
  const documents = walk.mutations(others, ['a', 'done']);
  const answers = await answersTo(holder, documents);
  expect(answers).toEqual(await answersTo(twinHolder, documents));
  const reached = documents.filter((_, index) => /^There is no run/.test(answers[index].errors[0].message));
  expect([...new Set(reached.map((document) => /\w+(?=\()/.exec(document)[0]))].sort()).toEqual([
    'answerApproval',
    'cancelRun',
    'scoreRun',
    'steerRun',
  ]);
  // Without canControl, not even its own run is reached.
  const own = walk.mutations(['own'], ['a']);
  const refusals = await answersTo(await app.holder(SCOPE, { reveal: ALL }), own);
  expect([...new Set(refusals.map(codeOf))]).toEqual(['FORBIDDEN']);
  expect(await head()).toEqual(before);

  // The stop comes last, since the other two are refused after it.
  for (const document of own.toSorted((a, b) => a.includes('cancelRun') - b.includes('cancelRun')))
    expect(marksIn(await holder.post(document), document), document).toEqual([]);
  const { events } = await app.query(
    'query ($after: Cursor) { events(after: $after) { nodes { runId type } } }',
    {
      after: before.headCursor,
    },
  );
  expect(new Set(events.nodes.map(({ runId, type }) => `${runId} ${type}`))).toEqual(
    new Set(['own approval_response', 'own steering_request', 'own run_score', 'own cancel_request']),
  );
  const queries = walk.queries(others).filter((document) => /approvals|payload/.test(document));
  const seen = await answersTo(holder, queries);
  expect(seen.flatMap((answer, index) => marksIn(answer, queries[index]))).toEqual([]);
  expect(JSON.stringify(seen)).toContain('"arguments":"hello"');
});

test('no subscription tells of what is hidden or outside, on either transport', async () => {
  const app = await startApp({ limits: LIMITS });
  const holder = await app.holder(SCOPE);
  const documents = (await Walk.for(holder, await schemaOf(app))).subscriptions(PROBES);
  const socket = connect(app.url, { connectionParams: holder.headers });
  const plain = documents.filter((document) => !document.includes('filter'));
  // Whoever sees everything asks first, so that a group which is shared by mistake would be theirs.
  for (const document of plain) subscribeWith(connect(app.url, { connectionParams: WRITER }), document);
  await expect.poll(() => app.server.subscriptionCount).toBe(plain.length);
  const inboxes = [
    ...documents.map((document) => ({ document, inbox: subscribeWith(socket, document) })),
    ...plain.map((document) => ({ document, inbox: holder.sse(document) })),
  ];
  const refused = () => inboxes.filter(({ inbox }) => inbox.errors);
  await expect
    .poll(() => app.server.subscriptionCount + refused().length)
    .toBe(inboxes.length + plain.length);
  expect([...new Set(refused().map(({ inbox }) => codeOf(inbox)))]).toEqual(['FORBIDDEN']);

  await publishOthers(app, MARKS);
  await publishOwn(app, MARKS, 100);
  // An earlier event shows this run to be another's, so it leaves the scope with news that must not be sent once more.
  await app.publish([{ type: 'step', runId: 'leaving', metadata: { user: 'ann' } }]);
  const of = (field) =>
    inboxes
      .filter(({ document }) => document.startsWith(`subscription { ${field} `))
      .map(({ inbox }) => inbox);
  await expect
    .poll(() => of('runUpdated').every(({ items }) => items.some(({ id }) => id === 'leaving')))
    .toBe(true);
  await app.publish([
    {
      type: 'agent_start',
      runId: 'leaving',
      timestamp: '2020-01-01T00:00:00Z',
      details: { message: MARKS.OUTSIDE },
      metadata: { user: 'bob' },
    },
  ]);
  await app.query(`mutation { a: deleteRun(id: "${MARKS.OUTSIDE}") b: deleteRun(id: "delegate") }`);
  await app.publish([{ id: 'last', type: 'step', runId: 'own' }]);
  await expect.poll(() => of('events').map(({ items }) => items.at(-1)?.id)).toEqual(['last', 'last']);
  await expect.poll(() => of('runErased').map(({ items }) => items)).toEqual([['delegate'], ['delegate']]);

  for (const { document, inbox } of inboxes) {
    expect(
      inbox.results.flatMap((result) => marksIn(result, document)),
      document,
    ).toEqual([]);
    const probesHidden = /"(?:zq|outside)/.test(document) && !document.includes('excludeTypes');
    if (probesHidden) expect(inbox.results, document).toEqual([]);
  }
}, 120_000);

test('the size of what is hidden does not count towards a limit', async () => {
  const app = await startApp({ limits: { tokenBytes: 100_000 } });
  await app.publish([
    { type: 'tool_result', runId: 'r', details: { output: 'x'.repeat(2_000_000) } },
    { type: 'step', runId: 'long', details: { content: 'x'.repeat(200_000) } },
  ]);
  const document = '{ events { nodes { a: details b: details formatted } } }';
  expect((await (await app.holder({ runId: 'r' })).query(document)).events.nodes[0].a).toEqual({});
  expect(codeOf(await (await app.holder({ runId: 'long' })).post(document))).toBe('LIMIT_EXCEEDED');
});

const RECORDINGS = readdirSync(fixture('recordings')).filter(
  (file) => file.endsWith('.traces.jsonl') && !/abort|hitl|long|otel-openai/.test(file),
);

/** Claude Code's answers are in its log records, and Laminar has no agent to say what was for the user. */
const WITHOUT = {
  'claude-code.traces.jsonl': { answer: null },
  'laminar.traces.jsonl': { title: null, answer: null },
};

test.each(RECORDINGS)(
  '%s shows the conversation and nothing else, at each span that arrives',
  async (file) => {
    const app = await startApp();
    const requests = readFileSync(fixture(`recordings/${file}`), 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    const alone = requests.flatMap(({ resourceSpans }) =>
      resourceSpans.flatMap(({ resource, scopeSpans }) =>
        scopeSpans.flatMap(({ scope, spans }) =>
          spans.map((span) => ({
            span,
            body: { resourceSpans: [{ resource, scopeSpans: [{ scope, spans: [span] }] }] },
          })),
        ),
      ),
    );
    const document = `{ runs { nodes { title answer error agentNames labels usage { totalTokens } } } events(first: 1000) { nodes { formatted } }
    spans(first: 1000) { nodes { name agentName error text arguments result input { ...M } output { ...M } } } }
    fragment M on Message { text parts { ... on ToolCallPart { arguments } ... on ToolResultPart { result } } }`;
    const runs = new Map();
    for (const { span, body } of alone) {
      await app.traces(JSON.stringify(body));
      const answer = await (await app.holder({ runId: span.traceId })).query(document);
      expect(JSON.stringify(answer), span.name).not.toMatch(
        new RegExp(`${SYSTEM_PROMPT}|celsius|city|timed out|gpt-|gemini-|claude-(?!code)|1000`),
      );
      runs.set(span.traceId, answer.runs.nodes[0]);
    }
    expect([...runs.values()]).toMatchObject(TURNS.map((turn) => ({ ...turn, ...WITHOUT[file] })));
  },
);
