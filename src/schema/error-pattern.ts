import { compileSearch } from '../conventions/index.js';
import type { ErrorPattern as Pattern } from '../event-system/index.js';
import type { Builder } from './builder.js';
import { pageArgs, pageSize } from './connection.js';
import { eventPage } from './event-connection.js';
import type { Refs } from './refs.js';

/** Adds the query that groups failures by their messages. */
export function addErrorPatterns(builder: Builder, { EventConnection, EventFilter, RunFilter }: Refs): void {
  const ErrorPattern = builder.objectRef<Pattern>('ErrorPattern').implement({
    description:
      'Failures whose messages read alike: errors, tool errors and failed results. ' +
      'A failure counts once, however many events and spans repeat it.',
    fields: (t) => ({
      pattern: t.exposeString('pattern', {
        description: 'The message with numbers, ids, paths and quoted values masked.',
      }),
      count: t.field({
        type: 'SafeInt',
        description: 'How often it occurred.',
        resolve: (each) => each.positions.length,
      }),
      firstSeenAt: t.expose('firstSeenAt', { type: 'DateTime', description: 'Its earliest timestamp.' }),
      lastSeenAt: t.expose('lastSeenAt', { type: 'DateTime', description: 'Its latest timestamp.' }),
      agentNames: t.stringList({
        description: 'The agents that met it.',
        resolve: (each) => [...each.agentNames].sort(),
      }),
      toolNames: t.stringList({
        description: 'The tools that it came from.',
        resolve: (each) => [...each.toolNames].sort(),
      }),
      events: t.field({
        type: EventConnection,
        description: 'The failures, newest first.',
        args: pageArgs(t.arg),
        resolve: ({ positions }, args, context) =>
          eventPage(context, args, { order: 'TIMESTAMP', within: { positions }, newestFirst: true }),
      }),
    }),
  });

  builder.queryField('errorPatterns', (t) =>
    t.field({
      type: [ErrorPattern],
      description: 'What goes wrong, most frequent first.',
      extensions: { scans: true },
      args: {
        filter: t.arg({ type: EventFilter, description: 'Which failures to look at.' }),
        runs: t.arg({ type: RunFilter, description: 'Only those in these runs.' }),
        first: t.arg.int({ defaultValue: 20, description: 'How many patterns to return.' }),
      },
      async resolve(_, { filter, runs, first }, context, info) {
        const size = pageSize(context, first ?? 20);
        const patterns = await context.run(
          context.model.events.errorPatterns(compileSearch(filter), runs ?? null, context.head),
        );
        return context.list(patterns.slice(0, size), info);
      },
    }),
  );
}
