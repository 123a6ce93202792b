import { metadataMatcher } from '../events/filter.js';
import type { Builder } from './builder.js';
import { rankedPage, rankedPageArgs } from './ranking.js';
import type { Refs } from './refs.js';
import { resumePoint, statesOf } from './subscribe.js';

/** Adds the list of runs, and the subscription that keeps it up to date. */
export function addRunList(builder: Builder, { Ranking, Run, RunConnection, RunFilter }: Refs): void {
  builder.queryField('runs', (t) =>
    t.field({
      type: RunConnection,
      description: 'The runs that match a filter, ranked.',
      extensions: { scans: true },
      args: {
        filter: t.arg({ type: RunFilter, description: 'Which runs.' }),
        ...rankedPageArgs(t.arg, Ranking),
      },
      resolve: (_, args, context) =>
        rankedPage(context, 'runs', args, (size, after) =>
          context.model.runs.rank(args.filter ?? {}, args.orderBy, size, after),
        ),
    }),
  );

  builder.subscriptionField('runUpdated', (t) =>
    t.field({
      type: Run,
      description:
        'The state of each matching run when it changes. Changes may be merged; the last is never lost. ' +
        'A run that leaves the filter is sent once more.',
      args: {
        filter: t.arg({ type: RunFilter, description: 'Which runs.' }),
        after: t.arg({
          type: 'Cursor',
          description: 'First send every run that has changed since this head cursor.',
        }),
      },
      subscribe(_, { filter, after }, context) {
        metadataMatcher(filter?.metadata); // refuses a bad filter now, not at the first change
        return statesOf({
          after: resumePoint(context, after),
          watch: (wake, position) => context.model.runs.watch(filter ?? {}, position, wake),
          idOf: (run) => run.id,
        });
      },
      resolve: (run) => run,
    }),
  );
}
