import { badInput, EventailError, quote } from '../core/errors.js';
import type { Score as Given } from '../event-system/index.js';
import { readField } from '../events/fields.js';
import { shortName } from '../events/short-name.js';
import type { Builder } from './builder.js';
import { andThen } from './context.js';
import { admitHoldersScore } from './holders-score.js';
import type { Refs } from './refs.js';

/** Adds a run's scores, the query for their names, and the mutation that gives one. */
export function addScores(builder: Builder, { Event, Run }: Refs): void {
  const Score = builder.objectRef<Given>('Score').implement({
    description: 'A judgement of a run, such as a thumb up or the grade of an evaluation.',
    fields: (t) => ({
      name: t.exposeString('name', { description: 'What it measures.' }),
      value: t.exposeFloat('value', { description: 'Its value.' }),
      comment: t.string({
        nullable: true,
        description: 'Why it was given.',
        resolve: ({ event }, _, context, info) =>
          andThen(context.body(event, info), ({ details }) => readField(details, 'comment')),
      }),
      event: t.expose('event', { type: Event, description: 'The `run_score` event that holds it.' }),
    }),
  });

  builder.objectField(Run, 'scores', (t) =>
    t.field({
      type: [Score],
      description: 'Its latest score of each name, by name.',
      resolve: (run, _, context, info) =>
        andThen(context.run(context.model.runs.scores(run)), (scores) => context.list(scores, info)),
    }),
  );

  builder.queryField('scoreNames', (t) =>
    t.stringList({
      description: 'The names of all scores that some run has, delegates included, in order.',
      extensions: { scans: true },
      resolve: async (_, __, context, info) =>
        context.list(await context.run(context.model.runs.scoreNames()), info),
    }),
  );

  builder.mutationField('scoreRun', (t) =>
    t.field({
      type: Score,
      description:
        "Scores a run, which may arrive up to a day later. It replaces an earlier score of the same name, but a scoped token's never replaces your own.",
      args: {
        runId: t.arg.id({ required: true, description: "The run's id." }),
        name: t.arg.string({ required: true, description: 'What the score measures, such as "thumbs".' }),
        value: t.arg.float({ required: true, description: 'Its value.' }),
        comment: t.arg.string({ description: 'Why it is given.' }),
      },
      async resolve(_, { runId, name, value, comment }, context) {
        const run = await context.run(context.model.runs.get(runId));
        const score = {
          type: 'run_score',
          runId,
          threadId: run?.threadId ?? null,
          metadata: context.rights.grant && (await admitHoldersScore(context, { runId, name, comment }, run)),
          details: { name, value, comment: comment ?? undefined },
        };
        const { event } = await context.publish(score);
        if (!event && context.store.blocklist.takesNoScore(runId))
          throw badInput(`The run ${quote(runId)} has been erased, and takes no score.`);
        if (!event)
          throw new EventailError('FORBIDDEN', 'A middleware of this server drops "run_score" events.');
        return { name: shortName(name), value, event };
      },
    }),
  );
}
