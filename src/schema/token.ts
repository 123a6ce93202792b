import { badInput } from '../core/errors.js';
import { lacksPermission } from '../core/permissions.js';
import { createGrant, type Reveal as Kind } from '../event-system/index.js';
import { blankIn, unsetVariableIn } from './blanks.js';
import type { Builder } from './builder.js';

const DAY_SECONDS = 86_400;

/** Adds the mutation that makes scoped tokens. */
export function addTokens(builder: Builder): void {
  const TokenScope = builder.inputType('TokenScope', {
    description:
      'At least one, and none empty. A run must match all that are given; its delegates come with it.',
    fields: (t) => ({
      runId: t.id({ description: 'This run, which need not exist yet.' }),
      threadId: t.id({ description: 'The runs of this thread.' }),
      labels: t.field({ type: 'Labels', description: 'The runs with each of these labels.' }),
    }),
  });

  const Reveal = builder.enumType('Reveal', {
    description: 'What a scoped token sees only if it is told to.',
    values: {
      TOOL_DATA: { description: "Tools' arguments and results." },
      PROMPTS: { description: 'What models were given, and their reasoning.' },
      ERRORS: { description: 'The text of errors.' },
      USAGE: { description: "Tokens, cost and models' names." },
      METADATA: { description: 'Metadata, labels, scores and all other details.' },
    } satisfies Record<Kind, object>,
  });

  const ScopedToken = builder.objectRef<{ token: string; expiresAt: number }>('ScopedToken').implement({
    description: 'A token that sees only some runs, for a browser.',
    fields: (t) => ({
      token: t.exposeString('token', {
        description: 'Send it as a bearer token. Its holder can read its scope.',
      }),
      expiresAt: t.expose('expiresAt', {
        type: 'DateTime',
        description: 'When it stops working, and its subscriptions end.',
      }),
    }),
  });

  builder.mutationField('createToken', (t) =>
    t.field({
      type: ScopedToken,
      description: "Makes a token that sees only some runs, for a user's browser. Nothing is stored.",
      args: {
        scope: t.arg({ type: TokenScope, required: true, description: 'Which runs.' }),
        reveal: t.arg({
          type: [Reveal],
          required: true,
          defaultValue: [],
          description:
            "What it sees beside status, times, names, the user's messages and the assistant's text.",
        }),
        revealTypes: t.arg.stringList({
          required: true,
          defaultValue: [],
          description: 'The event types whose details it sees, such as a card of your own.',
        }),
        revealTools: t.arg.stringList({
          required: true,
          defaultValue: [],
          description: 'The tools whose arguments and results it sees.',
        }),
        canControl: t.arg.boolean({
          required: true,
          defaultValue: false,
          description: 'Whether it may stop and steer its runs, and see and answer their approvals.',
        }),
        canScore: t.arg.boolean({
          required: true,
          defaultValue: false,
          description: 'Whether it may score its runs.',
        }),
        expiresInSeconds: t.arg.int({
          required: true,
          defaultValue: 900,
          description: "A day at most, and no longer than the caller's key.",
        }),
      },
      resolve(_, { expiresInSeconds, ...asked }, { rights }, info) {
        if (!rights.mint) throw lacksPermission('MINT');
        const blank = unsetVariableIn(info, 'scope') ?? blankIn(asked.scope, 'scope');
        if (blank)
          throw badInput(
            `"${blank}" is blank. Leaving it out could show more than you mean, so give it a value.`,
          );
        if (expiresInSeconds < 1 || expiresInSeconds > DAY_SECONDS)
          throw badInput(`"expiresInSeconds" must be from 1 to ${DAY_SECONDS}, not ${expiresInSeconds}.`);
        return rights.mint(createGrant(asked), expiresInSeconds);
      },
    }),
  );
}
