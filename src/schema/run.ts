import { badInput } from '../core/errors.js';
import type { RunView } from '../event-system/index.js';
import { metadataMatcher } from '../events/filter.js';
import type { Builder } from './builder.js';
import { pageArgs } from './connection.js';
import { andThen, type Context } from './context.js';
import { eventPage } from './event-connection.js';
import type { Refs } from './refs.js';
import { spanPage } from './span-connection.js';

const totalSpending = (run: RunView, context: Context) =>
  context.run(context.model.runs.totalSpending(run, context.meter));

/** Gives `Run` its fields, and adds the query for one. */
export function addRun(
  builder: Builder,
  { EventConnection, EventFilter, Run, RunFilter, Span, SpanConnection, SpanFilter, Status, Usage }: Refs,
): void {
  Run.implement({
    description: 'The events that share a run id: usually the work on one request.',
    fields: (t) => ({
      id: t.exposeID('id', { description: 'The run id of its events.' }),
      title: t.string({
        nullable: true,
        description: 'The beginning of `request`, on one line.',
        resolve: (run, _, context) => context.excerpt(context.model.runs.title(run)),
      }),
      request: t.string({
        nullable: true,
        description: "What its user asked, whole: the request that it declares, or else its own agent's.",
        resolve: (run, _, context) => context.excerpt(context.model.runs.request(run)),
      }),
      answer: t.string({
        nullable: true,
        description:
          'The answer that it declares, or else the last thing that it said to its user; while it streams, what it has said so far.',
        args: {
          maxLength: t.arg.int({
            description:
              'A longer answer is cut after this many characters, and ends with `…`. With 200 or fewer, a list of old runs is quick however long their answers are. Default: whole.',
          }),
        },
        resolve(run, { maxLength }, context) {
          if (maxLength != null && maxLength < 1)
            throw badInput(`"maxLength" must be 1 or more, not ${maxLength}.`);
          return context.excerpt(context.model.runs.answer(run, context.meter, maxLength ?? undefined));
        },
      }),
      threadId: t.exposeID('threadId', {
        nullable: true,
        description: 'The first thread that its events name.',
      }),
      agentNames: t.exposeStringList('agentNames', { description: 'Its agents, in order of appearance.' }),
      status: t.expose('status', {
        type: Status,
        description:
          "That of its RUN span, or else of its top spans and its trace's last agent: RUNNING, else FAILED, else CANCELLED, else PAUSED if any span waits for a person, else ABANDONED, else SUCCEEDED.",
      }),
      error: t.string({
        nullable: true,
        description: 'Why it did not succeed, if it said. A `loop_detected` as its last event counts.',
        resolve: (run, _, context) => context.excerpt(context.model.runs.error(run)),
      }),
      errorCount: t.exposeInt('errorCount', { description: 'The failures inside it, also if it succeeded.' }),
      totalErrorCount: t.int({
        description: "Its failures, with its delegates'.",
        resolve: (run, _, context) => context.run(context.model.runs.totalErrorCount(run, context.meter)),
      }),
      startedAt: t.expose('startedAt', {
        type: 'DateTime',
        description: 'The timestamp of its first event.',
      }),
      endedAt: t.expose('endedAt', {
        type: 'DateTime',
        nullable: true,
        description:
          'When the last span that decides its status ended; null while it is running or abandoned.',
      }),
      durationMs: t.float({
        nullable: true,
        description: 'Milliseconds from `startedAt` to `endedAt`.',
        resolve: ({ startedAt, endedAt }) => (endedAt === null ? null : (endedAt - startedAt) / 1000),
      }),
      eventCount: t.expose('eventCount', { type: 'SafeInt', description: 'How many events it has.' }),
      usage: t.expose('usage', { type: Usage, description: 'Its own tokens and cost.' }),
      totalUsage: t.field({
        type: Usage,
        description: "Its tokens and cost, with its delegates'.",
        resolve: (run, _, context) => andThen(totalSpending(run, context), ({ usage }) => usage),
      }),
      unpriced: t.field({
        type: 'SafeInt',
        description:
          'Its model calls that `usage.cost` leaves out: they reported no usage, or their price is unknown.',
        resolve: (run, _, context) => context.run(context.model.runs.unpriced(run)),
      }),
      totalUnpriced: t.field({
        type: 'SafeInt',
        description: "The model calls that `totalUsage.cost` leaves out: its own and its delegates'.",
        resolve: (run, _, context) => andThen(totalSpending(run, context), ({ unpriced }) => unpriced),
      }),
      unreadLibraries: t.stringList({
        description:
          'The libraries whose spans in it were not understood, and gave no model call or tool. Any tokens of theirs are missing from `usage`.',
        resolve: (run, _, context) => context.run(context.model.runs.unreadLibraries(run, context.meter)),
      }),
      events: t.field({
        type: EventConnection,
        description: 'Its trace: its events by timestamp.',
        args: { filter: t.arg({ type: EventFilter, description: 'Which of them.' }), ...pageArgs(t.arg) },
        resolve({ id }, { filter, ...page }, context) {
          const another = filter?.runId && filter.runId !== id;
          const list = { order: 'TIMESTAMP', ...(another && { within: { positions: [] } }) } as const;
          return eventPage(context, { ...page, filter: { ...filter, runId: id } }, list);
        },
      }),
      spans: t.field({
        type: SpanConnection,
        description: 'Its spans, depth first, so a flat page with `depth` draws the tree.',
        args: { filter: t.arg({ type: SpanFilter, description: 'Which of them.' }), ...pageArgs(t.arg) },
        resolve: (run, args, context) =>
          spanPage(context, args, (request) => context.model.spans.inRun(run, request)),
      }),
      matches: t.boolean({
        description:
          'Whether `runs` would list it under a filter now. With `runUpdated`, it tells a run that has left the filter.',
        args: { filter: t.arg({ type: RunFilter, required: true, description: 'The conditions.' }) },
        resolve({ id, eventCount }, { filter }, context) {
          metadataMatcher(filter.metadata); // a bad filter is refused whichever run it is asked of
          if (filter.id && filter.id !== id) return false;
          // Looking for a text reads the run's bodies.
          if (filter.text || filter.search) context.meter(eventCount);
          const page = context.run(context.model.runs.rank({ ...filter, id }, 'NEWEST', 1, null));
          return andThen(page, ({ items }) => items.length > 0);
        },
      }),
      parentRun: t.field({
        type: Run,
        nullable: true,
        description: 'The run that delegated to it.',
        resolve: (run, _, context) => context.run(context.model.runs.parent(run)),
      }),
      previousRun: t.field({
        type: Run,
        nullable: true,
        description:
          'The run that it follows: its first link names an end of that run, or it is an AG-UI branch of it.',
        resolve: (run, _, context) => context.run(context.model.runs.previous(run)),
      }),
      parentSpan: t.field({
        type: Span,
        nullable: true,
        description: 'The span that delegated to it.',
        resolve: (run, _, context) => context.run(context.model.runs.parentSpan(run)),
      }),
      childRuns: t.field({
        type: [Run],
        description: 'The runs that it delegated to, oldest first.',
        resolve: (run, _, context, info) =>
          andThen(context.run(context.model.runs.children(run)), (runs) => context.list(runs, info)),
      }),
    }),
  });

  builder.queryField('run', (t) =>
    t.field({
      type: Run,
      nullable: true,
      description: 'One run. Null for an unknown id.',
      args: { id: t.arg.id({ required: true, description: "The run's id." }) },
      resolve: (_, { id }, context) => context.run(context.model.runs.get(id)),
    }),
  );
}
