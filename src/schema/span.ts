import { spanError, viewRun } from '../event-system/queries/runs.js';
import {
  linksFrom,
  spanChildRuns,
  spanRow,
  spanText,
  textSources,
  viewSpan,
} from '../event-system/queries/spans.js';
import { Stream } from '../live/stream.js';
import { builder } from './builder.js';
import { pageArgs } from './connection.js';
import { EventConnection, eventPage } from './event-connection.js';
import { EventFilter } from './event-filter.js';
import { Status, Usage } from './outcome-types.js';
import { Event, Run, Span } from './refs.js';
import { SpanConnection, SpanKind, spanPage } from './span-connection.js';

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
      resolve: (span) => span.start.timestamp,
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
    depth: t.exposeInt('depth', { description: 'How many spans of its run lie around it.' }),
    error: t.string({
      nullable: true,
      description: 'If it failed, what its events say of that.',
      resolve: (span, _, context) =>
        span.status === 'FAILED'
          ? context.text(spanError(context.model, spanRow(context.model, span)))
          : null,
    }),
    text: t.string({
      nullable: true,
      description:
        "The `text_delta` events inside it, joined; else its response, or its last step's content.",
      resolve(span, _, context) {
        const { model } = context;
        const row = spanRow(model, span);
        const inside = context.gather(() => model.spans.eventsIn(row));
        return context.text(spanText(textSources(model, row, inside)));
      },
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
      resolve: (span, _, { model }) => viewSpan(model, model.spans.parent.get(spanRow(model, span))),
    }),
    children: t.field({
      type: SpanConnection,
      description: 'The spans directly inside it, in the order of their starts.',
      args: pageArgs(t.arg),
      resolve: (span, args, context) =>
        spanPage(context, args, () => context.model.spans.childrenOf(spanRow(context.model, span))),
    }),
    childRuns: t.field({
      type: [Run],
      description: 'The runs that it delegated to.',
      resolve(span, _, context, info) {
        const { model } = context;
        const links = context.gather(() => linksFrom(model, spanRow(model, span)));
        const runs = context.list(spanChildRuns(model, links), info);
        return runs.flatMap((run) => viewRun(model, run) ?? []);
      },
    }),
    events: t.field({
      type: EventConnection,
      description: 'The events in it and in the spans inside it, by timestamp.',
      args: { filter: t.arg({ type: EventFilter, description: 'Which of them.' }), ...pageArgs(t.arg) },
      resolve(span, args, context) {
        const { model } = context;
        return eventPage(context, args, {
          order: 'TIMESTAMP',
          within: () => model.spans.eventsIn(spanRow(model, span)),
        });
      },
    }),
    run: t.field({
      type: Run,
      nullable: true,
      description: 'Its run; null if its events name none.',
      resolve: (span, _, { model }) => viewRun(model, model.runs.get(span.start.runId)),
    }),
  }),
});

builder.queryField('span', (t) =>
  t.field({
    type: Span,
    nullable: true,
    description: 'One span. Null for an id that starts none.',
    args: { id: t.arg.id({ required: true, description: "Its start event's id." }) },
    resolve: (_, { id }, { model }) => viewSpan(model, model.spans.startedBy.get(model.events.find(id))),
  }),
);

builder.subscriptionField('spanUpdated', (t) =>
  t.field({
    type: Span,
    description:
      'Every span that a run has, then each one that changes. Changes may be merged; the last is never lost.',
    args: { runId: t.arg.id({ required: true, description: 'The run, which need not exist yet.' }) },
    subscribe: (_, { runId }, { feeds }) => new Stream(feeds.spans(runId)),
    resolve: (span) => span,
  }),
);
