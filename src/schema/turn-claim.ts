import { claimTurn, type TurnClaim } from '../control/turns.js';
import { badInput } from '../core/errors.js';
import { limitExceeded } from '../core/limits.js';
import { readName } from '../events/validate.js';
import type { Builder } from './builder.js';

/** Adds the mutation by which a conversation has one turn at a time. */
export function addTurnClaim(builder: Builder): void {
  const Refusal = builder.enumType('TurnRefusal', {
    description: 'Why a turn may not begin.',
    values: {
      RUNNING: { description: 'The last turn is still running.' },
      STALE: { description: 'There has been another turn since `after`.' },
      NOT_PAUSED: { description: '`resume` was asked for, but the turn of `after` does not wait.' },
    },
  });

  const Claim = builder.objectRef<TurnClaim>('TurnClaim').implement({
    description: 'Whether a turn may begin.',
    fields: (t) => ({
      refusal: t.expose('refusal', { type: Refusal, nullable: true, description: 'Null if it may.' }),
      resumeRunId: t.exposeID('resumeRunId', {
        nullable: true,
        description: 'With `resume`, the run to go on with.',
      }),
    }),
  });

  builder.mutationField('claimTurn', (t) =>
    t.field({
      type: Claim,
      description:
        "Reserves a conversation's next turn. Of two callers at once, on any servers, one is refused. Start the run and publish its `ui_turn` within 15 seconds. Without `resume`, a last turn that is abandoned or waits for an approval is cancelled.",
      args: {
        threadId: t.arg.id({ required: true, description: "The conversation's thread." }),
        id: t.arg.id({
          required: true,
          description: 'The id that the `ui_turn` event will have. It makes a retry harmless.',
        }),
        user: t.arg.string({
          description: "The run's `user` label. Users who share a thread id do not hold each other up.",
        }),
        after: t.arg.id({
          description:
            'The last `ui_turn` that the sender has seen; null if it has seen none. Leave it out to follow any.',
        }),
        resume: t.arg.boolean({
          required: true,
          defaultValue: false,
          description: 'Whether to go on with the paused turn of `after`.',
        }),
        bytes: t.arg({
          type: 'SafeInt',
          description: 'The size of the `ui_turn`, so that one too large is refused before any work is done.',
        }),
      },
      resolve(_, { threadId, id, user, after, resume, bytes }, context) {
        const { limits } = context.rights;
        for (const [name, value] of Object.entries({ threadId, id }))
          if (!readName(value, name, limits)) throw badInput(`"${name}" must not be empty.`);
        if (bytes && bytes > limits.eventBytes)
          throw limitExceeded(limits, 'eventBytes', `The message takes ${bytes} bytes`);
        return context.write((store) =>
          claimTurn(store, { threadId, id, user: user ?? null, after, resume }),
        );
      },
    }),
  );
}
