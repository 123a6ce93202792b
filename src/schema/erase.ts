import type { GraphQLResolveInfo } from 'graphql';
import { compileSearch } from '../conventions/index.js';
import { badInput } from '../core/errors.js';
import type { Erased } from '../store/erasing.js';
import { blankIn, unsetVariableIn } from './blanks.js';
import type { Builder } from './builder.js';
import type { Refs } from './refs.js';
import { resumePoint, statesOf } from './subscribe.js';

function refuseBlanks(filter: object, info: GraphQLResolveInfo): void {
  const blank = unsetVariableIn(info, 'filter') ?? blankIn(filter, 'filter');
  if (blank)
    throw badInput(`"${blank}" is blank. A blank does not filter, so this could erase more than you mean.`);
}

/** Adds the mutations that erase, and the subscription that tells of it. */
export function addErasing(builder: Builder, { EventFilter, RunFilter }: Refs): void {
  const EraseResult = builder.objectRef<Erased>('EraseResult').implement({
    description: 'What was erased, or would be.',
    fields: (t) => ({
      runs: t.expose('runs', { type: 'SafeInt', description: 'How many runs, delegates included.' }),
      events: t.expose('events', { type: 'SafeInt', description: 'How many events.' }),
    }),
  });

  builder.mutationFields((t) => ({
    deleteRun: t.field({
      type: 'SafeInt',
      description:
        'Erases a run, but not its delegates, from the store and all servers. Returns how many events it had. If it has not ended, its later events are dropped for a day.',
      args: { id: t.arg.id({ required: true, description: "The run's id." }) },
      resolve: (_, { id }, context) => context.write((store) => store.deleteRun(id)),
    }),
    eraseRuns: t.field({
      type: EraseResult,
      description:
        'Erases the matching runs and their delegates, and drops their later events for a day. A filter that is empty, or holds a null or an empty value, is refused.',
      extensions: { scans: true },
      args: {
        filter: t.arg({ type: RunFilter, required: true, description: 'Which runs.' }),
        dryRun: t.arg.boolean({ required: true, defaultValue: false, description: 'Only count them.' }),
      },
      resolve(_, { filter, dryRun }, context, info) {
        refuseBlanks(filter, info);
        return context.write((store) => store.eraseRuns(filter, dryRun));
      },
    }),
    eraseEvents: t.field({
      type: EraseResult,
      description:
        'Erases the matching events that have no run. A filter that is empty, or holds a null or an empty value, is refused.',
      extensions: { scans: true },
      args: {
        filter: t.arg({
          type: EventFilter,
          required: true,
          description: 'Which events. It takes no `runId`.',
        }),
        dryRun: t.arg.boolean({ required: true, defaultValue: false, description: 'Only count them.' }),
      },
      resolve(_, { filter, dryRun }, context, info) {
        refuseBlanks(filter, info);
        if (filter.runId)
          throw badInput(
            '"eraseEvents" reaches only events without a run. Erase a run with "eraseRuns" or "deleteRun".',
          );
        return context.write((store) => store.eraseEvents(compileSearch(filter), dryRun));
      },
    }),
  }));

  builder.subscriptionField('runErased', (t) =>
    t.id({
      description:
        'The id of each run that is erased, by a mutation or by retention. Where the server cannot give them all, it ends with `CURSOR_EXPIRED`.',
      args: {
        after: t.arg({
          type: 'Cursor',
          description:
            'Begin with the runs erased after this head cursor. Their ids are kept for ten minutes.',
        }),
      },
      subscribe: (_, { after }, context) =>
        statesOf({
          after: resumePoint(context, after),
          watch: (wake, since) => context.model.runs.watchErasures(wake, since),
          idOf: (id) => id,
        }),
      resolve: (id) => id,
    }),
  );
}
