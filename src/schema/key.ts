import { BY_TOKEN } from '../conventions/index.js';
import { badInput, EventailError, quote } from '../core/errors.js';
import { inOrder, type Permission as Name } from '../core/permissions.js';
import { blankIn } from './blanks.js';
import type { Builder } from './builder.js';
import type { Key as Given, KeyManager, AccessKind as Kind, Rights } from './rights.js';

/** A key's own text is no name, so that it cannot be stored as one by mistake. */
const KEY_NAME = /^(?!evk_)[a-z\d][\w.@-]{0,63}$/i;
const MOST_LABELS = 16;
const LABEL_LENGTH = 256;
/** Keys of an event's metadata that mean something to Eventail itself. */
const RESERVED_LABELS = ['otel', 'ag_ui', BY_TOKEN];

function checkName(name: string): void {
  if (!KEY_NAME.test(name))
    throw badInput(
      'A key\'s name has 1 to 64 letters, digits and ".", "_", "@" or "-". It begins with a letter or a digit, and not with "evk_".',
    );
}

function checkLabels(labels: Given['labels']): void {
  const entries = Object.entries(labels);
  if (entries.length > MOST_LABELS) throw badInput(`A key has at most ${MOST_LABELS} labels.`);
  for (const [key, value] of entries) {
    if (RESERVED_LABELS.includes(key)) throw badInput(`The label ${quote(key)} is Eventail's own.`);
    if (blankIn([key, value], key) || Math.max(key.length, value.length) > LABEL_LENGTH)
      throw badInput(`The label ${quote(key)} needs a key and a value of 1 to ${LABEL_LENGTH} characters.`);
  }
}

/** Only the owner's operations get as far as these fields. */
const keysOf = (rights: Rights) => rights.keys as KeyManager;

const inMicroseconds = (time: number | null) => time && time * 1000;

/** Adds a project's keys, and the query by which a caller learns what it may do. */
export function addKeys(builder: Builder): void {
  const Permission = builder.enumType('Permission', {
    description: 'Something that a key may do in its project.',
    values: {
      PUBLISH: { description: 'Send events, and do all else that an adapter does. It reads nothing.' },
      READ: { description: 'Query, subscribe, export and read the metrics.' },
      SCORE: { description: 'Score runs.' },
      CONTROL: { description: 'Stop and steer runs, and answer approvals.' },
      MINT: { description: 'With `READ`, make scoped tokens. They never have more than the key.' },
      ERASE: { description: 'Erase a run by its id. With `READ`, erase by a filter too.' },
    } satisfies Record<Name, object>,
  });

  const Key = builder.objectRef<Given>('Key').implement({
    description: 'A secret with permissions in one project. Only its hash is stored.',
    fields: (t) => ({
      name: t.exposeString('name', { description: 'Unique in its project.' }),
      can: t.expose('can', { type: [Permission], description: 'What it may do.' }),
      labels: t.expose('labels', {
        type: 'Labels',
        description: 'Stamped on each event that it publishes. They do not limit what it reads.',
      }),
      createdAt: t.field({
        type: 'DateTime',
        description: 'When it was made.',
        resolve: ({ createdAt }) => createdAt * 1000,
      }),
      expiresAt: t.field({
        type: 'DateTime',
        nullable: true,
        description: 'When it stops working, if ever. It is listed until it is revoked.',
        resolve: ({ expiresAt }) => inMicroseconds(expiresAt),
      }),
      lastUsedAt: t.field({
        type: 'DateTime',
        nullable: true,
        description: 'When it or one of its scoped tokens was last used. It may be a minute behind.',
        resolve: ({ lastUsedAt }) => inMicroseconds(lastUsedAt),
      }),
    }),
  });

  const NewKey = builder.objectRef<{ key: Given; secret: string }>('NewKey').implement({
    description: 'A key that has just been made.',
    fields: (t) => ({
      key: t.expose('key', { type: Key, description: 'The key, as `keys` lists it.' }),
      secret: t.exposeString('secret', { description: 'Send it as a bearer token. It is shown only once.' }),
    }),
  });

  const AccessKind = builder.enumType('AccessKind', {
    description: 'What let a caller in.',
    values: {
      OPEN: { description: 'Nothing: the server has no token and no sign-in.' },
      OWNER: { description: "The server's `--token`." },
      READ_TOKEN: { description: "The project's `--read-token`." },
      KEY: { description: 'A key.' },
      SIGN_IN: { description: "The app's own sign-in, with or without a scope." },
      SCOPED_TOKEN: { description: 'A scoped token.' },
    } satisfies Record<Kind, object>,
  });

  const Access = builder.objectRef<Rights>('Access').implement({
    description: 'What the caller may do.',
    fields: (t) => ({
      kind: t.expose('kind', { type: AccessKind, description: 'What let it in.' }),
      can: t.expose('can', {
        type: [Permission],
        description: 'Its permissions. With a scope, they hold only there.',
      }),
      keyName: t.string({
        nullable: true,
        description: 'The name of its key, if it gave one.',
        resolve: ({ key }) => key?.name,
      }),
    }),
  });

  builder.queryFields((t) => ({
    access: t.field({
      type: Access,
      description: 'What the caller may do. Whoever is let in may ask this.',
      resolve: (_, __, { rights }) => rights,
    }),
    keys: t.field({
      type: [Key],
      description: "The project's keys, by name. This needs the server's `--token`.",
      resolve: async (_, __, context, info) => context.list(await keysOf(context.rights).list(), info),
    }),
  }));

  builder.mutationFields((t) => ({
    createKey: t.field({
      type: NewKey,
      description: "Makes a key for this project. This needs the server's `--token`.",
      args: {
        name: t.arg.string({
          required: true,
          description: 'Such as "checkout-agent". No other key may have it.',
        }),
        can: t.arg({ type: [Permission], required: true, description: 'What it may do.' }),
        labels: t.arg({ type: 'Labels', description: 'To stamp on its events, which cannot override them.' }),
        expiresInSeconds: t.arg.int({ description: 'Default: it does not expire.' }),
      },
      resolve(_, { name, can, labels, expiresInSeconds }, context) {
        if (context.rights.kind === 'OPEN')
          throw new EventailError(
            'FORBIDDEN',
            'This server lets everyone do everything, so a key would protect nothing. Start it with --token.',
          );
        checkName(name);
        checkLabels(labels ?? {});
        if (can.length === 0) throw badInput('A key needs at least one permission.');
        if (expiresInSeconds != null && expiresInSeconds < 1)
          throw badInput(`"expiresInSeconds" must be at least 1, not ${expiresInSeconds}.`);
        const expiresAt = expiresInSeconds ? Date.now() + expiresInSeconds * 1000 : null;
        const key = { name, can: inOrder(can), labels: labels ?? {}, expiresAt };
        return context.write(() => keysOf(context.rights).create(key));
      },
    }),
    revokeKey: t.boolean({
      description:
        "Ends a key, with its subscriptions and scoped tokens, on every server within seconds. False if there is no such key. This needs the server's `--token`.",
      args: { name: t.arg.string({ required: true, description: "The key's name." }) },
      resolve(_, { name }, context) {
        checkName(name);
        return context.write(() => keysOf(context.rights).revoke(name));
      },
    }),
  }));
}
