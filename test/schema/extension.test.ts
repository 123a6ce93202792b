import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as later } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { codeOf, startApp, WRITER } from '../server/tokens/support.js';
import { post, publish, query, TRANSPORTS } from '../support/clients.js';
import { startServer, tempDir } from '../support/servers.js';

// biome-ignore lint/suspicious/noThenProperty: it stands for a database library's query
const thenable = (value) => ({ then: (resolve) => resolve(value) });

function extend(builder, { Run, Event, RunFilter }) {
  const Named = builder
    .interfaceRef('Named')
    .implement({ fields: (t) => ({ name: t.exposeString('name') }) });
  const Ticket = builder.objectRef('Ticket').implement({
    interfaces: [Named],
    isTypeOf: async (value) => 'name' in value,
    fields: (t) => ({
      tags: t.stringList({ resolve: () => ['now', later('soon'), thenable('then')] }),
      run: t.field({ type: Run, nullable: true, resolve: ({ runId }, _, context) => context.getRun(runId) }),
    }),
  });
  builder.objectFields(Run, (t) => ({
    ticket: t.field({
      type: Named,
      args: { prefix: t.arg.string({ defaultValue: 'T' }) },
      resolve: (run, { prefix }) => thenable({ name: `${prefix}-${run.id}`, runId: run.id }),
    }),
    broken: t.string({ nullable: true, resolve: () => Promise.reject(new Error('a secret')) }),
    brokenList: t.stringList({
      nullable: true,
      resolve: () => Array.from({ length: 500 }, () => Promise.reject(new Error('a secret'))),
    }),
  }));
  builder.objectField(Event, 'keys', (t) =>
    t.stringList({ resolve: async (event, _, context) => Object.keys((await context.body(event)).details) }),
  );
  builder.queryFields((t) => ({
    ticket: t.field({ type: Ticket, resolve: () => ({ name: 'T-r', runId: 'r' }) }),
    someEvents: t.field({
      type: [Event],
      nullable: { list: false, items: true },
      args: { ids: t.arg.idList({ required: true }), runs: t.arg({ type: RunFilter }) },
      resolve: (_, { ids }, context) => ids.map((id) => context.getEvent(id)),
    }),
    sneaky: t.boolean({ resolve: (_, __, context) => context.publish({ type: 'note' }).then(() => true) }),
  }));
  builder.mutationField('escalate', (t) =>
    t.field({
      type: Event,
      args: { runId: t.arg.id({ required: true }) },
      resolve: async (_, { runId }, context) => (await context.publish({ type: 'escalated', runId })).event,
    }),
  );
}

const STEP = { id: 'e', type: 'step', runId: 'r', details: { content: 'Hello' } };
const TICKET = 'ticket(prefix: "X") { name ... on Ticket { tags run { id } } }';
const ANSWER = { ticket: { name: 'X-r', tags: ['now', 'soon', 'then'], run: { id: 'r' } } };

async function extendedServer() {
  const server = await startServer({ extend });
  await server.publish([STEP]);
  return server;
}

test('own fields take arguments, wait, and lead to own and built-in types', async () => {
  const { url } = await extendedServer();
  expect(await query(url, `{ run(id: "r") { ${TICKET} } }`)).toEqual({ run: ANSWER });
  expect(await query(url, '{ someEvents(ids: ["e", "none"]) { keys details } }')).toEqual({
    someEvents: [{ keys: ['content'], details: STEP.details }, null],
  });
});

test('an own mutation may publish, and a query may not', async () => {
  const { url } = await extendedServer();
  expect(await query(url, 'mutation { escalate(runId: "r") { type run { eventCount } } }')).toEqual({
    escalate: { type: 'escalated', run: { eventCount: 2 } },
  });
  expect((await post(url, '{ sneaky }')).errors[0].message).toBe('Only a mutation may publish.');
});

test('a resolver that throws fails its own field, and is masked', async () => {
  const { url } = await extendedServer();
  const { data, errors } = await post(url, '{ run(id: "r") { id broken brokenList } }');
  expect(data).toEqual({ run: { id: 'r', broken: null, brokenList: null } });
  expect(errors.map(({ message }) => message)).toEqual(['Unexpected error.', 'Unexpected error.']);
  expect(await query(url, '{ ticket { name } }')).toEqual({ ticket: { name: 'T-r' } });
});

test('the limit on depth holds below an interface', async () => {
  const loop = (builder) => {
    const Link = builder.interfaceRef('Link');
    Link.implement({ fields: (t) => ({ next: t.field({ type: Link, nullable: true }) }) });
    builder.queryField('link', (t) => t.field({ type: Link, nullable: true, resolve: () => null }));
  };
  const { url } = await startServer({ extend: loop, limits: { queryDepth: 3 } });
  expect(codeOf(await post(url, '{ link { next { next { next { __typename } } } } }'))).toBe(
    'LIMIT_EXCEEDED',
  );
});

describe.each(TRANSPORTS)('over $name', ({ subscribe }) => {
  test('deliveries have own fields, in order, and one that throws disturbs nobody', async () => {
    const server = await startServer({ extend });
    const sound = subscribe(server.url, `subscription { events { id keys run { ${TICKET} } } }`);
    const failing = subscribe(server.url, 'subscription { events { id run { broken brokenList } } }');
    await expect.poll(() => server.subscriptionCount).toBe(2);
    const ids = ['a', 'b', 'c'];
    await server.publish(ids.map((id) => ({ ...STEP, id })));
    await expect.poll(() => sound.items).toEqual(ids.map((id) => ({ id, keys: ['content'], run: ANSWER })));
    await expect
      .poll(() => failing.items)
      .toEqual(ids.map((id) => ({ id, run: { broken: null, brokenList: null } })));
    expect(failing.results[0].errors).toHaveLength(2);
  });
});

const text = (t) => t.string({ resolve: () => '' });

test.each([
  [/status.* on Run/, (builder, { Run }) => builder.objectField(Run, 'status', text)],
  [/runs.* on Query/, (builder) => builder.queryField('runs', text)],
  [/Usage/, (builder) => builder.objectRef('Usage').implement({ fields: (t) => ({ a: text(t) }) })],
  [/ticket-url/, (builder, { Run }) => builder.objectField(Run, 'ticket-url', text)],
  [/__mine/, (builder) => builder.queryField('__mine', text)],
  [/Empty must define/, (builder) => builder.objectRef('Empty').implement({})],
  [/Subscription\.ticks/, (builder) => builder.subscriptionField('ticks', text)],
  [
    /Query.open: scopedTokensNeed must be/,
    (builder) => builder.queryField('open', (t) => t.string({ extensions: { scopedTokensNeed: true } })),
  ],
  [/must not be asynchronous/, async () => {}],
])('the start fails with %s, before a store is made', async (message, bad) => {
  const store = join(tempDir(), 'events.db');
  await expect(startServer({ store, extend: bad })).rejects.toThrow(message);
  expect(existsSync(store)).toBe(false);
});

describe('for scoped tokens', () => {
  async function holderOf(extension, reveal = []) {
    const app = await startApp({ extend: extension });
    await publish(app.url, [STEP, { type: 'step', runId: 'other' }], WRITER);
    return app.holder({ runId: 'r' }, { reveal });
  }

  function opened(builder, { Run, RunFilter }) {
    const Size = builder.enumType('Size', { values: ['SHORT', 'LONG'] });
    const Style = builder.inputType('Style', { fields: (t) => ({ size: t.field({ type: Size }) }) });
    const Named = builder.interfaceRef('Named').implement({ fields: (t) => ({ name: text(t) }) });
    const Badge = builder.objectRef('Badge').implement({
      extensions: { scopedTokensNeed: [] },
      interfaces: [Named],
      isTypeOf: () => true,
      fields: (t) => ({ price: t.int({ extensions: { scopedTokensNeed: ['USAGE'] }, resolve: () => 5 }) }),
    });
    const extensions = { scopedTokensNeed: [] };
    builder.queryFields((t) => ({
      badge: t.field({ type: Badge, extensions, resolve: () => ({}) }),
      named: t.field({ type: Named, extensions, resolve: () => ({}) }),
      find: t.field({
        type: Run,
        nullable: true,
        extensions,
        args: { id: t.arg.id(), style: t.arg({ type: Style }), filter: t.arg({ type: RunFilter }) },
        resolve: (_, { id }, context) => context.getRun(id),
      }),
    }));
  }

  test('own fields are closed', async () => {
    const holder = await holderOf(extend, ['TOOL_DATA', 'PROMPTS', 'ERRORS', 'USAGE', 'METADATA']);
    for (const document of [
      '{ ticket { name } }',
      '{ run(id: "r") { broken } }',
      'mutation { escalate(runId: "r") { id } }',
    ])
      expect(codeOf(await holder.post(document))).toBe('FORBIDDEN');
  });

  test('one that is opened keeps the scope, and the guards of built-in filters', async () => {
    const holder = await holderOf(opened);
    const found = await holder.post(
      '{ a: find(id: "r", style: { size: LONG }) { id } b: find(id: "other") { id } }',
    );
    expect(found.data).toEqual({ a: { id: 'r' }, b: null });
    expect(codeOf(await holder.post('{ find(id: "r", filter: { minCost: 1 }) { id } }'))).toBe('FORBIDDEN');
  });

  test('a type opens its fields, unless one needs more', async () => {
    const [plain, trusted] = [await holderOf(opened), await holderOf(opened, ['USAGE'])];
    expect((await plain.post('{ badge { name } named { name } }')).errors).toBeUndefined();
    expect(codeOf(await plain.post('{ named { ... on Badge { price } } }'))).toBe('FORBIDDEN');
    expect((await trusted.post('{ badge { price } }')).data).toEqual({ badge: { price: 5 } });
  });
});
