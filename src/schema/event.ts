import { FAILURE, factsOf } from '../conventions/index.js';
import type { OwnTypes } from '../events/own-types.js';
import { summarize } from '../events/summary.js';
import type { Builder } from './builder.js';
import { defineChain, formatted, loadChain, TIME_ZONE } from './chain.js';
import { pageArgs } from './connection.js';
import { andThen } from './context.js';
import { eventPage } from './event-connection.js';
import { defineEventPayload } from './payload.js';
import type { Refs } from './refs.js';

/** Gives `Event` its fields, and adds the queries for single events. */
export function addEvent(builder: Builder, refs: Refs, ownTypes: OwnTypes): void {
  const { Event, EventConnection, Run, Span } = refs;
  const EventChain = defineChain(builder, refs);
  const EventPayload = defineEventPayload(builder, ownTypes);

  Event.implement({
    description: 'Something that an agent did.',
    fields: (t) => ({
      id: t.exposeID('id', { description: "The producer's own id, else a UUIDv7." }),
      cursor: t.field({
        type: 'Cursor',
        description: 'Its place in the log. Subscribe after it to resume.',
        resolve: (event, _, { cursors }) => cursors.of(event),
      }),
      type: t.exposeString('type', {
        description: 'A type from the catalog, such as "tool_call", or any other.',
      }),
      timestamp: t.expose('timestamp', { type: 'DateTime', description: 'When it happened.' }),
      receivedAt: t.expose('receivedAt', { type: 'DateTime', description: 'When it was stored.' }),
      agentName: t.exposeString('agentName', { nullable: true, description: 'The agent that it concerns.' }),
      runId: t.exposeID('runId', { nullable: true, description: 'The run that it belongs to.' }),
      threadId: t.exposeID('threadId', {
        nullable: true,
        description: 'The conversation that it belongs to.',
      }),
      parentEventId: t.exposeID('parentEventId', {
        nullable: true,
        description: 'The event that led to it.',
      }),
      details: t.field({
        type: 'JSON',
        description: 'What happened, as sent.',
        resolve: (event, _, context, info) => andThen(context.body(event, info), (body) => body.details),
      }),
      metadata: t.field({
        type: 'JSON',
        description: "The producer's own labels, as sent.",
        resolve: (event, _, context, info) => andThen(context.body(event, info), (body) => body.metadata),
      }),
      summary: t.string({
        description: 'Its details in one short line, for a list.',
        resolve: (event, _, context, info) =>
          andThen(context.body(event, info), (body) => summarize(body.details)),
      }),
      isFailure: t.boolean({
        description: 'Whether it reports a failure, as an error or a result that did not succeed does.',
        resolve: (event, _, context, info) =>
          andThen(
            context.body(event, info),
            (body) => (factsOf({ ...event, ...body }).flags & FAILURE) !== 0,
          ),
      }),
      payload: t.field({
        type: EventPayload,
        description: 'The details, typed.',
        resolve: (event, _, context, info) => andThen(context.body(event, info), () => event),
      }),
      parent: t.field({
        type: Event,
        nullable: true,
        description: 'The event that led to it, once that has arrived.',
        resolve: ({ parentEventId }, _, context) =>
          parentEventId === null ? null : context.run(context.model.events.get(parentEventId)),
      }),
      children: t.field({
        type: EventConnection,
        description: 'The events that name it as their parent, by timestamp.',
        args: pageArgs(t.arg),
        resolve: (event, args, context) =>
          eventPage(context, args, { order: 'TIMESTAMP', within: { childrenOf: event } }),
      }),
      descendants: t.field({
        type: EventConnection,
        description: 'All events below it, in any run, by timestamp.',
        args: pageArgs(t.arg),
        resolve: (event, args, context) =>
          eventPage(context, args, { order: 'TIMESTAMP', within: { descendantsOf: event } }),
      }),
      chain: t.field({
        type: EventChain,
        description: 'Its ancestors and itself.',
        resolve: (event, _, context) => loadChain(context, event),
      }),
      formatted: t.string({
        description: 'The event as text for people.',
        args: { timeZone: t.arg.string({ description: TIME_ZONE }) },
        resolve: (event, { timeZone }, context, info) => formatted(context, event, timeZone, info),
      }),
      span: t.field({
        type: Span,
        nullable: true,
        description: 'The span that it starts or ends, else the innermost one that it lies in.',
        resolve: (event, _, context) => context.run(context.model.spans.of(event)),
      }),
      run: t.field({
        type: Run,
        nullable: true,
        description: 'Its run, as it is now.',
        resolve: (event, _, context) => context.run(context.model.runs.get(event.runId)),
      }),
    }),
  });

  builder.queryFields((t) => ({
    event: t.field({
      type: Event,
      nullable: true,
      description: 'One event. Null for an unknown id.',
      args: { id: t.arg.id({ required: true, description: "The event's id." }) },
      resolve: (_, { id }, context) => context.run(context.model.events.get(id)),
    }),
    durationMs: t.float({
      nullable: true,
      description: 'Milliseconds from one event to another. Null if either is unknown.',
      args: {
        startEventId: t.arg.id({ required: true, description: 'The earlier event.' }),
        endEventId: t.arg.id({ required: true, description: 'The later event.' }),
      },
      resolve: (_, { startEventId, endEventId }, context) =>
        context.run(context.model.events.millisBetween(startEventId, endEventId)),
    }),
  }));
}
