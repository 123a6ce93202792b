import { expect, test } from 'vitest';
import { SECRET } from '../alerts/support.js';
import { query } from '../support/clients.js';
import { startServer } from '../support/servers.js';

const URL = 'http://127.0.0.1:9/T0-private';
const rule = (filter) => ({ rules: { r: { filter, cancel: true } } });
const webhook = (more) => ({ webhooks: { w: { url: URL, secret: SECRET, ...more } } });
const alert = (more) => ({
  ...rule({ isRoot: true }),
  ...webhook({ filter: { types: ['rule_matched'], ...more } }),
});

test.each([
  [rule({ minRepeatedCall: 5 }), 'rules.r.filter: Unrecognized key: "minRepeatedCall"'],
  [rule({ status: ['failed'] }), 'rules.r.filter.status.0'],
  [rule({ minCost: Number.NaN }), 'rules.r.filter.minCost'],
  [rule({ minCost: undefined, isRoot: true }), 'rules.r.filter.minCost: is blank'],
  [rule({ labels: { environment: '' } }), 'rules.r.filter.labels.environment: is blank'],
  [rule({ minCost: Number('') }), 'rules.r.filter.minCost: Too small'],
  [rule({ minDurationMs: 0 }), 'rules.r.filter.minDurationMs: Too small'],
  [rule({ status: [] }), 'rules.r.filter.status: is blank'],
  [rule({ since: 'yesterday' }), 'rules.r.filter.since: must be a time'],
  [rule({}), 'rules.r.filter: needs a condition'],
  [{ rules: { 'a b': { filter: { isRoot: true } } } }, 'rules.a b: the name must be'],
  [{ consumers: { c: { filter: {} } } }, 'consumers.c.handler: must be a function'],
  [{ consumers: { w: { handler() {} } }, ...webhook() }, 'webhooks.w: a consumer has this name too'],
  [webhook({ url: undefined }), 'webhooks.w.url: must be an http or https URL'],
  [webhook({ url: 'hooks.example.com/T0-private' }), 'webhooks.w.url: must be an http or https URL'],
  [webhook({ url: 'file:///T0-private' }), 'webhooks.w.url: must be an http or https URL'],
  [webhook({ url: 'http://me:T0-private@127.0.0.1:9/' }), 'webhooks.w.url: must not hold a user'],
  [webhook({ secret: undefined }), 'webhooks.w.secret: must be "whsec_"'],
  [webhook({ secret: '' }), 'webhooks.w.secret: must be "whsec_"'],
  [webhook({ secret: 'T0-private!' }), 'webhooks.w.secret: must be "whsec_"'],
  [webhook({ secret: 'whsec_abcd' }), 'webhooks.w.secret: must be "whsec_" and at least 24'],
  [webhook({ secret: [SECRET, 'abcd'] }), 'must be "whsec_" and at least 24'],
  [
    { ...webhook(), projects: { billing: rule({ isRoot: true }) } },
    '"default": Bad options. webhooks.w: it waits for',
  ],
  [alert({ metadata: { rule: 'faild' } }), 'webhooks.w: its project has no rule "faild"'],
  [alert({ metadata: { rule: 'r', env: 'prod' } }), 'webhooks.w: a rule_matched event has no agent'],
  [alert({ agentName: 'billing' }), 'webhooks.w: a rule_matched event has no agent'],
  [{ consumers: { c: { filter: { types: ['rule_matched'] }, handler() {} } } }, 'consumers.c: it waits for'],
  [webhook({ headers: { key: 'T0-private\nmore' } }), 'webhooks.w.headers: must have names and values'],
  [webhook({ format: 'teams' }), 'webhooks.w.format'],
  [webhook({ filter: { types: 'error' } }), 'webhooks.w.filter.types'],
  [{ projects: { billing: webhook({ url: 'T0-private' }) } }, 'projects.billing.webhooks.w.url'],
  [{ publicUrl: 'events.example.com' }, 'publicUrl: must be'],
])('a wrong option stops the start, is named, and is not quoted: %#', async (options, named) => {
  const error = await startServer(options).catch((thrown) => thrown);
  expect(error.message).toContain(named);
  expect(error.stack).not.toContain('T0-private');
});

test.each([
  ['RunFilter', rule],
  ['EventFilter', (filter) => webhook({ filter })],
])('the options know every field of %s', async (type, optionsWith) => {
  const { url } = await startServer();
  const { __type } = await query(url, `{ __type(name: "${type}") { inputFields { name } } }`);
  const filter = Object.fromEntries(__type.inputFields.map(({ name }) => [name, null]));
  const error = await startServer(optionsWith(filter)).catch((thrown) => thrown);
  for (const name of Object.keys(filter)) expect(error.message).toContain(`filter.${name}: `);
});
