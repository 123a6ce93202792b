import { getNamedType, isLeafType, isUnionType } from 'graphql';
import { describe, expect, test } from 'vitest';
import { PERMISSIONS } from '../../../src/core/permissions.js';
import { createSchema } from '../../../src/schema/schema.js';
import { createRoutes } from '../../../src/server/routes/routes.js';
import { connect, post, query, subscribeSse, subscribeWith } from '../../support/clients.js';
import { callsOf } from '../tokens/walk.js';
import { RECEIPTS, ROOT_FIELDS, ROUTES } from './classified.js';
import { bearer, createKey, mint, OWNER, revokeKey, startOwned, TOKEN } from './support.js';

const schema = createSchema();
const ROOTS = ['query', 'mutation', 'subscription'].flatMap((operation) => {
  const type = schema.getRootType(operation);
  return Object.values(type.getFields()).map((field) => {
    const name = `${type.name}.${field.name}`;
    return { name, operation, field, ...ROOT_FIELDS[name] };
  });
});
/** Only the project "shop" has this text. */
const PRIVATE = 'private-to-shop';

const covers = (can, needs) => can !== undefined && needs.every((need) => can.includes(need));
const below = (field) => (isLeafType(getNamedType(field.type)) ? '' : '{ __typename }');
const callOf = ({ call, field }, runId) =>
  (call ?? callsOf(field, ['$run'], false)[0]).replaceAll('$run', runId);

/** The project "shop" of a server with three, and its callers. One that has no `can` is a stranger there. */
async function start() {
  const server = await startOwned({
    readToken: 'default-reader',
    projects: { shop: {}, other: {} },
    limits: { leaseMs: 200 },
  });
  const url = `${server.url}/p/shop`;
  const callers = [{ name: 'the owner', token: TOKEN, can: [...PERMISSIONS, 'OWNER'] }];
  const sets = [
    ...PERMISSIONS.map((one) => [one]),
    ...['MINT', 'ERASE', 'CONTROL'].map((one) => ['READ', one]),
  ];
  for (const can of [...sets, PERMISSIONS])
    callers.push({ name: `a key with ${can}`, token: await createKey(url, can.join('-'), can), can });
  callers.push({ name: 'nobody' }, { name: "the default project's read token", token: 'default-reader' });
  for (const [name, home] of [
    ['another project', `${server.url}/p/other`],
    ['the default project', server.url],
    ['the revoked', url],
  ]) {
    const key = await createKey(home, 'all', PERMISSIONS);
    const grant = 'canScore: true, canControl: true, reveal: [METADATA]';
    callers.push(
      { name: `a key of ${name}`, token: key, home },
      { name: `a scoped token of ${name}`, token: (await mint(home, key, grant)).token, home },
    );
    if (home === url) await revokeKey(url, 'all');
    else
      callers.push({
        name: `the owner's scoped token of ${name}`,
        token: (await mint(home, TOKEN, grant)).token,
        home,
      });
  }
  for (const caller of callers) {
    caller.headers = caller.token ? bearer(caller.token) : {};
    caller.socket = connect(url, { connectionParams: caller.headers, lazyCloseTimeout: 60_000 });
  }

  const shop = server.project('shop');
  let runs = 0;
  async function newRun(runId = `run-${++runs}`) {
    await shop.publish([
      { type: 'run_start', runId, threadId: PRIVATE, details: { message: PRIVATE } },
      { type: 'approval_request', runId, details: { approval_id: 'ask' } },
    ]);
    return runId;
  }
  const state = () => query(url, '{ headCursor keys { name } consumers { name } }', {}, OWNER);
  return { server, shop, url, callers, newRun, state };
}

/** The code of the error that ended a subscription or request, if one did. A websocket gives a number. */
function codeIn({ errors }) {
  if (errors?.code) return { 4401: 'UNAUTHENTICATED', 4403: 'TOKEN_EXPIRED' }[errors.code] ?? errors.code;
  return errors && (errors[0]?.extensions.code ?? String(errors));
}

function refusalFor({ can, name }) {
  if (can) return 'FORBIDDEN';
  return name === 'a scoped token of the revoked' ? 'TOKEN_EXPIRED' : 'UNAUTHENTICATED';
}

function overWebSocket(_, caller, document) {
  return new Promise((resolve) => {
    const sink = { next: resolve, error: (errors) => resolve({ errors }), complete() {} };
    caller.socket.subscribe({ query: document }, sink);
  });
}

async function overSse(url, { headers }, document) {
  const response = await fetch(`${url}/graphql`, {
    method: 'POST',
    headers: { ...headers, 'content-type': 'application/json', accept: 'text/event-stream' },
    body: JSON.stringify({ query: document }),
  });
  const text = await response.text();
  return JSON.parse(/^data: (.+)/m.exec(text)?.[1] ?? text);
}

const overPost = (url, { headers }, document) => post(url, document, {}, headers);

async function overGet(url, { headers }, document) {
  return (await fetch(`${url}/graphql?${new URLSearchParams({ query: document })}`, { headers })).json();
}

test('every root field and route is classified', () => {
  expect(ROOTS.map(({ name }) => name).sort()).toEqual(Object.keys(ROOT_FIELDS).sort());
  const routes = Object.entries(createRoutes()).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => `${method} ${path}`),
  );
  expect(routes.sort()).toEqual(Object.keys(ROUTES).sort());
});

test('each route serves just those who may use it', async () => {
  const { url, callers } = await start();
  const scoped = { name: 'its own scoped token', headers: bearer((await mint(url, TOKEN)).token), can: [] };
  for (const [
    route,
    { needs, isOpen, takesScoped, path, body, accept = '*/*', status = 200 },
  ] of Object.entries(ROUTES)) {
    const [method, pattern] = route.split(' ');
    const ask = async ({ name, can, headers }) => {
      const init = {
        method,
        headers: { ...headers, accept, 'content-type': 'application/json' },
        body: JSON.stringify(body),
      };
      const response = await fetch(url + (path ?? pattern), init);
      await response.arrayBuffer();
      const isServed = isOpen || covers(can, needs) || (takesScoped && name === scoped.name);
      const expected = isServed ? status : can ? 403 : 401;
      expect(response.status, `${route} by ${name}`).toBe(expected);
    };
    await Promise.all([...callers, scoped].map(ask));
  }
}, 120_000);

describe.each([
  ['POST', overPost],
  ['GET', overGet],
  ['SSE', overSse],
  ['a websocket', overWebSocket],
])('over %s', (transport, send) => {
  const roots = ROOTS.filter(
    ({ operation }) => operation === 'query' || (operation === 'mutation' && transport !== 'GET'),
  );

  test('each query and mutation works for those who may use it, and does nothing for others', async () => {
    const { url, callers, newRun, state } = await start();
    let runId = await newRun();
    for (const root of roots) {
      const ask = async (caller) => {
        const answer = await send(
          url,
          caller,
          `${root.operation} { ${callOf(root, runId)} ${below(root.field)} }`,
        );
        return { who: `${root.name} by ${caller.name}`, code: codeIn(answer), hasData: Boolean(answer.data) };
      };
      const prepare = () => root.prepare && query(url, root.prepare.replace('$run', runId), {}, OWNER);
      await prepare();
      const before = await state();
      const refused = callers.filter(({ can }) => !covers(can, root.needs));
      for (const [index, answer] of (await Promise.all(refused.map(ask))).entries())
        expect(answer).toEqual({ who: answer.who, code: refusalFor(refused[index]), hasData: false });
      expect(await state(), root.name).toEqual(before);

      for (const caller of callers.filter(({ can }) => covers(can, root.needs))) {
        const answer = await ask(caller);
        expect(answer).toEqual({ who: answer.who, code: undefined, hasData: true });
        if (root.operation === 'mutation') runId = await newRun();
        await prepare();
      }
    }
  }, 120_000);

  /**
   * The fields below the roots that a caller is not refused, each asked for by a shortest path.
   * @param atOnce Asks for all of a type's fields in one document, which is refused if any one is.
   */
  async function reachable({ url, newRun }, caller, atOnce) {
    const reached = [];
    const paths = new Map();
    const follow = (declared, wrap) => {
      const type = getNamedType(declared);
      if (!isLeafType(type) && !paths.has(type)) paths.set(type, wrap);
    };
    for (const root of roots.filter(({ needs }) => covers(caller.can, needs)))
      follow(root.field.type, (inner, runId) => `${root.operation} { ${callOf(root, runId)} { ${inner} } }`);
    for (const [type, wrap] of paths) {
      if (isUnionType(type)) {
        for (const member of type.getTypes())
          follow(member, (inner, runId) => wrap(`... on ${member} { ${inner} }`, runId));
        continue;
      }
      const all = Object.values(type.getFields());
      const runId = await newRun();
      for (const fields of atOnce ? [all] : all.map((field) => [field])) {
        const selection = fields.map((field) => `${callOf({ field }, runId)} ${below(field)}`).join(' ');
        const code = codeIn(await send(url, caller, wrap(selection, runId)));
        expect([undefined, 'FORBIDDEN'], `${type} { ${selection} }`).toContain(code);
        for (const field of code ? [] : fields) {
          reached.push(`${type}.${field.name}`);
          follow(field.type, (inner, id) => wrap(`${callOf({ field }, id)} { ${inner} }`, id));
        }
      }
    }
    const offered = [...paths.keys()].flatMap((type) =>
      isUnionType(type) ? [] : Object.keys(type.getFields()).map((name) => `${type}.${name}`),
    );
    return { reached: reached.sort(), offered: offered.sort() };
  }

  // A GET takes no mutation, and only those have receipts.
  if (transport === 'GET') return;

  test('below the roots, READ reaches every field, and each other permission only its receipts', async () => {
    const app = await start();
    const keyWith = (permission) => app.callers.find(({ can }) => can?.join() === permission);
    const { reached, offered } = await reachable(app, keyWith('READ'), true);
    expect(reached).toEqual(offered);
    expect(reached).toContain('Span.input');
    for (const permission of PERMISSIONS.filter((each) => each !== 'READ')) {
      const receipts = RECEIPTS[permission].split(/\s+/).sort();
      expect((await reachable(app, keyWith(permission), false)).reached, permission).toEqual(receipts);
    }
  }, 120_000);
});

test('each subscription delivers to those who may use it, on both transports, and to nobody else', async () => {
  const { server, shop, url, callers, newRun } = await start();
  const runId = await newRun();
  const boxes = ROOTS.filter(({ operation }) => operation === 'subscription').flatMap((root) => {
    const document = `subscription { ${callOf(root, runId)} ${below(root.field)} }`;
    return callers.flatMap((caller) =>
      [subscribeWith(caller.socket, document), subscribeSse(url, document, {}, caller.headers)].map(
        (box) => ({
          box,
          who: `${root.name} by ${caller.name}`,
          refusal: covers(caller.can, root.needs) ? undefined : refusalFor(caller),
        }),
      ),
    );
  });
  const allowed = boxes.filter(({ refusal }) => !refusal);
  await expect
    .poll(() => boxes.map(({ who, box }) => [who, codeIn(box)]))
    .toEqual(boxes.map(({ who, refusal }) => [who, refusal]));
  await expect.poll(() => server.subscriptionCount).toBe(allowed.length);

  await shop.publish([{ type: 'tool_start', runId }]);
  await query(url, `mutation { deleteRun(id: "${await newRun()}") }`, {}, OWNER);
  await expect
    .poll(() => boxes.filter(({ box }) => box.items.length > 0).map(({ who }) => who))
    .toEqual(allowed.map(({ who }) => who));
}, 120_000);

test("at the server's own paths, another project's key or token reaches only that project", async () => {
  const { server, callers, newRun, state } = await start();
  await newRun('r');
  const before = await state();
  const document = '{ projects run(id: "r") { request } threads { nodes { id } } }';
  for (const caller of callers.filter(({ name, home }) => home && !name.includes('revoked'))) {
    const socket = connect(server.url, { connectionParams: caller.headers });
    for (const send of [overPost, overGet, overSse, overWebSocket]) {
      const { data } = await send(server.url, { ...caller, socket }, document);
      expect(data, caller.name).toMatchObject({ run: null, threads: { nodes: [] } });
      expect(data.projects, caller.name).not.toContain('shop');
    }
    for (const path of ['/events', '/metrics']) {
      const text = await (await fetch(server.url + path, { headers: caller.headers })).text();
      expect(text, `${path} by ${caller.name}`).not.toContain('shop');
    }
    await post(server.url, 'mutation { cancelRun(id: "r") { id } }', {}, caller.headers);
    await post(server.url, 'mutation { deleteRun(id: "r") }', {}, caller.headers);
  }
  expect(await state()).toEqual(before);
}, 120_000);
