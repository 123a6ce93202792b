import { Command, InvalidArgumentError } from 'commander';
import { createClient } from '../../client/index.js';
import { quote } from '../../core/errors.js';
import { PERMISSIONS, type Permission } from '../../core/permissions.js';
import { lineWriter, paint } from '../../render/display.js';
import { localTime } from '../../render/figures.js';
import { printable } from '../../render/terminal.js';
import { labels, milliseconds } from '../flag-values.js';
import { CreateKeyDocument, KeysDocument, type KeysQuery, RevokeKeyDocument } from '../generated/graphql.js';
import { type RemoteFlags, withRemoteOptions } from '../remote.js';

interface CreateFlags extends RemoteFlags {
  can: Permission[];
  label?: Record<string, string>;
  expiresIn?: number;
}

const NAMES = PERMISSIONS.join(', ').toLowerCase();

function permissions(text: string, earlier: Permission[] = []): Permission[] {
  const given = text.split(',').map((name) => name.trim().toUpperCase() as Permission);
  if (given.every((name) => PERMISSIONS.includes(name))) return [...earlier, ...given];
  throw new InvalidArgumentError(`The permissions are ${NAMES}.`);
}

/** Only the key goes to standard output, so that a script can capture it. */
async function create(name: string, { url, token, can, label, expiresIn }: CreateFlags): Promise<void> {
  const expiresInSeconds = expiresIn === undefined ? null : Math.ceil(expiresIn / 1000);
  const variables = { name, can, labels: label ?? null, expiresInSeconds };
  const { createKey } = await createClient({ url, token }).query(CreateKeyDocument, variables);
  console.log(createKey.secret);
  console.error(`eventail: Made the key ${quote(name)}. Keep it now: it cannot be shown again.`);
}

function cellsOf(key: KeysQuery['keys'][number]): string[] {
  const hasExpired = key.expiresAt !== null && Date.parse(key.expiresAt) <= Date.now();
  const stamps = Object.entries(key.labels).map(([name, value]) => `${name}=${value}`);
  return [
    key.name,
    key.can.join().toLowerCase(),
    localTime(key.createdAt),
    hasExpired ? 'expired' : key.expiresAt ? localTime(key.expiresAt) : 'never',
    key.lastUsedAt ? localTime(key.lastUsedAt) : 'never',
    printable(stamps.join(' ')),
  ];
}

async function list({ url, token, json }: RemoteFlags & { json?: boolean }): Promise<void> {
  const { keys } = await createClient({ url, token }).query(KeysDocument);
  const write = lineWriter();
  if (keys.length === 0) return console.error('eventail: This project has no keys.');
  if (json) {
    for (const key of keys) await write(printable(JSON.stringify(key)));
    return;
  }
  const head = ['NAME', 'CAN', 'CREATED', 'EXPIRES', 'LAST USED', 'LABELS'];
  const rows = [head, ...keys.map(cellsOf)];
  const widths = head.map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)));
  for (const row of rows) {
    const line = row.map((cell, column) => cell.padEnd(widths[column] as number)).join('  ');
    await write(row === head ? paint('dim', line.trimEnd()) : line.trimEnd());
  }
}

async function revoke(name: string, { url, token }: RemoteFlags): Promise<void> {
  const { revokeKey } = await createClient({ url, token }).query(RevokeKeyDocument, { name });
  if (!revokeKey) throw new Error(`This project has no key named ${quote(name)}.`);
  console.error(`eventail: Revoked the key ${quote(name)}.`);
}

export function keysCommand(): Command {
  const keys = new Command('keys').description(
    "Make, list and revoke a project's keys, with the server's token",
  );
  withRemoteOptions(keys.command('create'))
    .description('Make a key, and write it to standard output')
    .argument('<name>', 'what it is for, such as checkout-agent')
    .requiredOption('--can <permissions>', `any of ${NAMES}, with commas between`, permissions)
    .option('--label <key=value>', 'stamp this label on its events; may be repeated', labels)
    .option('--expires-in <duration>', 'end it after this long, such as 90d', milliseconds)
    .action(create);
  withRemoteOptions(keys.command('list'))
    .description('List the keys, and when each was last used')
    .option('--json', 'write each key as a line of JSON')
    .action(list);
  withRemoteOptions(keys.command('revoke'))
    .description('End a key, with its subscriptions and scoped tokens')
    .argument('<name>', "the key's name")
    .action(revoke);
  return keys;
}
