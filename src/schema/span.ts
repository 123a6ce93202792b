import { watchSpans } from '../live/span-watch.js';
import type { Builder } from './builder.js';
import { pageArgs } from './connection.js';
import { andThen } from './context.js';
import { eventPage } from './event-connection.js';
import type { Refs } from './refs.js';
import { spanPage } from './span-connection.js';
import { statesOf } from './subscribe.js';

/** Gives `Span` its fields, and adds the query for one and the subscription to a run's spans. */
export function addSpan(
  builder: Builder,
  { Event, EventConnection, EventFilter, Run, Span, SpanConnection, SpanKind, Status, Usage }: Refs,
): void {
  Span.implement({
    description: 'A piece of work, from its start event to its end event.',
    fields: (t) => ({
      id: t.id({ description: "Its start event's id.", resolve: (span) => span.start.id }),
      kind: t.expose('kind', { type: SpanKind, description: 'What kind of work it is.' }),
      name: t.exposeString('name', {
        description: 'The tool, model, agent or operation; else its kind in lower case.',
      }),
      agentName: t.exposeString('agentName', {
        nullable: true,
        description: "Its own agent, else its parent's.",
      }),
      status: t.expose('status', { type: Status, description: 'How it stands.' }),
      startedAt: t.field({
        type: 'DateTime',
        description: 'When it began.',
        resolve: (span) => span.startedAt,
      }),
      endedAt: t.field({
        type: 'DateTime',
        nullable: true,
        description: 'When it ended; null without an end event.',
        resolve: (span) => span.end?.timestamp,
      }),
      durationMs: t.float({
        nullable: true,
        description: 'Milliseconds from start to end; null without an end event.',
        resolve: ({ duration }) => duration && duration / 1000,
      }),
      mergedInto: t.exposeID('mergedInto', {
        nullable: true,
        description:
          'Null, except when `spanUpdated` tells that a span which it sent earlier is only a copy of the span with this id. Remove it then.',
      }),
      depth: t.exposeInt('depth', { description: 'How many spans of its run lie around it.' }),
      error: t.string({
        nullable: true,
        description: 'If it failed, what its events say of that.',
        resolve: (span, _, context) => context.excerpt(context.model.spans.error(span)),
      }),
      text: t.string({
        nullable: true,
        description:
          "The `text_delta` events inside it, joined; else its response, or its last step's content.",
        resolve: (span, _, context) => context.excerpt(context.model.spans.text(span, context.meter)),
      }),
      usage: t.expose('usage', {
        type: Usage,
        description: 'Its tokens and cost, with those of the spans inside it.',
      }),
      start: t.expose('start', { type: Event, description: 'The event that started it.' }),
      end: t.expose('end', { type: Event, nullable: true, description: 'The event that ended it.' }),
      parent: t.field({
        type: Span,
        nullable: true,
        description: 'The span around it, within its run.',
        resolve: (span, _, context) => context.run(context.model.spans.parent(span)),
      }),
      children: t.field({
        type: SpanConnection,
        description: 'The spans directly inside it, in the order of their starts.',
        args: pageArgs(t.arg),
        resolve: (span, args, context) =>
          spanPage(context, args, (request) => context.model.spans.children(span, request)),
      }),
      childRuns: t.field({
        type: [Run],
        description: 'The runs that it delegated to.',
        resolve: (span, _, context, info) =>
          andThen(context.run(context.model.spans.childRuns(span, context.meter)), (runs) =>
            context.list(runs, info),
          ),
      }),
      events: t.field({
        type: EventConnection,
        description: 'The events in it and in the spans inside it, by timestamp.',
        args: { filter: t.arg({ type: EventFilter, description: 'Which of them.' }), ...pageArgs(t.arg) },
        resolve: ({ start }, args, context) =>
          eventPage(context, args, { order: 'TIMESTAMP', within: { span: start } }),
      }),
      run: t.field({
        type: Run,
        nullable: true,
        description: 'Its run; null if its events name none.',
        resolve: (span, _, context) => context.run(context.model.runs.get(span.start.runId)),
      }),
    }),
  });

  builder.queryField('span', (t) =>
    t.field({
      type: Span,
      nullable: true,
      description: 'One span. Null for an id that starts none.',
      args: { id: t.arg.id({ required: true, description: "Its start event's id." }) },
      resolve: (_, { id }, context) => context.run(context.model.spans.get(id)),
    }),
  );

  builder.subscriptionField('spanUpdated', (t) =>
    t.field({
      type: Span,
      description:
        'Every span that a run has, then each one that changes. Changes may be merged; the last is never lost.',
      args: { runId: t.arg.id({ required: true, description: 'The run, which need not exist yet.' }) },
      subscribe: (_, { runId }, { model }) =>
        statesOf({
          from: 'BEGINNING',
          watch: (wake, after) => watchSpans(model, runId, after, wake),
          idOf: (span) => span.start.id,
        }),
      resolve: (span) => span,
    }),
  );
}
