// A user's program that goes through each part of the server that depends on graphql's API.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { createServer } from 'eventail';
import { createClient, watchRun } from 'eventail/client';
import {
  buildClientSchema,
  buildSchema,
  findBreakingChanges,
  getIntrospectionQuery,
  parse,
  versionInfo,
} from 'graphql';

const server = await createServer({ port: 0, store: 'memory', token: 'write-token' });
const client = createClient({ url: server.url, token: 'write-token' });

const served = buildClientSchema(await client.query(getIntrospectionQuery()));
const shipped = buildSchema(readFileSync(new URL(import.meta.resolve('eventail/schema.graphql')), 'utf8'));
assert.deepEqual(findBreakingChanges(shipped, served), []);

// Subscriptions that differ only in their variables must not share deliveries.
const EVENTS = parse(`subscription ($run: ID!, $named: Boolean = true) {
  events(filter: { runId: $run }) { runId type @include(if: $named) payload { ... on ToolCallEvent { toolName } } }
}`);
const first = client.iterate(EVENTS, { run: 'a' });
const second = client.iterate(EVENTS, { run: 'b', named: false });
for (const [runId, user] of [
  ['a', 'alice'],
  ['b', 'bob'],
]) {
  client.publish({ type: 'tool_call', runId, details: { tool_name: user }, metadata: { user } });
}
assert.deepEqual((await first.next()).value.events, {
  runId: 'a',
  type: 'tool_call',
  payload: { toolName: 'alice' },
});
assert.deepEqual((await second.next()).value.events, { runId: 'b', payload: { toolName: 'bob' } });

// Defaults of arguments and variables, and variables inside the literals of custom scalars.
const RUNS = `query ($user: String = "bob", $skip: Boolean!) {
  runs(filter: { labels: { user: $user } }) { nodes { ...Id status @skip(if: $skip) } }
} fragment Id on Run { id }`;
assert.deepEqual((await client.query(RUNS, { skip: true })).runs.nodes, [{ id: 'b' }]);
assert.deepEqual((await client.query(RUNS, { skip: true, user: 'alice' })).runs.nodes, [{ id: 'a' }]);
await client.query(
  'mutation ($n: Int) { publish(event: { type: "note", runId: "c", details: { list: [1, $n] } }) { status } }',
  { n: 2 },
);
const notes = await client.query('{ events(filter: { runId: "c" }) { nodes { details } } }');
assert.deepEqual(notes.events.nodes, [{ details: { list: [1, 2] } }]);

const refused = (request, message) => assert.rejects(request, { code: 'BAD_USER_INPUT', message });
await refused(client.query(RUNS, { skip: 'yes' }), /\$skip/);
await refused(
  client.query('query ($after: Cursor) { events(after: $after) { nodes { id } } }', { after: 1 }),
  /\$after/,
);
await refused(client.query('{ runs(filter: { labels: 1 }) { nodes { id } } }'), /label/i);
await assert.rejects(client.query('{ nothing }'), /Cannot query field "nothing"/);

// A scoped token sees only its own, and a scope with a variable that was left out is refused.
const TOKEN = 'mutation ($user: String) { createToken(scope: { labels: { user: $user } }) { token } }';
await refused(client.query(TOKEN), /user/);
const { createToken } = await client.query(TOKEN, { user: 'alice' });
const alice = createClient({ url: server.url, token: createToken.token });
assert.deepEqual((await alice.query('{ runs { nodes { id } } }')).runs.nodes, [{ id: 'a' }]);
await assert.rejects(alice.query('{ runs(orderBy: COSTLIEST) { totalCount } }'), { code: 'FORBIDDEN' });

const view = watchRun(client, 'a');
await new Promise((resolve) => view.subscribe(() => view.getSnapshot().status === 'loading' || resolve()));
assert.equal(view.getSnapshot().status, 'ready');

await Promise.all([alice.close(), client.close()]);
await server.close();
console.log(`graphql ${versionInfo.major} serves`);
